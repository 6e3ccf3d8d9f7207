"""Reconciles the safety cases exchanged with a partner."""

from cxr_site import __version__

__all__ = ["__version__"]
