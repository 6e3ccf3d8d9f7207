"""Compares a label with the document that it follows in its own words."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from labels.engine.coverage import View, views
from labels.engine.documents import Document, Kind, Role
from labels.engine.findings import Comparison, Finding, error_if, quoted
from labels.engine.language import Term
from labels.engine.measures import changed_numbers, lone_numbers, measures
from labels.engine.numbers import same_amount
from labels.engine.polarity import FOR_PATIENTS, polarity
from labels.engine.quantities import Weight
from labels.engine.reactions import is_listing, reaction_findings
from labels.engine.results import FlagType, Link, Triage
from labels.engine.rewording import (
    clauses,
    directed,
    items,
    replacement,
    span,
    unsaid_names,
    unsaid_pieces,
)
from labels.engine.statements import Statement, Topic, statements
from labels.engine.units import dimension
from labels.engine.vectors import Vectors
from labels.engine.wording import NAMED

_LISTED = (Topic.CONTRAINDICATIONS, Topic.INDICATIONS)
_NOT_FOLLOWED = (Topic.BACKGROUND, Topic.HIGHLIGHTS, Topic.ADVICE, Topic.COMPOSITION)
_TRIAL_FIGURES = "Trial figures that only one region prints"


def compare_following(source: Document, target: Document, vectors: Vectors) -> Comparison:
    ours, theirs = (_compared(each) for each in (source, target))
    if not ours or not theirs:
        return Comparison((), (), 0)
    view, _ = views(ours, theirs, _own_names(source, target), vectors)
    follower = _Follower(view, target.role)
    findings = tuple(map(_typed, follower.findings()))
    links = tuple(
        Link((each.passage.index,), tuple(sorted(e.passage.index for e in cover.statements)))
        for each in ours
        if each.topic != Topic.BACKGROUND and (cover := view.cover(each)).support > 0.5
    )
    words = sum(len(each.text.split()) for each in theirs if each.topic != Topic.BACKGROUND)
    return Comparison(findings, links, words)


def _compared(document: Document) -> list[Statement]:
    """All but the subheadings, which count as the context of what they head."""
    return [
        each
        for each in statements(document)
        if document.role == Role.CARTON or not _is_a_subheading(each)
    ]


def _is_a_subheading(statement: Statement) -> bool:
    read, passage = statement.wording, statement.passage
    if any(each.amount.unit for each in read.measures() if each.weight):
        return False
    if statement.topic in (*_LISTED, Topic.REACTIONS, Topic.STORAGE, Topic.BACKGROUND):
        return False
    if passage.kind == Kind.TABLE_ROW:
        return not passage.columns and len(statement.text.split()) <= 4 * len(passage.cells)
    is_a_run_in = statement.context.text == statement.text and not read.negations and not any(
        term.kind in ("precaution", "action", "route") for term in read.terms
    )
    is_a_line = passage.kind == Kind.LINE and len(statement.text.split()) <= 8
    return (is_a_line or is_a_run_in) and not read.obligations


def _own_names(*documents: Document) -> frozenset[str]:
    """The brand and the substance, either of which a label may use for the medicine."""
    opening: set[str] = set()
    common: set[str] = set()
    for document in documents:
        own = statements(document)
        first = [*own[:4], *[each for each in own if each.topic == Topic.COMPOSITION][:4]]
        opening |= {key for each in first for key in each.wording.keys if key[0] == "~"}
        places = {(key, each.section.place) for each in own for key in each.wording.keys}
        common |= {key for key, count in Counter(key for key, _ in places).items() if count > 2}
    return frozenset(opening & common)


def _typed(finding: Finding) -> Finding:
    sides = [each for each in (finding.source, finding.target) if each]
    is_storage = sides[0].topic == Topic.STORAGE or sides[-1].topic == Topic.STORAGE
    return replace(finding, type=FlagType.STORAGE) if is_storage else finding


class _Follower:
    def __init__(self, view: View, role: Role) -> None:
        self._view, self._back, self._role = view, view.other, role
        self._is_lay = role in (Role.LEAFLET, Role.CARTON)

    def findings(self) -> Iterator[Finding]:
        view, back = self._view, self._back
        ours = [each for each in view.statements if _is_a_claim(each)]
        theirs = [each for each in back.statements if _is_a_claim(each, repeats=True)]
        absent = {each: f for each in ours if (f := self._missing(each))}
        absent |= {each: f for each in theirs if (f := self._added(each))}
        if self._role == Role.LEAFLET:
            absent |= self._missing_blocks(ours)
        yield from absent.values()
        ours = [each for each in ours if each not in absent and self._is_matched(view, each)]
        theirs = [each for each in theirs if each not in absent and self._is_matched(back, each)]
        pairs = [(each, view.best(each)) for each in ours if self._is_kept(each)]
        pairs += [(back.best(each), each) for each in theirs]
        found: list[Finding] = []
        for source, target in dict.fromkeys(pairs):
            if not is_listing(source) and not is_listing(target) and source.topic != Topic.COMPOSITION:
                found += changed_numbers(view, source, target)
                found += replacement(view, source, target, is_lay=self._is_lay)
                found += polarity(view, source, target, is_lay=self._is_lay)
        yield from found
        flagged = {s for f in found if not f.convention for s in (f.source, f.target)}
        for each in filter(self._is_kept, ours):
            if each not in flagged and (not self._is_lay or each.topic in (*_LISTED, Topic.STORAGE)):
                yield from self._left_out(view, each)
        for each in theirs:
            if each not in flagged:
                yield from self._left_out(back, each)
        if self._role != Role.CARTON:
            yield from reaction_findings(view, is_lay=self._is_lay)
        yield from self._strengths()

    def _is_matched(self, view: View, statement: Statement) -> bool:
        cover = view.cover(statement)
        return cover.support > 0.5 or (cover.is_claimed and cover.support > 0.3) or not self._is_lay

    def _is_kept(self, statement: Statement) -> bool:
        """Whether the follower means to say it. A leaflet or a carton need not."""
        cover = self._view.cover(statement)
        if statement.topic == Topic.STORAGE and _is_a_storage_rule(statement):
            return True
        return not self._is_lay or cover.is_claimed or (cover.share > 0.7 and self._role == Role.LEAFLET)

    def _missing(self, statement: Statement) -> Finding | None:
        view, topic = self._view, statement.topic
        cover = view.cover(statement)
        triage = _absence(view, statement, is_lay=self._is_lay)
        if topic == Topic.STORAGE:
            if _is_a_shelf_life(statement) and self._role not in (Role.SMPC, Role.CCDS):
                return None
            if not _is_a_storage_rule(statement):
                triage = triage and (None if self._is_lay else Triage.UNCLEAR)
        elif self._role == Role.CARTON:
            return None
        elif self._is_lay and topic not in _LISTED:
            is_for_patients = statement.wording.keys & FOR_PATIENTS and _is_an_order(statement)
            if not is_for_patients or cover.is_claimed:
                return None
        if topic == Topic.CONTRAINDICATIONS and not triage:
            return self._unlisted(view, statement)
        why = "This has no counterpart here"
        near = self._place(self._back, statement, cover.statements[0])
        return triage and _as_trial(Finding(FlagType.MISSING, triage, why, statement, None, near=near))

    def _unlisted(self, view: View, statement: Statement) -> Finding | None:
        """A contraindication is not carried over by a mention under another heading."""
        cover = view.cover(statement)
        listed = [each for each in view.other.statements if each.topic == Topic.CONTRAINDICATIONS]
        if not view.terms(statement) or any(each in listed for each in cover.statements[:1]):
            return None
        if view.share(view.terms(statement), listed) > 0.8:
            return None
        other = cover.statements[0]
        is_barred = {term.key for term in other.wording.obligations} & {"forbidden", "barred"}
        triage = error_if(not is_barred or (view is self._view and not self._is_lay))
        near = listed[0] if listed else other
        if view is self._view:
            why = "This is not among the contraindications here"
            return Finding(FlagType.MISSING, triage, why, statement, None, near=near)
        why = "This is not among the contraindications there"
        return Finding(FlagType.ADDED, triage, why, None, statement, near=near)

    def _added(self, statement: Statement) -> Finding | None:
        back, topic = self._back, statement.topic
        triage = _absence(back, statement, is_lay=self._is_lay)
        if topic == Topic.CONTRAINDICATIONS and not triage:
            return self._unlisted(back, statement)
        if not triage:
            return None
        is_news = bool(unsaid_names(back, statement, self._view.statements)) or any(
            one[1].weight == Weight.FIRM
            and one[1].amount.unit not in ("", "piece")
            and not any(same_amount(one, each) for each in measures(self._view.statements))
            for one in measures([statement])
        )
        is_a_rule = topic in (Topic.STORAGE, Topic.UNKNOWN) and _is_a_storage_rule(statement)
        if topic not in _LISTED and not is_a_rule:
            if self._is_lay or topic in (*_NOT_FOLLOWED, Topic.STORAGE):
                if not is_news:
                    return None
                triage = error_if(topic in (Topic.WARNINGS, Topic.INTERACTIONS) and _is_an_order(statement))
            elif not is_news and not _is_an_order(statement):
                triage = Triage.UNCLEAR
        elif self._is_lay and topic == Topic.INDICATIONS and not is_news:
            return None
        elif self._is_lay and topic == Topic.INDICATIONS:
            triage = error_if(statement.passage.kind == Kind.LIST_ITEM)
        near = self._place(self._view, statement, back.best(statement))
        why = "This has no counterpart in the document that it follows"
        return _as_trial(Finding(FlagType.ADDED, triage, why, None, statement, near=near))

    def _place(self, view: View, statement: Statement, best: Statement) -> Statement:
        same = [each for each in view.statements if each.topic == statement.topic]
        return best if best in same or not same else same[0]

    def _missing_blocks(self, ours: Sequence[Statement]) -> dict[Statement, Finding]:
        """A leaflet may leave out a warning's details, but not the warning."""
        view = self._view
        blocks: defaultdict[int, list[Statement]] = defaultdict(list)
        for each in ours:
            if each.topic not in (*_LISTED, Topic.STORAGE, Topic.REACTIONS, Topic.OVERDOSE):
                blocks[each.block].append(each)
        advice = [e for e in self._back.statements if e.topic not in (Topic.REACTIONS, *_LISTED)]
        found = {}
        for block in blocks.values():
            covers = [view.cover(each) for each in block]
            if any(
                (c.is_claimed and c.support > 0.3) or (c.support > 0.55 and c.statements[0].topic != Topic.REACTIONS)
                for c in covers
            ):
                continue
            drugs = [t for each in block for t in view.terms(each) if t.kind == "substance" and t.key[0] == "~"]
            if block[0].topic == Topic.INTERACTIONS and view.share(drugs, self._back.statements) > 0.6:
                continue
            heading = [term for term in block[0].context.terms if term.kind in NAMED]
            if heading and view.share(heading, advice) > 0.75:
                continue
            for each in block:
                if _is_for_prescribers(each):
                    continue
                is_named = any(view.holding(t.key, advice) < 0.45 for t in view.terms(each) if t.kind != "plain")
                is_sure = each.topic != Topic.DOSING and is_named
                near = self._place(self._back, each, view.best(each))
                why = "The leaflet says nothing of this"
                found[each] = Finding(FlagType.MISSING, error_if(is_sure), why, each, None, near=near)
        return found

    def _left_out(self, view: View, statement: Statement) -> Iterator[Finding]:
        """A quantity, a name or a clause that the other document's rewording lacks."""
        is_forward, topic = view is self._view, statement.topic
        cover = view.cover(statement)
        if not (is_forward and self._is_lay and topic in _LISTED) and not _is_a_shelf_life(statement):
            for finding in lone_numbers(view, statement, is_forward=is_forward):
                yield _as_trial(finding)
                return
        nearby = view.other.beside(cover.statements)
        same = [each for each in view.other.statements if each.topic == topic]
        if topic in _LISTED:
            nearby = [each for each in nearby if each.topic == topic] or nearby
        kind = FlagType.MISSING if is_forward else FlagType.ADDED
        where = "here" if is_forward else "in the document that this follows"

        def finding(parts: Sequence, sure: bool) -> Finding:
            why = f"{quoted(statement, *parts)} is not {where}"
            return directed(is_forward, kind, sure, why, (statement, parts), cover.statements[0])

        if topic == Topic.STORAGE or (topic == Topic.UNKNOWN and _is_a_storage_rule(statement)):
            stored = [e for e in view.other.statements if e.topic in (Topic.STORAGE, Topic.UNKNOWN)] + nearby
            kept = [t for t in statement.wording.terms if t.kind == "precaution"]
            if lost := [t for t in kept if view.holding(t.key, stored) < 0.7 and t.key != "refrigerate"]:
                is_pure = view.other.cover(cover.statements[0]).share > 0.75 or not cover.is_claimed
                yield finding(lost, is_forward and is_pure)
            return
        is_exact = topic == Topic.CONTRAINDICATIONS or (topic in _LISTED and not self._is_lay)
        if not is_forward and (self._is_lay or topic in _NOT_FOLLOWED) and not is_exact:
            names = unsaid_names(view, statement, view.other.statements)
            names = [t for t in names if not _is_a_gloss(statement, t)]
            if names := [t for t in names if t.kind == "substance" or not self._is_lay]:
                yield finding(names, False)
            return
        block = [each for each in view.other.statements if each.block in {e.block for e in nearby}]
        names = unsaid_names(view, statement, nearby if topic in _LISTED else block)
        if self._is_lay and not is_forward:
            names = [t for t in names if t in unsaid_names(view, statement, view.other.statements) and t.kind != "organ"]
        limits = [
            term
            for term in statement.wording.terms
            if is_exact and term.kind in ("severity", "potency", "age") and view.holding(term.key, nearby + same * (term.kind == "age")) < 0.7
        ]
        pieces = unsaid_pieces(view, items(statement), nearby if topic in _LISTED else block)
        other = cover.statements[0]
        is_pure = view.other.cover(other).share > 0.8
        if self._is_lay:
            names = [t for t in names if t.kind != "code" and not _is_a_gloss(statement, t)]
        pieces = [e for e in pieces if not _is_a_gloss(statement, span(e)) or (is_forward and not self._is_lay and not statement.text[e.start : e.end].isupper())]
        if names:
            is_whole = any(piece.within(names) and len(piece.terms) < 6 for piece in pieces)
            nowhere = unsaid_names(view, statement, same + nearby)
            is_known = any(term.key[0] != "~" or term.kind == "substance" for term in names)
            if is_whole or (nowhere and (is_forward or not self._is_lay)):
                yield finding(names, is_whole and (is_pure or (is_known and not self._is_lay)))
        elif limits:
            yield finding(limits, not self._is_lay and topic == Topic.CONTRAINDICATIONS)
        elif pieces and is_pure and (is_forward or not self._is_lay):
            whole = unsaid_pieces(view, clauses(statement), block)
            if is_exact or whole or len(items(statement)) > 2:
                is_sure = is_exact and not self._is_lay and view.other.cover(other).share > 0.9
                yield finding([span(each) for each in pieces], is_sure)

    def _strengths(self) -> Iterator[Finding]:
        ours, theirs = (_strengths(view.statements) for view in (self._view, self._back))
        every = [measures(view.statements) for view in (self._view, self._back)]
        stated = [
            measures([e for e in view.statements if e.topic in (Topic.COMPOSITION, Topic.BACKGROUND)])
            for view in (self._view, self._back)
        ]
        lost = [one for one in ours if not _is_a_gloss(*one) and not any(same_amount(one, e) for e in every[1] if e[1].amount.unit)]
        for other in theirs:
            if not any(same_amount(other, each) for each in stated[0] if each[1].amount.unit) and ours:
                one = next((e for e in lost + ours if e[1].dimension == other[1].dimension), ours[0])
                best = self._back.best(other[0])
                one = next((e for e in ours if e[0] is best and e[1].dimension == other[1].dimension), one)
                why = f"{quoted(*one)} there, {quoted(*other)} here"
                yield Finding(FlagType.NUMBER, Triage.LIKELY_ERROR, why, one[0], other[0], (one[1],), (other[1],))
                lost = []
        if self._role == Role.CARTON:
            first = theirs[0] if theirs else None
            for other in theirs:
                is_alike = first and other[1].amount.unit == first[1].amount.unit
                if first and is_alike and not any(same_amount(first, e) for e in measures([other[0]])) and "~contain" in other[0].wording.keys and len(measures([other[0]])) == 1:
                    why = f"The carton is named {quoted(*first)}, and says {quoted(*other)} here"
                    yield Finding(FlagType.NUMBER, Triage.LIKELY_ERROR, why, self._back.best(other[0]), other[0], (), (other[1],))
                    yield Finding(FlagType.NUMBER, Triage.LIKELY_ERROR, why, self._back.best(first[0]), first[0], (), (first[1],))
            lost = [] if theirs else lost[:1]
        for one in lost:
            why = f"The strength {quoted(*one)} is not here"
            yield Finding(FlagType.MISSING, error_if(self._role != Role.LEAFLET or not theirs), why, one[0], None, (one[1],), near=self._view.best(one[0]))


