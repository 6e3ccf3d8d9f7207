"""Tells one edition of the engine from another."""

import hashlib
from functools import cache
from pathlib import Path


@cache
def engine_digest() -> str:
    """Of its code and its data. A check made under another digest may give another answer today."""
    folder, digest = Path(__file__).parent, hashlib.sha256()
    for path in sorted(folder.rglob("*"), key=Path.as_posix):
        if path.suffix in (".py", ".toml", ".txt"):
            digest.update(path.read_text("utf-8").encode())
    return digest.hexdigest()
