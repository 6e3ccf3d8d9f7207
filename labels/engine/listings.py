"""Reads lists and tables of adverse reactions as entries, each with its frequency."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from labels.engine.coverage import View
from labels.engine.documents import Kind
from labels.engine.language import Term
from labels.engine.rewording import Clause, items
from labels.engine.statements import Statement, Topic
from labels.engine.wording import NAMED, Wording, wording

# The least percentage of each category.
_BANDS = {"very_common": 10, "common": 1, "uncommon": 0.1, "rare": 0.01, "very_rare": 0}
_ORGAN_CLASS = re.compile(
    r"(?:[\w,/-]+ ){1,6}(?:disorders|conditions|complications|procedures|circumstances)"
    r"(?: .{0,40})?|infections(?: and infestations)?|investigations|neoplasms\b.*",
    re.I,
)
_ONE_IN = re.compile(r"\b1 ?(?:/|out of|(?:\w+ )?in(?: every)?) ?(1(?:[, .]?0){1,5})\b(?![,.]\d)")
_LABEL = re.compile(r"[^:.]{3,60}: |The following [^:.]{3,160}: ")
_FILLER = {"~reaction", "~advers", "~side", "~frequenc", "~list", "~follow", "study", "effect"}
_LEGEND = re.compile(
    r"each frequency group|order of decreasing|^frequenc\w+ (?:are|is) defined", re.I
)
_POINTER = re.compile(r"(?:described|discussed) .*(?:elsewhere|in other sections)", re.I)
_CONTROL = re.compile("placebo|control|vehicle|comparator", re.I)

_Marks = Sequence[tuple[int, str]]
_Bands = frozenset[str]


@dataclass(frozen=True, slots=True, eq=False)
class Entry:
    piece: Clause
    terms: tuple[Term, ...]
    bands: _Bands  # empty if it has no frequency

    @property
    def statement(self) -> Statement:
        return self.piece.statement

    @property
    def name(self) -> str:
        return f"“{self.statement.text[self.piece.start : self.piece.end].strip(' .')}”"

    @property
    def is_named(self) -> bool:
        return any(term.kind in NAMED for term in self.terms)


def is_listing(statement: Statement) -> bool:
    """Whether it lists reactions, or heads or explains such a list."""
    if statement.topic != Topic.REACTIONS:
        return False
    text, read = statement.text, statement.wording
    if statement.passage.kind != Kind.SENTENCE or text.endswith(":") or _LABEL.match(text):
        return True
    if _open_band(read) and sum(term.kind == "condition" for term in read.terms) > 1:
        return True
    is_terse = not read.obligations and len(text.split()) < 8 * (text.count(",") + 1)
    return bool(_marks(read)) or (is_terse and len(_marks(statement.context)) == 1)


def _marks(read: Wording) -> _Marks:
    """Where it gives a frequency: as a category, or else as a band of percentages or a ratio."""
    if named := [(term.start, term.key) for term in read.terms if term.kind == "frequency"]:
        return named
    stated = stated_band(read)
    return [stated] if stated else []


def stated_band(read: Wording) -> tuple[int, str] | None:
    limits = [
        (each.start, each.amount.value, each.direction)
        for each in read.measures()
        if each.amount.unit == "percent" and each.amount.value in _BANDS.values()
    ]
    for match in _ONE_IN.finditer(read.text):
        direction = next((e.direction for e in read.quantities if e.start == match.start()), 0)
        limits.append((match.start(), 100 / int(re.sub(r"\D", "", match[1])), direction))
    if len(limits) == 2 and limits[0][1] != limits[1][1]:
        return limits[0][0], _band(min(limits[0][1], limits[1][1]))
    if len(limits) == 1 and limits[0][2] < 0:
        return limits[0][0], _band(limits[0][1] / 2)
    if len(limits) == 1 and limits[0][2] > 0 and limits[0][1] == _BANDS["very_common"]:
        return limits[0][0], "very_common"
    return None


def _open_band(read: Wording) -> _Bands:
    """The categories that one limit leaves possible: "in less than 1%", "in 5% or more"."""
    limits = [each for each in read.measures() if each.amount.unit == "percent"]
    is_named = any(term.kind == "frequency" for term in read.terms)
    if len(limits) != 1 or not limits[0].direction or is_named:
        return frozenset()
    percent = limits[0].amount.value
    if limits[0].direction < 0:
        return frozenset(band for band, least in _BANDS.items() if least < percent)
    return frozenset(band for band, least in _BANDS.items() if least >= _BANDS[_band(percent)])


def _band(percent: float) -> str:
    return next(band for band, least in _BANDS.items() if percent >= least * 0.999)


def _only_band(read: Wording) -> _Bands:
    bands = frozenset(band for _, band in _marks(read))
    return bands if len(bands) == 1 else frozenset()


def entries(view: View) -> list[Entry]:
    found: list[Entry] = []
    above: _Bands = frozenset()
    section = None
    for statement in filter(is_listing, view.statements):
        text, kind, read = statement.text, statement.passage.kind, statement.wording
        if statement.section is not section:
            section = statement.section
            above = _only_band(wording(section.heading, read.language))
        own = list(_entries(view, statement, above))
        is_a_line = kind == Kind.LINE and not re.search(":| - ", text) and len(own) < 2
        if (
            text.endswith(":")
            or (is_a_line and _marks(read))
            or (not own and kind != Kind.TABLE_ROW)
        ):
            above = _open_band(read) or _only_band(read)
        elif above or not is_a_line:
            found += own
    return found


def _entries(view: View, statement: Statement, above: _Bands) -> Iterator[Entry]:
    passage, read = statement.passage, statement.wording
    marks = _marks(read)
    is_a_row, is_prose = passage.kind == Kind.TABLE_ROW, passage.kind == Kind.SENTENCE
    is_a_definition = len(marks) > 2 and not any(term.kind in NAMED for term in read.terms)
    is_a_definition = is_a_definition or bool(is_prose and _LEGEND.search(statement.text))
    if _POINTER.search(passage.lead_in):
        return
    if is_a_definition or (is_a_row and not passage.columns and len(marks) != 1):
        return
    label = _LABEL.match(statement.text)
    found = []
    for piece in pieces(statement):
        terms = piece.within(view.terms(statement))
        terms = [term for term in terms if term.kind != "frequency" and term.key not in _FILLER]
        is_named = any(term.kind in NAMED for term in terms)
        is_wordy = is_prose and len(statement.text[piece.start : piece.end].split()) > 4
        if is_wordy and is_named and len(piece.terms) > 4:
            terms = [term for term in terms if term.kind not in ("word", "plain")]
        # "Not known" is defined as what cannot be estimated.
        is_other = (is_wordy and not is_named) or any(term.key == "~estim" for term in terms)
        is_a_label = bool(label and piece.end <= label.end() and piece.start < label.end())
        if terms and not is_other and not is_a_label and not _is_an_organ_class(piece):
            found.append((piece, terms))
    is_trailing = bool(marks and found and found[0][0].end <= marks[0][0])
    for piece, terms in found:
        before = [band for at, band in marks if at < piece.end][-1:]
        after = [band for at, band in marks if at >= piece.start][:1]
        bands = frozenset((after or before) if is_trailing else (before or after))
        bands = (not is_a_row and _open_band(read)) or bands
        bands = bands or _of_its_row(piece) or _open_band(statement.lead_in)
        bands = bands or _only_band(statement.lead_in)
        yield Entry(piece, tuple(terms), bands or (frozenset() if has_rates(statement) else above))


def pieces(statement: Statement) -> list[Clause]:
    """A bracket explains what is before it, and is no entry of its own."""
    found: list[Clause] = []
    for piece in items(statement):
        before = statement.text[: piece.start]
        if found and before.count("(") > before.count(")"):
            found[-1] = Clause(statement, found[-1].start, piece.end)
        else:
            found.append(piece)
    return found


def _cell(piece: Clause) -> str:
    text = piece.statement.text
    return (text[: piece.start].rpartition("|")[2] + text[piece.start :].partition("|")[0]).strip()


def _is_an_organ_class(piece: Clause) -> bool:
    passage = piece.statement.passage
    if "|" in passage.text[: piece.start] or passage.kind == Kind.LIST_ITEM:
        return False
    column = passage.columns[0] if passage.columns and passage.cells[0] else ""
    is_its_column = re.search("organ|system|SOC", column, re.I) and not re.search(
        "reaction|term|/", column, re.I
    )
    is_bare = not has_rates(piece.statement)
    return bool(is_its_column or (is_bare and _ORGAN_CLASS.fullmatch(_cell(piece).rstrip(":"))))


def has_rates(statement: Statement) -> bool:
    return any(re.match(r"[<≤]? ?\d", cell) for cell in statement.passage.cells[1:])


def _of_its_row(piece: Clause) -> _Bands:
    """From its column's heading, or from the rates in the columns of the medicine."""
    passage, words = piece.statement.passage, piece.statement.wording.language
    bands: set[str] = set()
    for cell, column in zip(passage.cells, passage.columns, strict=False):
        if cell and cell == _cell(piece):
            bands |= _only_band(wording(column, words))
        rate = re.search(r"(<)? ?(\d+(?:\.\d+)?)(?: ?%|\))", cell)
        if not rate and "%" in "".join((*passage.columns, passage.subheading, passage.lead_in)):
            rate = re.fullmatch(r"(<)? ?(\d+(?:\.\d+)?)", cell)
        if rate and not _CONTROL.search(column):
            percent = float(rate[2])
            bands.add(_band(percent / 2 if rate[1] else percent))
            if rate[2] in ("1", "10"):  # it may have been rounded up
                bands.add(_band(percent / 2))
    return frozenset(bands)
