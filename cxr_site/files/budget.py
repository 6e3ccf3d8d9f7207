"""One allowance of bytes, rows, cells and files for all that a request or command is given.

Files are counted as they are unpacked, with a few quick searches and before any is parsed, so that
a refusal costs little. Each reader still holds its own file to the exact limits.
"""

import re
from collections.abc import Callable, Iterable, Sequence

from cxr_site.files.archives import Archive, Tally, is_archive, is_zip, unpack
from cxr_site.files.decoding import check_size
from cxr_site.files.limits import MAX_CELLS, MAX_ROWS
from cxr_site.files.mail import COMPOUND_FILE
from cxr_site.files.problems import BadInputError, Problem

Extent = tuple[int, int]  # rows and cells

_BINARY = (COMPOUND_FILE, b"%PDF", b"\x89PNG", b"\xff\xd8\xff", b"GIF8", b"{\\rtf")
_MARKUP = re.compile(rb"[\s\0\xef\xbb\xbf\xfe\xff]{0,200}<")
_ROW_ENDS = (b"</tr>", b"</TR>", b"</Row>", b"</safetyreport>", b"</PORR_IN049016UV>")
_CELL_ENDS = (b"</td>", b"</TD>", b"</Cell>")
# By the start of a part's path: what ends a row, and what ends a filled cell.
_PARTS = {
    "xl/worksheets/": (b"row>", (b"</c>", b":c>")),
    "content.xml": (b"</table:table-row>", (b"</table:table-cell>",)),
    "word/document": (b"</w:tr>", (b"</w:tc>",)),
}


def check_budget(
    files: Iterable[tuple[str, bytes]],
    extent_of: Callable[[bytes], Extent | None] = lambda _: None,
) -> None:
    """Refuses all of them, naming the file that goes past a limit.

    `extent_of` may measure a kind of file that it knows. Damage is left to each file's reader.
    """
    given: Sequence[tuple[str, bytes]] = list(files)
    tally = Tally(sum(len(data) for _, data in given))
    rows = cells = 0
    for name, data in given:
        check_size(len(data), name)
        try:
            for member, content in _opened(data, name, tally):
                more_rows, more_cells = extent_of(content) or _extent(content, member, tally)
                rows, cells = rows + more_rows, cells + more_cells
                _check(rows, more_rows, MAX_ROWS, "rows", member)
                _check(cells, more_cells, MAX_CELLS, "cells", member)
        except BadInputError:
            if tally.is_spent or rows > MAX_ROWS or cells > MAX_CELLS:
                raise


def _opened(data: bytes, name: str, tally: Tally) -> Iterable[tuple[str, bytes]]:
    if is_archive(data):
        return unpack(data, name, tally=tally, with_mail_text=True)
    tally.add(len(data), 1, name)
    return [(name, data)]


def _check(spent: int, own: int, limit: int, things: str, name: str) -> None:
    if spent > limit:
        subject = "has" if own > limit else "with the files before it, has"
        cause = f"{subject} more than the limit of {limit:,} {things}: give fewer at a time"
        raise BadInputError([Problem(name, cause)])


def _extent(data: bytes, name: str, tally: Tally) -> Extent:
    if is_zip(data):
        return _of_a_document(Archive(data, name), len(data), tally)
    if data.startswith(_BINARY):
        return 0, 0
    if _MARKUP.match(data):
        return max(0, sum(map(data.count, _ROW_ENDS)) - 1), sum(map(data.count, _CELL_ENDS))
    lines = max(data.count(b"\n"), data.count(b"\r")) + (not data.endswith((b"\n", b"\r", b"\0")))
    separator = max((b",", b";", b"\t", b"|"), key=data[:10_000].count)
    return max(0, lines - 1), data.count(separator) + lines


def _of_a_document(archive: Archive, packed: int, tally: Tally) -> Extent:
    tally.add(archive.size - packed, 0, archive.name)
    rows = cells = 0
    for path, member in archive.members.items():
        for start, (row_end, cell_ends) in _PARTS.items():
            if path.startswith(start):
                ends = [row_end, *cell_ends]
                ended, *filled = archive.count(member, ends)
                rows, cells = rows + max(0, min(ended, sum(filled)) - 1), cells + sum(filled)
    return rows, cells
