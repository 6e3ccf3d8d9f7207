"""Compares lists of adverse reactions, entry by entry and with their frequencies."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from labels.engine.coverage import View
from labels.engine.documents import Kind
from labels.engine.findings import Finding, error_if, quoted
from labels.engine.language import Term
from labels.engine.results import FlagType, Triage
from labels.engine.rewording import Clause, items, span
from labels.engine.statements import Statement, Topic
from labels.engine.wording import NAMED, Wording, wording

_BANDS = {"very_common": 10, "common": 1, "uncommon": 0.1, "rare": 0.01, "very_rare": 0}
_ORGAN_CLASS = re.compile(
    r"(?:[\w,/-]+ ){1,6}(?:disorders|conditions|complications|procedures|circumstances)(?: .{0,40})?"
    r"|infections(?: and infestations)?|investigations|neoplasms\b.*",
    re.I,
)
_ONE_IN = re.compile(r"\b1 ?(?:/|in|out of|(?:\w+ )?in(?: every)?) ?(10(?:[, .]?0{1,3})?)\b(?![,.]\d)")
_FILLER = {"~reaction", "~advers", "~side", "~frequenc", "~list", "~follow", "~follow", "study", "effect"}
_SURE, _LIKELY = 0.75, 0.45


@dataclass(frozen=True, slots=True)
class Entry:
    piece: Clause
    terms: tuple[Term, ...]
    bands: frozenset[str]  # empty if it has no frequency

    @property
    def statement(self) -> Statement:
        return self.piece.statement

    @property
    def name(self) -> str:
        return f"“{self.statement.text[self.piece.start : self.piece.end].strip(' .')}”"


def is_listing(statement: Statement) -> bool:
    """Whether it lists reactions, or heads or explains such a list."""
    if statement.topic != Topic.REACTIONS:
        return False
    text = statement.text
    if statement.passage.kind != Kind.SENTENCE or text.endswith(":"):
        return True
    is_labelled = bool(re.match(r"[^:.]{3,60}: ", text))
    return is_labelled or bool(_marks(statement.wording)) or _is_under_a_frequency(statement)


def _is_under_a_frequency(statement: Statement) -> bool:
    is_terse = not statement.wording.obligations and len(statement.text.split()) < 8 * (
        statement.text.count(",") + 1
    )
    return is_terse and len(_marks(statement.context)) == 1


def _marks(read: Wording) -> list[tuple[int, str]]:
    """Where it gives a frequency: as a category, or else as a band of percentages or a ratio."""
    if named := [(term.start, term.key) for term in read.terms if term.kind == "frequency"]:
        return named
    figures = _stated_band(read)
    return [figures] if figures else []


def _stated_band(read: Wording) -> tuple[int, str] | None:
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


def _band(percent: float) -> str:
    return next(band for band, least in _BANDS.items() if percent >= least * 0.999)


def entries(view: View) -> list[Entry]:
    found: list[Entry] = []
    above: frozenset[str] = frozenset()
    section = None
    for statement in filter(is_listing, view.statements):
        if statement.section is not section:
            section = statement.section
            above = _bands(wording(section.heading, statement.wording.language))
        marks = _marks(statement.wording)
        own = list(_entries(view, statement, marks, above))
        is_a_lead_in = statement.text.endswith(":") or (marks and statement.passage.kind == Kind.LINE and ":" not in statement.text and "-" not in statement.text and len(own) < 2)
        if is_a_lead_in or (not own and statement.passage.kind != Kind.TABLE_ROW):
            above = _bands(statement.wording) if marks or not _ORGAN_CLASS.fullmatch(statement.text.rstrip(":")) else frozenset()
        elif statement.passage.kind != Kind.LINE or above or len(own) > 1 or marks or ":" in statement.text:
            found += own
    return found


def _bands(read: Wording) -> frozenset[str]:
    bands = frozenset(band for _, band in _marks(read))
    return bands if len(bands) == 1 else frozenset()


def _entries(
    view: View, statement: Statement, marks: Sequence[tuple[int, str]], above: frozenset[str]
) -> Iterator[Entry]:
    passage, read = statement.passage, statement.wording
    is_a_row = passage.kind == Kind.TABLE_ROW
    if is_a_row and not passage.columns and len(marks) != 1:
        return
    if len({band for _, band in marks}) > 2 and len(read.measures()) > 3 and not is_a_row:
        if not any(term.kind in NAMED for term in read.terms):
            return  # it defines the categories
    label = re.match(r"[^:.]{3,60}: ", statement.text)
    pieces = []
    for piece in _pieces(statement):
        said = statement.text[piece.start : piece.end]
        terms = [
            term
            for term in piece.within(view.terms(statement))
            if term.kind != "frequency" and term.key not in _FILLER
        ]
        is_a_label = label and piece.end <= label.end() and not _marks_after(marks, label.end())
        if terms and not is_a_label and not _is_an_organ_class(piece):
            if passage.kind != Kind.SENTENCE or len(said.split()) < 5 or _names(terms):
                pieces.append((piece, terms))
    is_trailing = bool(marks and pieces and pieces[0][0].end <= marks[0][0])
    for piece, terms in pieces:
        if "~estim" in {term.key for term in terms}:
            continue  # "not known" is being defined
        if len(piece.terms) > 4 and passage.kind == Kind.SENTENCE and _names(terms):
            terms = [term for term in terms if term.kind not in ("word", "plain")]
        before = [band for at, band in marks if at < piece.end][-1:]
        after = [band for at, band in marks if at >= piece.start][:1]
        bands = frozenset((after or before) if is_trailing else (before or after))
        bands = bands or _of_its_row(piece) or _bands(statement.lead_in)
        yield Entry(piece, tuple(terms), bands or (frozenset() if is_a_row and _has_rates(statement) else above))


def _marks_after(marks: Sequence[tuple[int, str]], position: int) -> bool:
    return False


def _names(terms: Sequence[Term]) -> bool:
    return any(term.kind in NAMED for term in terms)


def _pieces(statement: Statement) -> list[Clause]:
    """A bracket explains what is before it, and is no entry of its own."""
    pieces: list[Clause] = []
    for piece in items(statement):
        before = statement.text[: piece.start]
        if pieces and before.count("(") > before.count(")"):
            pieces[-1] = Clause(statement, pieces[-1].start, piece.end)
        else:
            pieces.append(piece)
    return pieces


def _cell(piece: Clause) -> str:
    text = piece.statement.text
    return text[: piece.start].rpartition("|")[2] + text[piece.start :].partition("|")[0]


def _is_an_organ_class(piece: Clause) -> bool:
    passage = piece.statement.passage
    cell = _cell(piece).strip()
    is_first = "|" not in piece.statement.text[: piece.start]
    if passage.columns and is_first and passage.cells[0] and re.search("organ|system|SOC", passage.columns[0]):
        if not re.search("reaction|term|/", passage.columns[0], re.I):
            return True
    is_alone = passage.kind != Kind.LIST_ITEM
    return is_first and is_alone and bool(_ORGAN_CLASS.fullmatch(cell.rstrip(":")))


def _has_rates(statement: Statement) -> bool:
    return any(re.match(r"[<≤]? ?\d", cell) for cell in statement.passage.cells[1:])


def _of_its_row(piece: Clause) -> frozenset[str]:
    """From its column's heading, or from the rates in the columns of the medicine."""
    passage, words = piece.statement.passage, piece.statement.wording.language
    bands = set()
    for cell, column in zip(passage.cells, passage.columns, strict=False):
        if cell and cell == _cell(piece).strip():
            bands |= _bands(wording(column, words))
        rate = re.search(r"(<)? ?(\d+(?:\.\d+)?) ?%|\((<)?(\d+(?:\.\d+)?)\)", cell)
        if not rate and "%" in "".join(passage.columns):
            rate = re.fullmatch(r"(<)? ?(\d+(?:\.\d+)?)()()", cell)
        if rate and not re.search("placebo|control|vehicle|comparator", column, re.I):
            percent = float(rate[2] or rate[4])
            bands.add(_band(percent / 2 if rate[1] or rate[3] else percent))
            if percent in (1, 10):
                bands.add(_band(percent / 2))
    return frozenset(bands)


