"""Compares a translation with its original: every section, in order."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from operator import attrgetter

from labels.engine.claims import has_units
from labels.engine.contrasts import dropped, qualifiers, turned, widened
from labels.engine.denials import negation_findings, obligation_findings
from labels.engine.documents import Document, Kind, Role
from labels.engine.findings import Comparison, Finding, changed, error_if, quoted
from labels.engine.groups import Named, distance, facing_one, groups_by_section, item_count, length
from labels.engine.language import Term
from labels.engine.numbers import translated_numbers
from labels.engine.results import FlagType, Link, Triage
from labels.engine.sequence import Group
from labels.engine.statements import Statement, Topic, own_names, statements
from labels.engine.vectors import Vectors
from labels.engine.wording import NAMED, PLAIN, akin, are_cognates, sound

_LONGEST_RATIO = 1.6
_DOUBTFUL_FIT = 0.08
_SAME_PLACE = 0.2
_BRIEF = 120  # characters

_COUNTED = ("direction", "timing", "frequency", "severity")
_LISTS = (Topic.CONTRAINDICATIONS, Topic.REACTIONS)
_OF_MEDICINES = (Topic.CONTRAINDICATIONS, Topic.INTERACTIONS, Topic.OVERDOSE)
_SIDES = attrgetter("source"), attrgetter("target")


def compare_translation(source: Document, target: Document, vectors: Vectors) -> Comparison:
    names = own_names(source, target)
    findings: list[Finding] = []
    links = []
    for groups in groups_by_section(source, target, vectors):
        for at, group in enumerate(groups):
            around = groups[max(at - 1, 0) : at + 2]
            if group.source and group.target:
                findings += _differences(group, around, names)
                indexes = (tuple(e.passage.index for e in s) for s in (group.source, group.target))
                links.append(Link(*indexes))
            else:
                findings += _gap(group, groups[at::-1] + groups[at:])
    words = sum(len(each.text.split()) for each in statements(target))
    return Comparison(tuple(findings), tuple(links), words)


def _gap(group: Group, nearest_first: Sequence[Group]) -> Iterator[Finding]:
    (lone,) = group.source + group.target
    others = (each.target if group.source else each.source for each in nearest_first)
    near = next((each[-1] for each in others if each), None)
    if not re.search(r"[^\W\d_]{3}|\d", lone.text):
        return
    # A translator adds a country to an address, or an additive's code.
    is_slight = len(lone.text.split()) < 3 and not _names_something(lone) and not has_units(lone)
    is_formal = lone.document.role == Role.ANNEX or bool(re.fullmatch(r"\(E ?\d+\)\.?", lone.text))
    if is_slight and is_formal and group.target:
        return
    is_sure = lone.passage.kind != Kind.LINE or _names_something(lone) or len(lone.text.split()) > 5
    is_sure = is_sure and lone.is_weighty and not re.match(r"\S+ ?= |.*https?://", lone.text)
    if group.source:
        why = "The translation has no counterpart of this"
        yield Finding(FlagType.MISSING, error_if(is_sure), why, lone, None, near=near)
    else:
        why = "The original has no counterpart of this"
        yield Finding(FlagType.ADDED, error_if(is_sure), why, None, lone, near=near)


def _names_something(statement: Statement) -> bool:
    return any(term.kind in NAMED for term in statement.wording.terms)


def _differences(group: Group, around: Sequence[Group], names: frozenset[str]) -> Iterator[Finding]:
    source, target = group.source, group.target
    if _is_standard(group):
        return
    beside = [each for each in around if each is not group]
    sources, targets = ([s for each in beside for s in side(each)] for side in _SIDES)
    found = list(translated_numbers(source, target, sources, targets))
    if target[0].wording.language.is_known:
        found += _columns(source[0], target[0])
        found += negation_findings(group) or obligation_findings(group)
        found += _terms(group, around, names)
        found = found or [*turned(source, target, (), ()), *widened([*source, *sources], target)]
        if (
            not found
            and source[0].topic != Topic.BACKGROUND
            and length(source) > 0.9 * length(target)
        ):
            found += dropped(source, target, ())
    yield from found or _bulk(group)


def _is_standard(group: Group) -> bool:
    ours, theirs = (" ".join(e.text for e in side(group)).rstrip(".: ") for side in _SIDES)
    return any(
        re.fullmatch(original, ours, re.I) and re.fullmatch(translated, theirs, re.I)
        for original, translated in group.target[0].wording.language.standard.items()
    )


def _columns(source: Statement, target: Statement) -> list[Finding]:
    """In a table of frequencies, the column that a reaction stands in is what it says."""
    ours, theirs = (
        [any(map(str.isalnum, cell)) for cell in e.passage.cells] for e in (source, target)
    )
    has_frequencies = source.topic == Topic.REACTIONS and len(ours) == len(theirs) > 3
    if has_frequencies and ours[1:] != theirs[1:]:
        why = "The entries of this row stand in other columns"
        return [Finding(FlagType.MEANING, Triage.LIKELY_ERROR, why, source, target)]
    return []


def _terms(group: Group, around: Sequence[Group], names: frozenset[str]) -> Iterator[Finding]:
    lost = _surplus(group.source, group.target, names)
    gained = _surplus(group.target, group.source, names)
    if swaps := [(one, other) for one in lost for other in gained if _replaces(one, other, group)]:
        one, other = min(swaps, key=lambda swap: distance(swap[0], swap[1], group))
        is_alike = one[1].kind == other[1].kind and not (
            one[1].kind == "condition" and one[0].document.role.is_lay
        )
        # Two languages' entries may each know another part of one word.
        is_guessed = "~" in one[1].key + other[1].key and (
            one[1].kind != "substance" or one[1].key[:5] == other[1].key[:5]
        )
        is_brief = one[1].kind == other[1].kind and len(one[0].text) < 70
        is_plain = (is_alike or is_brief) and not is_guessed
        yield changed(FlagType.MEANING, *one, *other, sure=is_plain and one[0].is_weighty)
        return
    sources, targets = ([s for each in around for s in side(each)] for side in _SIDES)
    if lack := _lacking(lost, group.source, group.target, targets, group.fit):
        statement, term, is_sure = lack
        why = f"{quoted(statement, term)} is not in the translation"
        target = facing_one(statement, group.target)
        yield Finding(FlagType.MISSING, error_if(is_sure), why, statement, target, (term,))
    elif lack := _lacking(gained, group.target, group.source, sources, group.fit):
        statement, term, is_sure = lack
        why = f"{quoted(statement, term)} is not in the original"
        source = facing_one(statement, group.source)
        yield Finding(FlagType.ADDED, error_if(is_sure), why, source, statement, (), (term,))


def _lacking(
    surplus: Sequence[Named],
    own: Sequence[Statement],
    facing: Sequence[Statement],
    around: Sequence[Statement],
    fit: float,
) -> tuple[Statement, Term, bool] | None:
    """A name that one side lacks, and whether surely so. The lack of an entry is not enough."""
    has_fewer_items = item_count(own) > item_count(facing)
    is_shorter = length(own) > 1.25 * length(facing) + 10
    for statement, term in surplus:
        is_a_rule = term.kind == "precaution" and statement.topic == Topic.STORAGE
        if term.kind not in NAMED and not (
            term.kind == "precaution" and (is_a_rule or has_fewer_items)
        ):
            continue
        if _is_said(statement, term, facing if has_fewer_items else around) or _is_partly_said(
            statement, term, facing
        ):
            continue
        is_known = term.key[0] != "~" or term.kind == "substance"
        is_dropped = has_fewer_items and _is_an_item(statement, term)
        is_the_whole = statement.topic in _LISTS and len(statement.text.split()) < 4 and is_known
        is_a_substance = term.kind == "substance" and statement.topic in _OF_MEDICINES
        is_a_substance &= not any(term.start == each.start for each in statement.wording.contrasts)
        is_a_substance &= length(own) < _BRIEF and statement.wording.language.code == "en"
        if not (statement.is_weighty or is_dropped):
            continue
        if is_dropped or is_shorter or is_a_rule or is_the_whole or is_a_substance:
            is_sure = (
                (is_dropped and is_known)
                or is_a_rule
                or (is_shorter and has_fewer_items and term.kind == "precaution")
            )
            is_sure = is_sure and length(own) > length(facing) + 3
            return (
                statement,
                term,
                statement.is_weighty and (is_sure or (is_the_whole and fit < 0.4)),
            )
    return None


def _replaces(one: Named, other: Named, group: Group) -> bool:
    (source, was), (target, now) = one, other
    if was.kind != now.kind and not ({was.kind, now.kind} <= NAMED and _is_an_item(*one)):
        return False
    if (
        was.kind in NAMED
        and _is_partly_said(*one, group.target)
        and _is_partly_said(*other, group.source)
    ):
        return False
    if was.kind != now.kind and (
        distance(one, other, group) > _SAME_PLACE
        or _is_partly_said(*one, group.target)
        or _is_partly_said(*other, group.source)
    ):
        return False
    is_long = min(len(source.text), len(target.text)) > 130
    is_turned = (
        len(source.wording.negations) != len(target.wording.negations) and was.kind == "action"
    )
    return not is_turned and distance(one, other, group) < (0.3 if is_long else 1)


def _surplus(
    side: Sequence[Statement], other: Sequence[Statement], names: frozenset[str]
) -> list[Named]:
    """The terms that this side has, or has more often."""
    spare = Counter(term.key for each in side for term in each.wording.terms)
    spare -= Counter(term.key for _, term in qualifiers(other))
    return [
        (statement, term)
        for statement in side
        for term in statement.wording.terms
        if term.key in spare
        and term.kind not in PLAIN
        and term.key not in names
        # Only English has entries for these lay phrases.
        and not (term.key[0] == "~" and " " in statement.wording.said(term))
        and (term.kind in _COUNTED or not _is_said(statement, term, other))
    ]


def _is_said(statement: Statement, term: Term, others: Sequence[Statement]) -> bool:
    if any(akin(term.key) & each.wording.keys for each in others):
        return True
    word = sound(statement.wording.said(term))
    if term.kind == "code":
        return any(word in each.wording.sounds for each in others)
    return term.kind in NAMED and any(
        are_cognates(word, theirs) for each in others for theirs in each.wording.sounds
    )


def _is_partly_said(statement: Statement, term: Term, others: Sequence[Statement]) -> bool:
    """One word may be several terms, of which the other language's entries know fewer."""
    return any(
        each.start < term.end and term.start < each.end and each.kind in NAMED
        for each in statement.wording.terms
        if any(each.key in other.wording.keys for other in others)
    )


