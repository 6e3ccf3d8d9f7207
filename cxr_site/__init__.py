"""The platform that both checks stand on. It knows nothing of cycles, packs or labels."""

from cxr_site import moved

__version__ = "0.1.0"

moved.install()