def reaction_findings(view: View, *, is_lay: bool) -> Iterator[Finding]:
    ours, theirs = entries(view), entries(view.other)
    fits = {(a, b): _fit(view, one, other, is_lay) for a, one in enumerate(ours) for b, other in enumerate(theirs)}
    matched: tuple[set[int], set[int]] = set(), set()
    for a, one in enumerate(ours):
        best = max((fits[a, b] for b in range(len(theirs))), default=0)
        same = [b for b in range(len(theirs)) if fits[a, b] >= max(_SURE, best - 0.05)]
        if same:
            matched[0].add(a)
            matched[1].update(same)
            yield from _frequency(one, [theirs[b] for b in same], ours, view, is_lay)
    for least, needs_band in ((_LIKELY, True), (_LIKELY + 0.1, False)):
        for (a, b), fit in sorted(fits.items(), key=lambda each: -each[1]):
            if fit < least:
                break
            is_free = a not in matched[0] and b not in matched[1]
            if is_free and (_agree(ours[a], theirs[b]) or not needs_band) and not _conflict(view, ours[a], theirs[b]):
                matched[0].add(a)
                matched[1].add(b)
                yield from _frequency(ours[a], [theirs[b]], ours, view, is_lay)
    lost = [one for a, one in enumerate(ours) if a not in matched[0] and not _is_said(view, one, is_lay)]
    spare = [other for b, other in enumerate(theirs) if b not in matched[1]]
    claimed = {theirs[b].statement for b in matched[1]}
    claimed = {each for each in claimed if each.passage.kind == Kind.LIST_ITEM and not _marks(each.wording)}
    gained = [other for other in spare if not _is_said(view.other, other, is_lay)]
    if is_lay:
        # Lay words for one reaction may run over several pieces.
        gained = [e for e in gained if e.statement not in claimed or _is_news(view.other, e)]
    for one in lost:
        rivals = [other for other in (gained + spare if is_lay else gained) if _agree(one, other)]
        rivals = [
            each
            for each in rivals
            if each in gained or fits[ours.index(one), theirs.index(each)] > 0.15 or (not _is_known(one) and not _is_said(view.other, each, is_lay))
        ]
        if not rivals:
            near = next((each.statement for each in theirs if _agree(one, each)), None)
            why = f"{one.name} is not among the reactions here"
            yield Finding(FlagType.MISSING, Triage.LIKELY_ERROR, why, one.statement, None, (span(one.piece),), near=near)
            continue
        other = max(rivals, key=lambda each: 0.1 * (each in gained) + fits[ours.index(one), theirs.index(each)])
        gained = [each for each in gained if each is not other]
        spare = [each for each in spare if each is not other]
        is_sure = _is_known(one) and _is_known(other) if is_lay else True
        why = f"{one.name} there, {other.name} here" + ("" if is_sure else ", which may be lay words for it")
        yield Finding(FlagType.MEANING, error_if(is_sure), why, one.statement, other.statement, (span(one.piece),), (span(other.piece),))
    for other in gained:
        why = f"{other.name} is not among the reactions there"
        if is_lay and not _is_news(view.other, other) and other.statement in {e.statement for e in theirs if e not in gained}:
            continue
        is_sure = _is_news(view.other, other) if is_lay else _names(other.terms) or other.statement.passage.kind != Kind.SENTENCE
        yield Finding(FlagType.ADDED, error_if(is_sure), why, None, other.statement, (), (span(other.piece),))
    if is_lay:
        yield from _definitions(view.other)


