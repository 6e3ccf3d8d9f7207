"""Holds all the packs and listings of one request or command to one budget."""

from collections.abc import Iterable

from cxr_site.files.budget import Extent, check_budget
from reconcile.formats.pack_reader import is_a_pack, rows_in_pack


def check_given(files: Iterable[tuple[str, bytes]]) -> list[tuple[str, bytes]]:
    """The same files. Raises BadInputError."""
    given = list(files)
    check_budget(given, _extent_of_a_pack)
    return given


def _extent_of_a_pack(data: bytes) -> Extent | None:
    return (rows_in_pack(data), 0) if is_a_pack(data) else None
