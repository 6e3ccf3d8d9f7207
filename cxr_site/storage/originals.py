"""An uploaded file's bytes, to and from their encrypted form."""

import zlib

from cxr_site.encryption import decrypt, encrypt
from cxr_site.storage.models import Original


def sealed(data: bytes) -> Original:
    """Not yet saved, so that the slow part can be done before a transaction."""
    return Original(encrypted=encrypt(zlib.compress(data, 3)))


def unsealed(original: Original) -> bytes:
    return zlib.decompress(decrypt(bytes(original.encrypted)))