def _fit(view: View, one: Entry, other: Entry, is_lay: bool) -> float:
    rows, columns = (
        {term.key: side.index[term.key] for term in entry.terms}
        for side, entry in ((view, one), (view.other, other))
    )
    alike = view.alike[list(rows.values())][:, list(columns.values())]
    if not alike.any():
        return 0
    recall, precision = (
        sum(side.worth[key] * float(held) for key, held in zip(keys, alike.max(axis=axis), strict=True))
        / sum(side.worth[key] for key in keys)
        for side, keys, axis in ((view, rows, 1), (view.other, columns, 0))
    )
    if _is_opposite(one, other):
        return min(recall, _LIKELY - 0.01)
    return 0.75 * recall + 0.25 * precision if is_lay else (recall + precision) / 2


def _is_opposite(one: Entry, other: Entry) -> bool:
    ours, theirs = ({t.key for t in e.terms if t.kind in ("direction", "speed")} for e in (one, other))
    return bool(ours and theirs and not ours & theirs)


def _conflict(view: View, one: Entry, other: Entry) -> bool:
    """Whether each names a thing of one kind that the other does not."""
    ours, theirs = (
        {t.kind for t in entry.terms if t.kind in NAMED and t.key[0] != "~" and side.holding(t.key, [facing.statement]) < _LIKELY}
        for side, entry, facing in ((view, one, other), (view.other, other, one))
    )
    return bool(ours & theirs)


