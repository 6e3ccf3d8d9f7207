"""Note readers: a note and the ids that the pack holds go in, typed effects come out."""

from cxr_site.errors import ReaderError
from reconcile.readers.none import NoReader
from reconcile.readers.protocol import NoteReader

READERS = ("local", "vocabulary", "none", "hosted")
DEFAULT_READER = "local"


def reader_named(name: str) -> NoteReader:
    """Each is imported on demand, so that nobody waits for a reader that they do not use."""
    if name == "none":
        return NoReader()
    if name == "local":
        from reconcile.readers.local import LocalReader

        return LocalReader()
    if name == "vocabulary":
        from reconcile.readers.vocabulary import VocabularyReader

        return VocabularyReader()
    if name == "hosted":
        from reconcile.readers.hosted import reader_from_environment

        return reader_from_environment()
    raise ReaderError(f"{name!r} is not a note reader: use one of {', '.join(READERS)}")
