"""Reads a folder as one set. A file's stem says what it is."""

from hashlib import sha256
from pathlib import Path

from cxr_site.files.decoding import read_file
from cxr_site.files.problems import BadInputError, Problem
from labels.engine.documents import Deviation, Document, LabelSet, Role
from labels.formats.files import read_label, role_of
from labels.formats.limits import refusal

_DEVIATIONS = "deviations"
_REMEMBERED = 64
# What operating systems and editors leave beside a user's files.
_CLUTTER = (".", "~$", "thumbs.db", "desktop.ini")
_BACKUPS = ("~", ".bak", ".orig", ".tmp")


class FolderReader:
    """Remembers the files that it read lately, since many sets often share most of theirs."""

    def __init__(self) -> None:
        self._read: dict[tuple[str, bytes], tuple[Document, ...]] = {}

    def read(self, folder: Path) -> LabelSet:
        files, ignored = _files_by_stem(folder)
        documents: list[Document] = []
        deviations: tuple[Deviation, ...] = ()
        problems: list[Problem] = []
        for stem, path in files.items():
            try:
                if named := role_of(stem):
                    documents += self._documents(path, stem, *named)
                else:
                    from labels.formats.deviations import read_deviations

                    deviations = read_deviations(read_file(path), str(path))
            except BadInputError as error:
                problems += error.problems
        if problems:
            raise BadInputError(problems)
        return LabelSet(folder.resolve().name, tuple(documents), deviations, tuple(ignored))

    def _documents(self, path: Path, stem: str, role: Role, language: str) -> tuple[Document, ...]:
        data = read_file(path)
        key = stem, sha256(data).digest()
        documents = self._read.pop(key, None) or read_label(data, str(path), stem, role, language)
        self._read[key] = documents
        if len(self._read) > _REMEMBERED:
            del self._read[next(iter(self._read))]
        return documents


def read_folder(folder: Path) -> LabelSet:
    return FolderReader().read(folder)


def _files_by_stem(folder: Path) -> tuple[dict[str, Path], list[str]]:
    try:
        paths = sorted(folder.iterdir())
    except NotADirectoryError:
        raise refusal(str(folder), "is a file: give the folder that holds the set") from None
    except OSError as error:
        raise refusal(str(folder), f"cannot be read: {error.strerror}") from None
    files: dict[str, Path] = {}
    ignored = []
    for path in paths:
        stem, name = path.stem.lower(), path.name.lower()
        if name.startswith(_CLUTTER):
            continue
        if path.is_dir() or name.endswith(_BACKUPS) or not (stem == _DEVIATIONS or role_of(stem)):
            ignored.append(path.name)
        elif not path.is_file():
            raise refusal(str(path), "is not an ordinary file")
        elif (first := files.setdefault(stem, path)) != path:
            raise refusal(str(folder), f"has both {first.name} and {path.name}: keep one")
    if not files.keys() - {_DEVIATIONS}:
        cause = "has no label: name each file by its role, as in ccds.docx, us-pi.pdf, smpc-en.txt"
        raise refusal(str(folder), cause)
    return files, ignored
