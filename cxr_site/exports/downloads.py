"""A file as a response, for the admin and the API."""

import re
from collections.abc import Callable
from io import BytesIO
from tempfile import TemporaryFile
from typing import IO

from django.http import FileResponse

TEXT = "text/plain; charset=utf-8"
BYTES = "application/octet-stream"
MEDIA_TYPES = {
    "pdf": "application/pdf",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "zip": "application/zip",
}


def download(content: bytes | str, name: str) -> FileResponse:
    """Never with the type that the name suggests, so that a browser runs nothing in it."""
    data, kind = (content.encode(), TEXT) if isinstance(content, str) else (content, BYTES)
    safe_name = "".join(character if character.isprintable() else "_" for character in name)
    return FileResponse(BytesIO(data), as_attachment=True, filename=safe_name, content_type=kind)


def written_download(write: Callable[[IO[bytes]], object], name: str) -> FileResponse:
    """For an export of ours that may be too large for memory. `name` is from `file_name`."""
    file = TemporaryFile()  # noqa: SIM115 (the response closes it)
    write(file)
    file.seek(0)
    media_type = MEDIA_TYPES[name.rpartition(".")[2]]
    return FileResponse(file, as_attachment=True, filename=name, content_type=media_type)


MOST_CHARACTERS = 120
_RESERVED = re.compile(r'[\s<>:"/\\|?*]+')


def file_name(stem: str, suffix: str) -> str:
    """In any script, and safe on any system."""
    printable = "".join(character if character.isprintable() else " " for character in stem)
    stem = _RESERVED.sub(" ", printable)[:MOST_CHARACTERS].strip(" .-")
    return f"{stem or 'export'}.{suffix}"