def _strengths(side: Sequence[Statement]) -> list:
    kinds = {dimension(unit) for unit in ("mg", "mg/ml", "IU", "IU/ml", "mg/g", "mg/hour")}
    is_a_carton = all(each.topic == Topic.UNKNOWN for each in side)
    return [
        one
        for one in measures([each for each in side if each.topic == Topic.COMPOSITION or is_a_carton])
        if one[1].weight == Weight.FIRM and one[1].dimension in kinds
        and not (one[0].wording.keys | one[0].context.keys) & {"excipient", "lactose", "sodium"}
    ]


def _is_a_claim(statement: Statement, *, repeats: bool = False) -> bool:
    """Whether it says something that the other document must say too."""
    if statement.topic in (_NOT_FOLLOWED[::3] if repeats else _NOT_FOLLOWED) or is_listing(statement):
        return False
    passage, read = statement.passage, statement.wording
    has_figures = any(each.weight == Weight.FIRM for each in read.measures())
    is_a_lead_in = statement.text.endswith(":") or (passage.kind == Kind.LINE and read.obligations and statement.topic in _LISTED)
    if is_a_lead_in and not has_figures and not any(t.kind in NAMED for t in read.terms):
        return False
    is_slight = len(read.terms) < 2 and not any(t.kind != "word" for t in read.terms)
    has_units = any(each.amount.unit for each in read.measures() if each.weight)
    return has_units or bool(read.negations) or not is_slight or statement.topic in _LISTED


