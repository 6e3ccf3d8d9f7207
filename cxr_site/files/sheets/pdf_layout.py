"""Finds the lines, headers, columns and rows that the text on a PDF's page forms."""

import re
from bisect import bisect
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from cxr_site.files.documents.pdf_pages import Page, Piece

Span = tuple[float, float]

_DATE = re.compile(
    r"(?:[^\W\d]+\.?,? )?(?:\d{1,4}[-/.年년] ?\w{1,9}[-/.月월] ?\d{1,4}(?![-/\d])|(?:19|20)\d{6}$"
    r"|\d\d?[^\W\d]{0,2}\W{0,2}(?:de )?[^\W\d]{3,12}\W{0,2}(?:de )?\d{2,4}"
    r"|[^\W\d]{3,9}\.? \d\d?\w{0,2},? \d{4}"
    r"|\d{1,4}[-/]\w{2,3}[-/]$)"  # the rest of it is on the next line
)
_LABEL = re.compile(r"[^:：]*[^\W\d][ .]?[:：](?:\s|$)|(?:grand )?total\b", re.I)
_UNSPACED = re.compile("[\u3040-\u9fff]{2}")  # Japanese and Chinese wrap between any two signs
_LEADING = 1.5  # in ems: lines of one cell are no further apart
_TALLEST_HEADER = 7  # lines, since those of centred headings lie between each other


@dataclass(slots=True, eq=False)
class Line:
    pieces: list[Piece]
    edges: list[float] = field(default_factory=list)  # the upright rules that cross it
    is_ruled_above: bool = False
    is_struck: bool = False
    is_dated: bool = False

    @property
    def texts(self) -> list[str]:
        return [piece.text for piece in self.pieces]

    @property
    def base(self) -> float:
        return self.pieces[0].base

    @property
    def is_a_record(self) -> bool:
        return self.is_dated and len(self.pieces) > 1 and not _LABEL.match(self.pieces[0].text)

    def runs_on_to(self, below: "Line") -> bool:
        is_close = below.base - self.base < _LEADING * self.pieces[0].size
        return not below.is_ruled_above and (is_close or len(self.edges) == len(below.edges) > 2)


def lines_on(page: Page) -> list[Line]:
    lines: list[Line] = []
    for piece in sorted(page.pieces, key=lambda piece: piece.base):
        if not lines or piece.base - lines[-1].base > 0.35 * piece.size:
            lines.append(Line([]))
        lines[-1].pieces.append(piece)
    above = 0.0
    for line in lines:
        line.pieces.sort(key=lambda piece: piece.left)
        # Bold type may be the same text drawn twice.
        line.pieces[1:] = [b for a, b in pairwise(line.pieces) if not _is_drawn_again(a, b)]
        first, size = line.pieces[0], line.pieces[0].size
        crossing = (rule.at for rule in page.down if rule.start < first.base - size / 3 < rule.end)
        line.edges = [left for left, _ in _joined((at, at + 3) for at in crossing)]
        near = [rule for rule in page.across if above < rule.at < first.base - 0.1 * size]
        over = [r.at for r in near if any(r.start < p.right - 1 < r.end + 2 for p in line.pieces)]
        line.is_struck = any(at > first.base - 0.5 * size for at in over)
        # An underline lies closer under its text than the border of a cell does.
        line.is_ruled_above = any(above + 0.17 * size < at < first.base - 0.6 * size for at in over)
        line.is_dated = any(map(_DATE.match, line.texts))
        above = first.base
    return lines


def headers_in(lines: list[Line], count_headings: Callable[[list[str]], int]) -> list[range]:
    """The lines of each header. With `len` for the count, headings need not be known ones."""
    found: list[range] = []
    for at, line in enumerate(lines):
        if line.is_dated or len(line.pieces) < 2 or (found and at < found[-1].stop):
            continue
        if found and any(map(_has_a_number, line.texts)):
            continue
        header = _header_around(lines, at, found[-1].stop if found else 0)
        headings = count_headings(_stacked(lines[header.start : header.stop]))
        is_over_rows = any(each.is_a_record for each in lines[header.stop : header.stop + 3])
        follows_a_row = header.start > 0 and lines[header.start - 1].is_a_record
        if count_headings is len:
            if headings > 2 and is_over_rows and not found:
                found.append(header)
        elif headings > 3 or (headings > 1 and is_over_rows and not follows_a_row):
            found.append(header)
    return found


