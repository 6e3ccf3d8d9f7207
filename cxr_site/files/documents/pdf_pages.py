"""Takes from a PDF's page its pieces of text, its ruled lines and its pictures."""

import ctypes
import math
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Any, NamedTuple

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from cxr_site.files.documents.pdf_ink import Ink
from cxr_site.files.documents.pictures import may_hold_text
from cxr_site.files.documents.symbols import UNKNOWN, in_font, raised
from cxr_site.files.problems import BadInputError, Problem

# pdfium may not be entered by two threads at once, and a web server has several.
_PDFIUM = threading.Lock()
_NARROW_GAP = 0.7  # in ems: wider than any one space
_GAP = 1.1  # in ems: any wider parts two cells
_THIN = 3  # in points: a ruled line
_MOST_SHAPES = 20_000
_LINE_END_HYPHENS = (0x02, 0xFFFE)  # as pdfium marks them
_ADDED_TEXT = (raw.FPDF_ANNOT_FREETEXT, raw.FPDF_ANNOT_STRIKEOUT, raw.FPDF_ANNOT_WIDGET)


@dataclass(frozen=True, slots=True)
class Piece:
    """A line of text, or as much of it as lies in one cell or column."""

    text: str
    place: str
    left: float
    right: float
    base: float  # downwards
    size: float
    is_bold: bool = False
    room: float = 0  # the width of its ruled cell


class Rule(NamedTuple):
    at: float  # across its length
    start: float
    end: float


@dataclass(slots=True)
class Page:
    """Positions are in points, rightwards and downwards as most of its text is read."""

    place: str
    width: float
    height: float
    pieces: list[Piece] = field(default_factory=list)
    turned: list[list[Piece]] = field(default_factory=list)  # text that runs another way
    slanted: str = ""
    unseen: str = ""  # white on white, covered, or cropped off
    across: list[Rule] = field(default_factory=list)
    down: list[Rule] = field(default_factory=list)
    pictures: list[float] = field(default_factory=list)  # where each starts
    dots: list[tuple[float, float]] = field(default_factory=list)  # each one's bottom right
    picture_share: float = 0
    shapes: int = 0
    is_marked_up: bool = False

    @property
    def is_a_scan(self) -> bool:
        """A picture with at most a stamp of text, or artwork whose letters are shapes."""
        letters = sum(len(piece.text) for piece in self.pieces)
        return (self.picture_share > 0.7 and letters < 100) or (self.shapes > 0 and not letters)


class _Type(NamedTuple):
    size: float
    turn: int | None  # quarter turns; None if slanted
    is_bold: bool
    font: str


class _Letter(NamedTuple):
    text: str
    left: float
    right: float
    base: float
    type: _Type
    is_spaced: bool
    stands_apart: bool  # drawn on its own, with no space typed before it


@contextmanager
def opened_pdf(data: bytes, name: str) -> Iterator[Any]:
    with _PDFIUM:
        try:
            with pdfium.PdfDocument(data) as document:
                yield document
        except pdfium.PdfiumError as error:
            cause = "is damaged or cut off: export or copy it again"
            if error.err_code == raw.FPDF_ERR_PASSWORD:
                cause = "is protected by a password: save it without one"
            raise BadInputError([Problem(name, cause)]) from None


def each_page(document: Any) -> Iterator[Any]:
    for source in document:
        yield source
        source.close()


def read_page(
    source: Any, place: str, *, is_a_table: bool = False, only_seen: bool = False
) -> Page:
    """A table's columns may stand closer together than the words of a justified line."""
    frame = source.get_bbox()
    letters = list(_letters(source.get_textpage(), frame))
    unseen: list[_Letter] = []
    if only_seen and letters:
        letters, unseen = _seen_and_unseen(letters, source)
    turns = Counter(letter.type.turn for letter in letters if letter.type.turn is not None)
    turn = max(turns, key=turns.__getitem__, default=0)
    width, height = _box(frame, frame, turn)[2:]
    page = Page(place, width, height)
    page.unseen = "".join(" " * each.is_spaced + each.text for each in unseen).strip()
    _add_shapes(page, source, frame, turn)
    for each in sorted(turns, key=lambda other: other != turn):
        running = [letter for letter in letters if letter.type.turn == each]
        down = page.down if each == turn else []
        page.turned.append(list(_pieces(running, down, place, is_a_table)))
    if page.turned:
        page.pieces = [_bulleted(piece, page.dots) for piece in page.turned.pop(0)]
    page.slanted = "".join(letter.text for letter in letters if letter.type.turn is None)
    for index in range(raw.FPDFPage_GetAnnotCount(source)):
        annotation = raw.FPDFPage_GetAnnot(source, index)
        page.is_marked_up |= raw.FPDFAnnot_GetSubtype(annotation) in _ADDED_TEXT
        raw.FPDFPage_CloseAnnot(annotation)
    return page