def _absence(view: View, statement: Statement, *, is_lay: bool) -> Triage | None:
    cover = view.cover(statement)
    if not view.terms(statement) and not statement.wording.figures:
        return None
    support = cover.support + (0.1 if is_lay else 0)
    if cover.is_claimed:
        return Triage.UNCLEAR if support < 0.36 else None
    if support < 0.5 or cover.share < 0.35:
        return error_if(statement.topic != Topic.UNKNOWN or _is_an_order(statement))
    names = [term for term in view.terms(statement) if term.kind in (*NAMED, "precaution")]
    if support < 0.7 and names and view.share(names, cover.statements) < 0.5:
        return Triage.LIKELY_ERROR
    return Triage.UNCLEAR if support < 0.6 else None


def _is_a_gloss(statement: Statement, term: Term) -> bool:
    before = statement.text[: term.start]
    return before.count("(") > before.count(")")


def _is_an_order(statement: Statement) -> bool:
    return any(term.key != "optional" for term in statement.wording.obligations)


def _is_a_shelf_life(statement: Statement) -> bool:
    read = statement.wording
    is_long = any(each.amount.unit in ("year", "month") for each in read.measures())
    is_in_use = "opening" in read.keys or re.search("reconstit|dilut|once|after", statement.text, re.I)
    return statement.topic == Topic.STORAGE and is_long and not is_in_use


