"""The installation's keys: one file each, in a folder that backups keep apart from the data."""

import os
import secrets
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path

from django.conf import settings


def keys_dir() -> Path:
    return Path(settings.CXR_KEYS_DIR)


def make_data_dir() -> None:
    Path(settings.CXR_DATA_DIR).mkdir(mode=0o700, parents=True, exist_ok=True)


def temporary_folder() -> Path:
    return Path(settings.CXR_DATA_DIR) / "tmp"


def use_own_temporary_folder() -> None:
    """A service's scratch files may hold case data, so they go where the tick sweeps them."""
    make_data_dir()
    temporary_folder().mkdir(mode=0o700, exist_ok=True)
    tempfile.tempdir = str(temporary_folder())


def read_or_create(name: str, generate: Callable[[], str]) -> str:
    """The text of a key file. Processes that race to create it all get the same key."""
    path = keys_dir() / name
    if not path.exists():
        make_data_dir()
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=".draft-")
        try:
            with os.fdopen(descriptor, "w", encoding="ascii") as file:
                file.write(generate().strip() + "\n")
                file.flush()
                os.fsync(descriptor)
            # A link appears whole and, unlike a rename, never replaces the winner's key.
            with suppress(FileExistsError):
                os.link(draft, path)
        finally:
            Path(draft).unlink()
    return path.read_text(encoding="ascii").strip()


@cache
def secret_key() -> str:
    return read_or_create("secret.key", lambda: secrets.token_urlsafe(50))