def _is_an_item(statement: Statement, term: Term) -> bool:
    """Whether it stands in a list, with at most a few words of its own."""
    joints = "|".join(map(re.escape, statement.wording.language.conjunctions))
    parts = rf"[,;:|().]| (?:{joints}) "
    before = re.split(parts, statement.text[: term.start])[-1]
    after = re.split(parts, statement.text[term.end :])[0]
    return len(before.split()) + len(after.split()) <= 2


def _shares_no_name(group: Group) -> bool:
    names = [(e, term) for e in group.source for term in e.wording.terms if term.kind in NAMED]
    is_read = group.target[0].wording.language.is_known
    places = {term.start for _, term in names}
    return is_read and len(places) > 1 and not any(_is_said(*e, group.target) for e in names)


def _has_fewer_entries(group: Group) -> bool:
    """In a bare list of reactions or contraindications, whose words need not be known."""
    count = item_count(group.source)
    is_bare = sum(len(each.text.split()) for each in group.source) < 3 * (count + 1)
    is_shorter = length(group.source) > length(group.target) + 5
    is_a_list = group.source[0].topic in _LISTS and count > 1 and is_bare
    return is_a_list and is_shorter and count > item_count(group.target)


def _bulk(group: Group) -> Iterator[Finding]:
    """What no rule names may still show in the length, or in the model's opinion."""
    ours, theirs = length(group.source) + 25, length(group.target) + 25
    source, target = group.source[-1], group.target[-1]
    if ours > _LONGEST_RATIO * theirs:
        why = "The translation is much shorter, so part of this may be left out"
        yield Finding(FlagType.MISSING, Triage.UNCLEAR, why, source, target)
    elif theirs > _LONGEST_RATIO * ours and source.is_weighty:
        why = "The translation is much longer, so it may say more"
        yield Finding(FlagType.ADDED, Triage.UNCLEAR, why, source, target)
    elif _has_fewer_entries(group):
        why = "The translation lists fewer entries"
        yield Finding(FlagType.MISSING, Triage.UNCLEAR, why, source, target)
    elif ours > 50 and (group.fit < _DOUBTFUL_FIT or _shares_no_name(group)):
        why = "These stand in the same place, and may not say the same"
        yield Finding(FlagType.MEANING, Triage.UNCLEAR, why, source, target)