def _is_a_storage_rule(statement: Statement) -> bool:
    read = statement.wording
    kinds = {dimension("degC"), dimension("day")}
    return any(term.kind == "precaution" for term in read.terms) or any(
        each.dimension in kinds and each.weight == Weight.FIRM for each in read.measures()
    )


def _is_for_prescribers(statement: Statement) -> bool:
    """A finding in animals or of no effect, or a dose that only a prescriber sets."""
    read = statement.wording
    if any(term.kind == "species" for term in read.terms) or "~anim" in read.keys:
        return True
    is_barred = any(t.key in ("forbidden", "barred", "discouraged") for t in read.obligations)
    is_negative = any(term.key != "possible" for term in read.negations) and not is_barred
    if statement.topic == Topic.DOSING and not is_barred:
        return is_negative or not statement.wording.keys & {*FOR_PATIENTS, "dose"} or bool(read.keys & {"kidney", "liver", "adjust", "elderly"})
    return is_negative or (not read.obligations and bool(read.keys & {"data", "study"}))


def _as_trial(finding: Finding) -> Finding:
    statement = finding.statement if finding.was or not finding.now else finding.target
    assert statement is not None
    read = statement.wording
    has_figures = any(e.amount.unit in ("", "percent") and e.weight for e in read.measures())
    is_of_a_trial = "study" in read.keys or statement.topic == Topic.REACTIONS
    if statement.topic == Topic.REACTIONS and not _is_an_order(statement):
        has_figures = has_figures or not any(term.kind == "condition" for term in read.terms)
    is_a_part = bool(finding.was or finding.now)
    if has_figures and is_of_a_trial and not _is_an_order(statement) and (is_a_part or statement.topic == Topic.REACTIONS):
        return replace(finding, triage=Triage.LIKELY_DELIBERATE, convention=_TRIAL_FIGURES)
    return finding
