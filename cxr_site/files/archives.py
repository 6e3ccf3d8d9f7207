"""The files in a ZIP archive, an e-mail or a folder. Nothing is ever written to disk."""

import io
import os
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from cxr_site.files import mail
from cxr_site.files.decoding import check_size, read_file
from cxr_site.files.limits import (
    MAX_ARCHIVE_DEPTH,
    MAX_ARCHIVE_FILES,
    MAX_COMPRESSION_RATIO,
    MAX_UNPACKED_BYTES,
)
from cxr_site.files.problems import BadInputError, Problem

_EXEMPT_FROM_RATIO_BYTES = 10 * 1024 * 1024
_PIECE_BYTES = 4 * 1024 * 1024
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
        with self._opened(member) as file:
            return file.read(member.file_size + 1)

    def count(self, member: zipfile.ZipInfo, marks: Sequence[bytes]) -> list[int]:
        """How often each occurs, but for the few that two pieces of a large member share."""
        counts = [0] * len(marks)
        with self._opened(member) as file:
            while piece := file.read(_PIECE_BYTES):
                counts = [n + piece.count(mark) for n, mark in zip(counts, marks, strict=True)]
        return counts

    @contextmanager
    def _opened(self, member: zipfile.ZipInfo) -> Iterator[IO[bytes]]:
        path = _path_of(member)
        if member.flag_bits & 1:
            raise self._refusal(f"is protected by a password at {path}: save it without one")
        # The other methods unpack without bound, whatever size the directory states.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            cause = f"uses an unusual compression method at {path}: save it as an ordinary ZIP"
            raise self._refusal(cause)
        try:
            with self._zip.open(member) as file:
                yield file
        except _DAMAGE:
            raise self._refusal(f"is damaged at {path}: copy it again") from None

    def _refusal(self, cause: str) -> BadInputError:
        return BadInputError([Problem(self.name, cause)])


def is_zip(data: bytes) -> bool:
    return data.startswith((b"PK\x03\x04", b"PK\x05\x06"))


def is_archive(data: bytes) -> bool:
    """Whether a file is a ZIP of files or an e-mail. A damaged one counts, so `unpack` says why."""
    try:
        return not Archive(data, "").is_document if is_zip(data) else mail.is_mail(data)
    except BadInputError:
        return True


class Tally:
    """The bytes and files so far, of several that are held to the limits together."""

    def __init__(self, packed: int) -> None:
        self.is_spent = False
        self._packed, self._size, self._files = packed, 0, 0

    def add(self, size: int, files: int, name: str) -> None:
        together = "with the files before it, " if self._files else ""
        self._size, self._files = self._size + size, self._files + files
        try:
            _check_count(self._files, name)
            _check_unpacked_size(self._size, self._packed, name)
        except BadInputError as error:
            self.is_spent = True
            raise BadInputError([Problem(name, together + error.problems[0].message)]) from None


def unpack(
    data: bytes, name: str, *, tally: Tally | None = None, with_mail_text: bool = False
) -> Iterator[tuple[str, bytes]]:
    """Each file by name, as "june.zip/sent.csv". Archives within it count against its limits."""
    spent = tally or Tally(len(data))

    def members(data_within: bytes, path: str) -> Iterator[tuple[str, bytes]]:
        if not is_zip(data_within):
            contents = mail.mail_contents(data_within, path)
            spent.add(sum(len(content) for _, content in contents), len(contents), name)
            yield from (
                each for each in contents if with_mail_text or not each[0].endswith(mail.TEXT)
            )
            return
        archive = Archive(data_within, path)
        spent.add(archive.size, len(archive.members), name)
        for member in archive.files():
            check_size(member.file_size, f"{path}/{_path_of(member)}")
            yield _path_of(member), archive.read(member)

    def walk(data_within: bytes, path: str, depth: int) -> Iterator[tuple[str, bytes]]:
        if depth > MAX_ARCHIVE_DEPTH:
            cause = f"holds archives nested deeper than the limit of {MAX_ARCHIVE_DEPTH}"
            raise BadInputError([Problem(name, cause)])
        for member, content in members(data_within, path):
            # A message's text may open with the header of the one that it forwards.
            if is_archive(content) and not member.endswith(mail.TEXT):
                yield from walk(content, f"{path}/{member}", depth + 1)
            else:
                yield f"{path}/{member}", content

    return walk(data, name, 1)


def files_at(path: Path) -> Iterator[tuple[str, bytes]]:
    """A file, or every file in a folder and the folders within it, by name."""
    for _, name, data in files_at_each([path]):
        yield name, data


def files_at_each(paths: Iterable[Path]) -> Iterator[tuple[Path, str, bytes]]:
    """Likewise, with the path that led to it. All are measured before any is read."""
    found = [(path, file) for path in paths for file in _files_in(path)]
    sizes = [file.stat().st_size if file.is_file() else 0 for _, file in found]
    tally = Tally(sum(sizes))
    for (_, file), size in zip(found, sizes, strict=True):
        check_size(size, str(file))
        tally.add(size, 1, str(file))
    for path, file in found:
        yield path, str(file), read_file(file)


def _files_in(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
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
    for file in found:
        if not file.is_file():
            raise BadInputError([Problem(str(file), "is not an ordinary file")])
    return sorted(found)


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
