"""Where a feed's files lie. cxr only reads there: it moves and deletes nothing."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple, Protocol

from django.conf import settings

from cxr_site.tenancy.scope import current_tenant
from reconcile.feeds.models import Feed

MOST_ENTRIES = 20_000
TOO_MANY = f"The folder holds over {MOST_ENTRIES:,} files. Move the old ones away."


class SourceError(Exception):
    """The message is shown to users."""


class Entry(NamedTuple):
    name: str
    size: int
    modified: float


class Source(Protocol):
    def entries(self) -> list[Entry]:
        """The plain files: no folder and no link."""

    def read(self, entry: Entry) -> bytes | None:
        """None if it has changed since it was listed."""


@contextmanager
def opened(feed: Feed) -> Iterator[Source]:
    if feed.kind == Feed.Kind.FOLDER:
        yield _Folder(allowed_folder(feed.folder))
    else:
        from reconcile.feeds.sftp import connected  # slow to import

        with connected(feed) as server:
            yield server


def allowed_folder(folder: str) -> Path:
    """Each tenant has a folder of its own, under the one that the operator names."""
    if not settings.CXR_FEEDS_DIR:
        raise SourceError("No folder is allowed. The operator can name one in CXR_FEEDS_DIR.")
    own = Path(settings.CXR_FEEDS_DIR).resolve() / current_tenant().slug
    path = Path(os.path.realpath(own / folder))
    if not path.is_relative_to(own):
        raise SourceError("This leads out of the folder that the operator allows.")
    return path


class _Folder:
    def __init__(self, path: Path) -> None:
        self._path = path

    def entries(self) -> list[Entry]:
        try:
            paths = list(self._path.iterdir())
        except OSError as error:
            raise SourceError(f"The folder could not be read: {error.strerror}.") from None
        if len(paths) > MOST_ENTRIES:
            raise SourceError(TOO_MANY)
        return list(filter(None, map(_listed, paths)))

    def read(self, entry: Entry) -> bytes | None:
        path = self._path / entry.name
        try:
            with path.open("rb") as file:
                data = file.read(entry.size + 1)
                # What was opened is the plain file of that name, and no link put in its place.
                is_itself = os.path.samestat(os.fstat(file.fileno()), path.lstat())
        except FileNotFoundError:
            return None
        except OSError as error:
            raise SourceError(f"{entry.name} could not be read: {error.strerror}.") from None
        return data if is_itself and len(data) == entry.size and _listed(path) == entry else None


def _listed(path: Path) -> Entry | None:
    try:
        found = path.lstat()
    except FileNotFoundError:
        return None
    return Entry(path.name, found.st_size, found.st_mtime) if stat.S_ISREG(found.st_mode) else None