def _header_around(lines: list[Line], at: int, earliest: int) -> range:
    def joins(upper: Line, lower: Line, other: Line) -> bool:
        is_within = all(_overlaps(p, _spans(lines[at].pieces)) < 2 for p in other.pieces)
        is_words = not any(_has_a_number(t) or _LABEL.match(t) for t in other.texts)
        return upper.runs_on_to(lower) and is_within and is_words and not other.is_dated

    def is_nearer(end: int) -> bool:
        """To the header than to the line below, whose cell it may be the top of."""
        if end + 1 >= len(lines) or lines[end + 1].is_ruled_above:
            return True
        return lines[end].base - lines[end - 1].base <= lines[end + 1].base - lines[end].base + 0.5

    start, end = at, at + 1
    while start > max(earliest, at - 2) and joins(lines[start - 1], lines[start], lines[start - 1]):
        start -= 1
    while end < min(len(lines), start + _TALLEST_HEADER):
        if not (joins(lines[end - 1], lines[end], lines[end]) and is_nearer(end)):
            break
        end += 1
    return range(start, end)


def _stacked(lines: list[Line]) -> list[str]:
    pieces = [piece for line in lines for piece in line.pieces]
    return [
        " ".join(piece.text for piece in pieces if left <= piece.left <= right)
        for left, right in _spans(pieces)
    ]


class Columns:
    """From a table's upright rules, or else from the white space that runs down it."""

    def __init__(self, header: list[Line], body: list[Line]) -> None:
        self._headings = _spans(piece for line in header for piece in line.pieces)
        records = [line for line in body if line.is_a_record and self.fits(line)]
        pieces = [piece for line in (*header, *records) for piece in line.pieces]
        self._rules = header[-1].edges
        left, right = self._headings[0][1], self._headings[-1][0]
        inner = [at for at in self._rules if left - 2 < at < right + 2]
        spans = _spans(pieces)
        if inner and len(inner) >= len(spans) - 1:
            self._edges = inner
        else:
            spans = self._with_a_heading_each(spans, records)
            self._edges = [after[0] - 1 for _, after in pairwise(spans)]
        self._widest = [0.0] * (len(self._edges) + 1)
        for piece in pieces:
            column = self._column(piece)
            self._widest[column] = max(self._widest[column], piece.right - piece.left)

    def _with_a_heading_each(self, spans: list[Span], records: list[Line]) -> list[Span]:
        """A heading on the left and short values on the right are one column."""
        values = _spans(piece for line in records for piece in line.pieces)
        merged: list[Span] = []
        for span in spans:
            if merged and {
                (_meets(s, self._headings), _meets(s, values)) for s in (merged[-1], span)
            } == {(True, False), (False, True)}:
                merged[-1] = merged[-1][0], span[1]
            else:
                merged.append(span)
        return merged

    def fits(self, line: Line) -> bool:
        return all(_overlaps(piece, self._headings) < 2 for piece in line.pieces)

    def is_boxed(self, lines: list[Line]) -> bool:
        return all(len(line.edges) == len(self._rules) > 2 for line in lines) and not any(
            _LABEL.match(line.texts[0]) or _is_an_id(line.texts[0]) for line in lines
        )

    def is_ruled_off(self, lines: list[Line], below: list[Line]) -> bool:
        """Whether words stand in further columns of a table that has only rules between rows."""
        pieces = (piece for line in lines for piece in line.pieces)
        is_within = all(map(self.fits, lines)) and all(map(self._column, pieces))
        is_words = not any(_LABEL.match(line.texts[0]) for line in lines)
        return is_within and is_words and bool(below) and below[0].is_ruled_above

    def cells(self, lines: list[Line]) -> list[str]:
        cells: list[list[Piece]] = [[] for _ in self._widest]
        for piece in (piece for line in lines for piece in line.pieces):
            cells[self._column(piece)].append(piece)
        return [_text(cell, room) for cell, room in zip(cells, self._widest, strict=True)]

    def go_on(self, cells: list[str], rest: list[str]) -> None:
        for column, (text, more) in enumerate(zip(cells, rest, strict=False)):
            cells[column] = f"{text}{_between(text, more)}{more}".strip()

    def _column(self, piece: Piece) -> int:
        return bisect(self._edges, min(piece.left + piece.size, (piece.left + piece.right) / 2))