def _seen_and_unseen(letters: list[_Letter], source: Any) -> tuple[list[_Letter], list[_Letter]]:
    ink = Ink(source)
    seen: list[_Letter] = []
    unseen: list[_Letter] = []
    for each in letters:
        size, turn = each.type.size, each.type.turn
        is_tested = turn is not None and each.text.isalnum() and each.right > each.left
        shows = not is_tested or ink.shows(each.left, each.right, each.base, size, turn or 0)
        (seen if shows else unseen).append(each)
    return seen, unseen


def _point(x: float, y: float, frame: tuple[float, ...], turn: int) -> tuple[float, float]:
    left, bottom, right, top = frame
    if turn % 2:
        return (y - bottom, x - left) if turn == 1 else (top - y, right - x)
    return (right - x, y - bottom) if turn else (x - left, top - y)


def _box(box: tuple[float, ...], frame: tuple[float, ...], turn: int) -> tuple[float, ...]:
    (a, b), (c, d) = _point(box[0], box[1], frame, turn), _point(box[2], box[3], frame, turn)
    return min(a, c), min(b, d), max(a, c), max(b, d)


def _letters(text_page: Any, frame: tuple[float, ...]) -> Iterator[_Letter]:
    handle = text_page.raw
    box, x, y = raw.FS_RECTF(), ctypes.c_double(), ctypes.c_double()
    types: dict[int, _Type] = {}
    is_spaced, last_holder = False, 0
    for index in range(text_page.count_chars()):
        code = raw.FPDFText_GetUnicode(handle, index)
        if code in (9, 10, 13, 32):
            is_spaced |= code in (9, 32)
            continue
        holder = raw.FPDFText_GetTextObject(handle, index)
        key = ctypes.addressof(holder.contents) if holder else 0
        kind = types.get(key) or types.setdefault(key, _type(handle, index))
        if code in _LINE_END_HYPHENS:
            text = "-"
        elif (
            code < 32
            or 0xD800 <= code < 0xE000
            or code > 0x10FFFF
            or (raw.FPDFText_HasUnicodeMapError(handle, index) and not kind.font)
        ):
            text = UNKNOWN
        else:
            text = in_font(chr(code), kind.font) if code > 0xFF or kind.font else chr(code)
        raw.FPDFText_GetLooseCharBox(handle, index, box)
        raw.FPDFText_GetCharOrigin(handle, index, x, y)
        left, _, right, _ = _box((box.left, box.bottom, box.right, box.top), frame, kind.turn or 0)
        base = _point(x.value, y.value, frame, kind.turn or 0)[1]
        stands_apart = key != last_holder and not (
            is_spaced and not raw.FPDFText_IsGenerated(handle, index - 1)
        )
        yield _Letter(text, left, right, base, kind, is_spaced, stands_apart)
        is_spaced, last_holder = False, key


def _type(handle: Any, index: int) -> _Type:
    matrix, name = raw.FS_MATRIX(), ctypes.create_string_buffer(128)
    raw.FPDFText_GetMatrix(handle, index, matrix)
    raw.FPDFText_GetFontInfo(handle, index, name, len(name), None)
    font = name.value.decode("latin-1").rpartition("+")[2]
    size = abs(raw.FPDFText_GetFontSize(handle, index)) * math.hypot(matrix.c, matrix.d)
    quarters = math.atan2(matrix.b, matrix.a) / (math.pi / 2)
    turn = round(quarters) % 4 if abs(quarters - round(quarters)) < 0.1 else None
    # pdfium knows the letters of the Symbol font, but not those of Wingdings.
    pictorial = "Wingdings" if font.startswith("Wingdings") else ""
    return _Type(max(size, 1), turn, "bold" in font.lower(), pictorial)


