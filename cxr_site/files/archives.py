"""The files in a ZIP archive or a folder. Nothing is ever written to disk."""

import io
import os
import re
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path

from cxr_site.files.decoding import check_size, read_file
from cxr_site.files.limits import (
    MAX_ARCHIVE_DEPTH,
    MAX_ARCHIVE_FILES,
    MAX_COMPRESSION_RATIO,
    MAX_UNPACKED_BYTES,
)
from cxr_site.files.problems import BadInputError, Problem

_EXEMPT_FROM_RATIO_BYTES = 10 * 1024 * 1024
_DOCUMENT_PARTS = ("[content_types].xml", "xl/workbook.xml", "mimetype")
# What operating systems and editors leave beside a user's files.
_CLUTTER = re.compile(
    r"(?:^|/)(?:__MACOSX/|\.git/|\._|~\$|\.~lock\.|(?:\.DS_Store|Thumbs\.db|desktop\.ini)$)", re.I
)
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, OSError, ValueError)


class Archive:
    """A ZIP archive whose directory has been checked against the limits."""

    def __init__(self, data: bytes, name: str) -> None:
        self.name = name
        check_size(len(data), name)
        # Counted before the directory is parsed, which for a million entries takes seconds.
        _check_count(data.count(b"PK\x01\x02"), name)
        try:
            self._zip = zipfile.ZipFile(io.BytesIO(data))
        except _DAMAGE:
            raise self._refusal("is damaged or cut off: export or copy it again") from None
        self.members = {_path_of(member).lower(): member for member in self._zip.infolist()}
        self.size = sum(member.file_size for member in self._zip.infolist())
        _check_unpacked_size(self.size, len(data), name)

    @property
    def is_document(self) -> bool:
        """Workbooks and other office documents are ZIP archives too."""
        return any(part in self.members for part in _DOCUMENT_PARTS)

    def files(self) -> list[zipfile.ZipInfo]:
        members = [member for member in self._zip.infolist() if _is_a_users_file(_path_of(member))]
        return sorted(members, key=_path_of)

    def read(self, member: zipfile.ZipInfo) -> bytes:
        if member.flag_bits & 1:
            raise self._refusal("is protected by a password: save it without one")
        # The other methods unpack without bound, whatever size the directory states.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise self._refusal("uses an unusual compression method: save it as an ordinary ZIP")
        try:
            with self._zip.open(member) as file:
                return file.read(member.file_size + 1)
        except _DAMAGE:
            raise self._refusal(f"is damaged at {_path_of(member)}: copy it again") from None

    def _refusal(self, cause: str) -> BadInputError:
        return BadInputError([Problem(self.name, cause)])


def is_zip(data: bytes) -> bool:
    return data.startswith((b"PK\x03\x04", b"PK\x05\x06"))


def is_archive(data: bytes) -> bool:
    """Whether a file is a ZIP of other files. A damaged one counts, so that `unpack` says why."""
    try:
        return is_zip(data) and not Archive(data, "").is_document
    except BadInputError:
        return True


def unpack(data: bytes, name: str) -> Iterator[tuple[str, bytes]]:
    """Each file by name, as "june.zip/sent.csv". Archives within it count against its limits."""
    size = files = 0

    def walk(data_within: bytes, path: str, depth: int) -> Iterator[tuple[str, bytes]]:
        nonlocal size, files
        if depth > MAX_ARCHIVE_DEPTH:
            cause = f"holds archives nested deeper than the limit of {MAX_ARCHIVE_DEPTH}"
            raise BadInputError([Problem(name, cause)])
        archive = Archive(data_within, path)
        size, files = size + archive.size, files + len(archive.members)
        _check_unpacked_size(size, len(data), name)
        _check_count(files, name)
        for member in archive.files():
            member_name = f"{path}/{_path_of(member)}"
            check_size(member.file_size, member_name)
            content = archive.read(member)
            if is_archive(content):
                yield from walk(content, member_name, depth + 1)
            else:
                yield member_name, content

    return walk(data, name, 1)


def files_at(path: Path) -> Iterator[tuple[str, bytes]]:
    """A file, or every file in a folder and the folders within it, by name."""
    if not path.is_dir():
        yield str(path), read_file(path)
        return
    found: list[Path] = []
    visited: set[Path] = set()
    for folder, folders, names in os.walk(path, onerror=_refuse_folder, followlinks=True):
        if (real := Path(folder).resolve()) in visited:
            folders.clear()
            continue
        visited.add(real)
        files = (Path(folder, name) for name in names)
        found += [file for file in files if _is_a_users_file(file.relative_to(path).as_posix())]
        _check_count(len(found), str(path))
    for file in sorted(found):
        if not file.is_file():
            raise BadInputError([Problem(str(file), "is not an ordinary file")])
        yield str(file), read_file(file)


def _refuse_folder(error: OSError) -> None:
    raise BadInputError([Problem(str(error.filename), f"cannot be read: {error.strerror}")])


def _path_of(member: zipfile.ZipInfo) -> str:
    path = member.filename.replace("\\", "/").lstrip("/")
    return path if path.isprintable() else repr(path)[1:-1]


def _is_a_users_file(path: str) -> bool:
    return bool(path) and not path.endswith("/") and not _CLUTTER.search(path)


def _check_count(files: int, name: str) -> None:
    if files > MAX_ARCHIVE_FILES:
        cause = f"holds more than the limit of {MAX_ARCHIVE_FILES:,} files"
        raise BadInputError([Problem(name, cause)])


def _check_unpacked_size(size: int, packed: int, name: str) -> None:
    if size > MAX_UNPACKED_BYTES:
        cause = f"unpacks to more than the limit of {MAX_UNPACKED_BYTES // 2**20} MB"
    elif size > max(_EXEMPT_FROM_RATIO_BYTES, packed * MAX_COMPRESSION_RATIO):
        cause = f"unpacks to more than the limit of {MAX_COMPRESSION_RATIO} times its size"
    else:
        return
    raise BadInputError([Problem(name, cause)])