def rows_of(lines: list[Line], columns: Columns) -> Iterator[list[Line]]:
    """The lines of each row. In doubt a line stands alone, where it is read or refused."""
    run: list[Line] = []
    for line in lines:
        stands_alone = not columns.fits(line) or (
            bool(_LABEL.match(line.texts[0])) and not (run and len(line.edges) > 2)
        )
        if run and (stands_alone or not run[-1].runs_on_to(line)):
            yield from _split(run)
            run = []
        if stands_alone and not line.is_a_record:
            yield [line]
        else:
            run.append(line)
    yield from _split(run)


def _split(run: list[Line]) -> Iterator[list[Line]]:
    """With no rule between them, two rows part at the widest gap, or else just above the later."""
    left = min((line.pieces[0].right for line in run if line.is_a_record), default=0)
    is_one_box = run and all(len(line.edges) > 2 for line in run)
    firsts = [
        at
        for at, line in enumerate(run)
        if (line.is_a_record and (len(line.pieces) > 2 or line.pieces[0].left < left))
        or (not is_one_box and line.pieces[0].left < left and _is_an_id(line.texts[0]))
    ]
    if not firsts and not is_one_box:
        yield from ([line] for line in run)
        return
    cuts = [
        max(range(a + 1, b + 1), key=lambda at: (round(run[at].base - run[at - 1].base), at))
        for a, b in pairwise(firsts)
        if not _are_one_row(run[a], run[b])
    ]
    yield from (run[start:end] for start, end in pairwise([0, *cuts, len(run)]))


def _are_one_row(upper: Line, lower: Line) -> bool:
    """Cells of several heights may put one row's values on lines that share no column."""
    return not any(_overlaps(piece, _spans(upper.pieces)) for piece in lower.pieces)


def _text(pieces: list[Piece], room: float) -> str:
    text = pieces[0].text if pieces else ""
    for above, piece in pairwise(pieces):
        between = _between(above.text, piece.text)
        word = (piece.right - piece.left) * (len(piece.text.split()[0]) + 1) / len(piece.text)
        if abs(piece.base - above.base) < 0.35 * piece.size:
            between = " "
        elif between and above.right - above.left + word + piece.size < room:
            between = "\n"  # the next word had room, so the line was ended on purpose
        elif between == " " and _is_a_cut_id(above.text, piece.text):
            between = ""
        text += between + piece.text
    return text


def _between(text: str, more: str) -> str:
    if text.endswith(("-", "/", "_")) or _UNSPACED.search(text[-1:] + more[:1]):
        return ""
    is_a_list = all(re.fullmatch(r"[^\W\d]+-\d+", each) for each in (text, more))
    return "\n" if is_a_list else " "


def _is_a_cut_id(text: str, more: str) -> bool:
    """A narrow column breaks a case number wherever it must."""
    is_shorter = len(more) < len(text) - 2
    return _is_an_id(text) and is_shorter and bool(re.fullmatch(r"\d[-\d]*", more))


def _is_drawn_again(piece: Piece, other: Piece) -> bool:
    return piece.text == other.text and other.left - piece.left < 1


def _has_a_number(text: str) -> bool:
    return sum(map(str.isdigit, text)) > 2


def _is_an_id(text: str) -> bool:
    return bool(re.fullmatch(r"[^\W\d]+\W?\d\S+\d", text)) and _has_a_number(text)


def _spans(pieces: Iterable[Piece]) -> list[Span]:
    return _joined((piece.left, piece.right) for piece in pieces)


def _joined(spans: Iterable[Span]) -> list[Span]:
    joined: list[Span] = []
    for left, right in sorted(spans):
        if joined and left <= joined[-1][1]:
            joined[-1] = joined[-1][0], max(joined[-1][1], right)
        else:
            joined.append((left, right))
    return joined


def _overlaps(piece: Piece, spans: list[Span]) -> int:
    return sum(left < piece.right and piece.left < right for left, right in spans)


def _meets(span: Span, spans: list[Span]) -> bool:
    return any(left < span[1] and span[0] < right for left, right in spans)
