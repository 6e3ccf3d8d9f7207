"""Compares a label with the document that it follows in its own words."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from labels.engine.abbreviations import abbreviations, spelt_out
from labels.engine.absences import absences
from labels.engine.claims import (
    REPEATS,
    is_a_claim,
    is_a_shelf_life,
    is_a_storage_rule,
    is_long,
    is_of_a_preparation,
    without_subheadings,
)
from labels.engine.contrasts import dropped, turned, widened
from labels.engine.coverage import View, views
from labels.engine.documents import Document, Role
from labels.engine.findings import Comparison, Finding
from labels.engine.listings import is_listing
from labels.engine.measures import changed_numbers, is_room_temperature
from labels.engine.omissions import omissions
from labels.engine.polarity import polarity
from labels.engine.reactions import reaction_findings
from labels.engine.results import FlagType, Link, Triage
from labels.engine.rewording import replacement
from labels.engine.statements import Statement, Topic, own_names
from labels.engine.strengths import strength_findings
from labels.engine.subjects import other_headings
from labels.engine.vectors import Vectors

_LINKED = 0.5
_CLOSE = 0.72
# Long statements that overlap less are a retelling, where no one word or figure stands for another.
_SAME_WORDS, _SAME_FIGURES = 0.57, 0.42


def compare_following(source: Document, target: Document, vectors: Vectors) -> Comparison:
    short = abbreviations(source, target)
    ours, theirs = (spelt_out(without_subheadings(each), short) for each in (source, target))
    view, _ = views(ours, theirs, own_names(source, target), vectors)
    findings = tuple(findings_between(view, target.role))
    links = tuple(
        Link((each.passage.index,), tuple(sorted(e.passage.index for e in cover.statements)))
        for each in ours
        if each.topic != Topic.BACKGROUND and (cover := view.cover(each)).support > _LINKED
    )
    words = sum(len(each.text.split()) for each in theirs if each.topic != Topic.BACKGROUND)
    return Comparison(findings, links, words)


def findings_between(view: View, role: Role) -> Iterator[Finding]:
    back, is_lay = view.other, role.is_lay
    ours = [each for each in view.statements if is_a_claim(each)]
    theirs = [each for each in back.statements if is_a_claim(each, or_a_repeat=True)]
    # Only an SmPC must state the shelf life, and a core data sheet need not.
    if not any(map(is_a_shelf_life, ours)) or (
        role != Role.SMPC and not any(map(is_a_shelf_life, theirs))
    ):
        ours, theirs = ([e for e in side if not is_a_shelf_life(e)] for side in (ours, theirs))
    absent = absences(view, ours, theirs, role)
    # What is only doubtfully absent may be there, and changed.
    doubtful = [
        each
        for side, own in ((view, ours), (back, theirs))
        for each in own
        if not is_lay
        and each in absent
        and absent[each].triage == Triage.UNCLEAR
        and (side.cover(each).is_claimed or side.cover(each).support > _LINKED)
    ]
    ours = [e for e in ours if e not in absent and (not is_lay or _is_kept(view, e, role))]
    theirs = [e for e in theirs if e not in absent and (not is_lay or _is_matched(back, e))]
    pairs = [(each, view.best(each)) for each in ours] + [(back.best(e), e) for e in theirs]
    pairs += [(each.source, each.target) for each in absent.values() if each.source and each.target]
    pairs += [(e, view.best(e)) if e in view.at else (back.best(e), e) for e in doubtful]
    # A prohibition that became a caution may fit its source only second best.
    pairs += [
        (each, other)
        for each in ours
        if each.wording.restricts and not is_lay and not view.best(each).wording.restricts
        for other in view.cover(each).statements
        if other.wording.restricts
    ]
    # Highlights are so brief that two statements may fit one about equally well.
    pairs += [
        (rival, each)
        for each in theirs
        if each.topic == Topic.HIGHLIGHTS
        for rival in back.cover(each).statements
        if back.fit(each, rival) > back.fit(each, back.best(each)) - 0.05
    ]
    found = list(_changes(view, list(dict.fromkeys(pairs)), is_lay))
    yield from found
    flagged = {side for each in found if not each.convention for side in (each.source, each.target)}
    yield from (absent[each] for each in absent if each not in flagged or each not in doubtful)
    # A doubt about one word must not hide the loss of another.
    flagged = {
        side
        for each in found
        if each.triage == Triage.LIKELY_ERROR
        or (each.was and each.now and each.type != FlagType.NUMBER)
        for side in (each.source, each.target)
    }
    for each in ours:
        if each not in flagged and (role != Role.CARTON or each.topic == Topic.STORAGE):
            lacks = list(omissions(view, each, is_forward=True, is_lay=is_lay))
            yield from lacks if lacks or is_lay else _dropped(view, each)
    if indications := [each for each in view.statements if each.topic == Topic.INDICATIONS]:
        yield from widened(indications, [each for each in theirs if each not in flagged])
    for each in theirs:
        if each not in flagged:
            yield from omissions(back, each, is_forward=False, is_lay=is_lay)
    if role != Role.CARTON:
        yield from reaction_findings(view, is_lay=is_lay)
    yield from strength_findings(view, role)
    if not is_lay:
        yield from other_headings(view, [each for each in ours if each not in flagged])


def _changes(
    view: View, pairs: Sequence[tuple[Statement, Statement]], is_lay: bool
) -> Iterator[Finding]:
    for source, target in pairs:
        is_elsewhere = source.topic in (Topic.COMPOSITION, Topic.BACKGROUND) and not is_a_claim(
            source
        )
        if (
            is_listing(source)
            or is_listing(target)
            or (is_elsewhere and view.other.fit(target, source) < 0.7)
        ):
            continue
        is_a_pack_size = target.document.role == Role.CARTON and target.text[0].isdigit()
        is_its_source = (
            not is_lay or view.other.best(target) is source or view.fit(source, target) > _CLOSE
        )
        is_afar = source.topic != target.topic and target.topic not in REPEATS and not is_lay
        is_retold = is_afar or (is_lay and is_long(source, target))
        overlap = _overlap(view, source, target) if is_retold else 1
        are_other_tables = is_lay and 0 < len(source.passage.cells) < len(target.passage.cells)
        if (
            is_its_source
            and not is_a_pack_size
            and (source.topic != Topic.COMPOSITION or is_a_claim(source))
        ):
            is_doubtful = overlap < _SAME_FIGURES and not (
                is_lay and _share_a_figure(source, target)
            )
            yield from _doubted(
                changed_numbers(view, source, target), is_doubtful or are_other_tables
            )
        found = list(replacement(view, source, target, is_lay=is_lay))
        if not is_room_temperature(source, target):
            found += polarity(view, source, target, is_lay=is_lay)
        if all(each.triage != Triage.LIKELY_ERROR for each in found):
            turn = list(_turned(view, source, target))
            found = turn + [each for each in found if all(each.why != e.why for e in turn)]
        # Lay words may be about something near to the source, and not about the same.
        is_loose = is_lay and max(view.fit(source, target), view.other.fit(target, source)) < _CLOSE
        if is_its_source or target in view.claims[source]:
            yield from _doubted(found, is_loose or overlap < _SAME_WORDS)


def _share_a_figure(source: Statement, target: Statement) -> bool:
    ours, theirs = ({term.key for term in each.wording.figures} for each in (source, target))
    return len(ours & theirs) >= len(theirs) / 2 > 0


def _doubted(findings: Iterable[Finding], is_doubtful: bool) -> Iterator[Finding]:
    for each in findings:
        is_an_error = each.triage == Triage.LIKELY_ERROR
        yield replace(each, triage=Triage.UNCLEAR) if is_doubtful and is_an_error else each


def _overlap(view: View, source: Statement, target: Statement) -> float:
    """The share of their terms that they have in common."""
    ours = view.share(view.terms(source), [target])
    return (ours + view.other.share(view.other.terms(target), [source])) / 2


def _turned(view: View, source: Statement, target: Statement) -> Iterator[Finding]:
    back = view.other
    if back.best(target) is source and target in view.cover(source).statements:
        sources = _spare(back, back.cover(target).statements, target)
        targets = _spare(view, view.cover(source).statements, source)
        yield from turned([source], [target], sources, targets)


def _spare(view: View, others: Iterable[Statement], statement: Statement) -> list[Statement]:
    """Those that are not the counterpart of some other statement of ours."""
    return [
        each
        for each in others
        if (own := view.other.best(each)) is statement or not view.are_mutual(own, each)
    ]


def _dropped(view: View, source: Statement) -> Iterator[Finding]:
    target, cover = view.best(source), view.cover(source)
    spare = [term for term in view.other.residue(target, [source]) if term.kind != "plain"]
    if view.are_mutual(source, target) and cover.share > 0.55 and len(spare) < 4:
        yield from dropped(
            [source], [target], _spare(view, view.other.beside(cover.statements), source)
        )


def _is_matched(view: View, statement: Statement) -> bool:
    cover = view.cover(statement)
    return cover.support > _LINKED or (cover.is_claimed and cover.support > 0.3)


def _is_kept(view: View, statement: Statement, role: Role) -> bool:
    """Whether a leaflet or a carton means to say it."""
    cover = view.cover(statement)
    is_required = statement.topic == Topic.STORAGE and is_a_storage_rule(statement)
    if role == Role.CARTON and is_of_a_preparation(statement):
        return cover.is_claimed and bool(view.best(statement).wording.figures)
    is_said = cover.is_claimed or (cover.share > 0.7 and role == Role.LEAFLET)
    return _is_matched(view, statement) and (is_required or is_said)