def _agree(one: Entry, other: Entry) -> bool:
    return not one.bands or not other.bands or bool(one.bands & other.bands)


def _is_known(entry: Entry) -> bool:
    """Whether the language's entries hold all of it, and so would hold lay words for it."""
    return _names(entry.terms) and not any(term.key[0] == "~" for term in entry.terms)


def _is_said(view: View, entry: Entry, is_lay: bool) -> bool:
    """Whether one statement on reactions has it, though not as an entry of its own."""
    others = [each for each in view.other.statements if each.topic == Topic.REACTIONS]
    if entry.bands and not is_lay and any(map(is_listing, others)):
        others = [each for each in others if is_listing(each)]
    keys = {term.key for term in entry.terms}
    return any(
        view.share(entry.terms, [each]) >= _SURE
        and any(view.share(entry.terms, [each]) >= _SURE for _ in [0])
        and (len(keys) == 1 or _is_together(view, entry, each))
        for each in others
    )


def _is_together(view: View, entry: Entry, other: Statement) -> bool:
    """Whether the terms are in two neighbouring pieces, and not strewn over a list."""
    pieces = _pieces(other)
    for first, second in zip(pieces, [*pieces[1:], pieces[-1]], strict=True):
        both = Clause(other, first.start, second.end)
        if both.terms and _fit(view, entry, Entry(both, tuple(view.other.terms(other) and both.terms), frozenset()), True) >= 0.6:
            return True
    return False


def _is_news(view: View, entry: Entry) -> bool:
    """Whether it names a disorder that the other document names nowhere."""
    return any(
        term.kind == "condition" and view.holding(term.key, view.other.statements) < _LIKELY
        and term.key not in ("pain", "edema", "infection", "redness", "bleeding", "dryness", "blister")
        for term in entry.terms
    ) and "(" not in entry.statement.text


def _frequency(one: Entry, same: Sequence[Entry], ours: Sequence[Entry], view: View, is_lay: bool) -> Iterator[Finding]:
    rated = [other for other in same if other.bands]
    if not one.bands or not rated or any(_agree(one, other) for other in rated):
        return
    other = rated[0]
    was, now = (" or ".join(sorted(each.bands)).replace("_", " ") for each in (one, other))
    is_sure = "not_known" not in one.bands | other.bands or not _has_rates(other.statement)
    is_shared = any(
        each is not one and _agree(each, other) and _fit(view, each, other, is_lay) >= _fit(view, one, other, is_lay)
        for each in ours
    )
    why = f"{one.name} is {was} there, and {now} here"
    parts = ((span(e.piece), *(Term("frequency", band, 0, 0) for band in sorted(e.bands))) for e in (one, other))
    yield Finding(FlagType.MEANING, error_if(is_sure and not is_shared), why, one.statement, other.statement, *parts)


def _definitions(view: View) -> Iterator[Finding]:
    """A leaflet says what each category means."""
    for statement in filter(is_listing, view.statements):
        named = [term for term in statement.wording.terms if term.kind == "frequency"]
        stated = _stated_band(statement.wording)
        if len(named) == 1 and stated and stated[1] != named[0].key:
            why = f"This is not the rate that {quoted(statement, named[0])} stands for"
            yield Finding(FlagType.NUMBER, Triage.LIKELY_ERROR, why, None, statement)