def _pieces(
    letters: list[_Letter], down: list[Rule], place: str, is_a_table: bool
) -> Iterator[Piece]:
    """Letters in the order of the file, parted at each new line, wide gap and ruled line."""
    run: list[_Letter] = []
    largest = letters[0]
    for letter in letters:
        if run:
            size = max(letter.type.size, largest.type.size)
            gap = letter.left - run[-1].right
            if (
                abs(letter.base - largest.base) > 0.6 * size
                or not -1.5 * size < gap < _GAP * size
                or (gap > 0.3 * size and _is_ruled_off(run[-1], letter, down))
                or (is_a_table and gap > (0.2 if letter.stands_apart else _NARROW_GAP) * size)
            ):
                yield from _piece(run, place)
                run = []
        if not run or letter.type.size > largest.type.size:
            largest = letter
        run.append(letter)
    yield from _piece(run, place)


def _is_ruled_off(before: _Letter, letter: _Letter, down: list[Rule]) -> bool:
    return any(
        before.right - 1 < rule.at < letter.left + 1 and rule.start < letter.base < rule.end
        for rule in down
    )


def _piece(run: list[_Letter], place: str) -> Iterator[Piece]:
    size, base = Counter((each.type.size, each.base) for each in run).most_common(1)[0][0]
    if len(run) < 12:  # its superscript may be most of it
        size, base = max((each.type.size, each.base) for each in run)
    parts = []
    for is_raised, group in groupby(run, lambda each: base - each.base > 0.18 * size):
        text = "".join(f" {each.text}" if each.is_spaced else each.text for each in group)
        parts.append(raised(text) if is_raised else text)
    if text := "".join(parts).strip():
        is_bold = all(each.type.is_bold for each in run if each.text.isalpha())
        yield Piece(text, place, run[0].left, run[-1].right, base, size, is_bold)


def _bulleted(piece: Piece, dots: list[tuple[float, float]]) -> Piece:
    """Browsers draw a list's bullets as shapes."""
    beside = (y for x, y in dots if 0 < piece.left - x < 2 * piece.size)
    if any(-0.5 < piece.base - y < piece.size / 2 for y in beside):
        return replace(piece, text=f"• {piece.text}", left=piece.left - piece.size)
    return piece


def _add_shapes(page: Page, source: Any, frame: tuple[float, ...], turn: int) -> None:
    for shape in source.get_objects((raw.FPDF_PAGEOBJ_PATH, raw.FPDF_PAGEOBJ_IMAGE)):
        page.shapes += 1
        placing = _placing(shape)
        if shape.type == raw.FPDF_PAGEOBJ_IMAGE:
            left, top, right, bottom = _box(placing.on_rect(*shape.get_bounds()), frame, turn)
            page.picture_share += (right - left) * (bottom - top) / max(page.width * page.height, 1)
            if may_hold_text(right - left, bottom - top):
                page.pictures.append(top)
        elif page.shapes < _MOST_SHAPES:
            left, top, right, bottom = _box(placing.on_rect(*shape.get_bounds()), frame, turn)
            if 2 < right - left < 8 and abs((right - left) - (bottom - top)) < 0.5:
                page.dots.append((right, bottom))
                continue
            for box in _strokes(shape, placing):
                left, top, right, bottom = _box(box, frame, turn)
                if bottom - top < _THIN < right - left:
                    page.across.append(Rule((top + bottom) / 2, left, right))
                elif right - left < _THIN < bottom - top:
                    page.down.append(Rule((left + right) / 2, top, bottom))


def _placing(shape: Any) -> Any:
    """Where the forms that hold a shape put it on the page."""
    matrix = pdfium.PdfMatrix()
    while shape := shape.container:
        matrix = matrix.multiply(shape.get_matrix())
    return matrix


def _strokes(path: Any, placing: Any) -> Iterator[tuple[float, ...]]:
    """A line is drawn as a stroke, or as a thin filled box."""
    fill, is_stroked = ctypes.c_int(), ctypes.c_int()
    raw.FPDFPath_GetDrawMode(path, fill, is_stroked)
    if not is_stroked.value:
        yield placing.on_rect(*path.get_bounds())
        return
    matrix = path.get_matrix().multiply(placing)
    x, y = ctypes.c_float(), ctypes.c_float()
    last = (0.0, 0.0)
    for index in range(min(raw.FPDFPath_CountSegments(path), 2_000)):
        segment = raw.FPDFPath_GetPathSegment(path, index)
        raw.FPDFPathSegment_GetPoint(segment, x, y)
        point = matrix.on_point(x.value, y.value)
        if raw.FPDFPathSegment_GetType(segment) == raw.FPDF_SEGMENT_LINETO:
            yield (*last, *point)
        last = point
