"""Finds the line of the deviation log that explains this very difference."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date

from labels.engine.approvals import objection
from labels.engine.coverage import rarities
from labels.engine.documents import Deviation, Document
from labels.engine.findings import Finding, Part
from labels.engine.language import Term, language
from labels.engine.quantities import Quantity, Weight
from labels.engine.results import FlagType, Triage
from labels.engine.statements import Statement, Topic, section_topics, statements
from labels.engine.units import are_comparable, are_equal, in_root_units
from labels.engine.wording import NAMED, PLAIN, Wording, are_cognates, sound, wording

_SURELY_LEFT_OUT = re.compile(
    r"\b(?:omit|omission|delet|removed|dropped|struck|left out"
    r"|not (?:be )?(?:carried|listed|included))",
    re.I,
)
_LEFT_OUT = re.compile(
    r"\b(?:omi[ts]|delet|remov|drop|struck|strik|absent|left out|leaves? out|lack|waive|withdr"
    r"|downgrad|demot|(?:handled|treated|carried) as|instead|rather than|threshold|cut-?off"
    r"|unnecessary|redundant|lifted|rescind|retir|disallow|excis|missing"
    r"|silent|exclu|cut\b|taken out|without|declin|reject|refus|(?:not|no|never)\b)",
    re.I,
)
_ADDED = re.compile(
    r"\b(?:add(?:ed|s|ition\w*)?\b|only\b|extra\b|insert|includ|introduc|new\b|request|requir"
    r"|impos|mandat|asked|demand|insist|signal|class (?:label|warning|effect)|supplement"
    r"|appears?|lists?\b|listed|carries|not (?:\w+ ){1,3}(?:the )?(?:core|ccds)|specific|local)",
    re.I,
)
_SURELY_ADDED = re.compile(r"\b(?:add(?:ed|s|ition\w*)?|extra|insert\w*|new)\b", re.I)
_CHANGED = re.compile(
    r"word|phras|weak|soften|strength|frequen|extend|shorten|longer|shorter|rais|lower|increas"
    r"|reduc|tighten|\border|moved? (?:up|down)|renam|instead",
    re.I,
)
_WEAKER = re.compile(
    r"caution|weak|soften|downgrad|relax|recommend|warning|rather than|instead|allow|permit"
    r"|\bmay\b|advi[sc]|strict|strength|upgrad|contraindic",
    re.I,
)
_WAYS = {"up": "extend|longer|widen|doubl", "down": "tighten|shorte|capped|halv|faster|sooner"}
_NUMBERED = re.compile(r"(?:study|trial|protocol|version|variation|section|type|phase) $", re.I)
# How near a line must come, on this passage, to the passage that it fits best.
_BEST, _DOUBTFUL, _NEAR = 0.8, 0.65, 0.45


def by_deviation(
    findings: Sequence[Finding],
    source: Document,
    target: Document,
    log: Sequence[Deviation],
    today: date,
) -> Iterator[Finding]:
    lines = [_Line(each, source, target, findings) for each in log if _is_about(each, target)]
    for finding in findings:
        if finding.triage == Triage.LIKELY_DELIBERATE:
            yield finding
            continue
        fit, line = max(
            ((each.fit(finding), each) for each in lines),
            key=lambda each: each[0],
            default=(0, None),
        )
        if not line or not fit:
            yield finding
            continue
        against, is_certain = objection(line.deviation.approved, today)
        if against:
            why = f"{finding.why}. {line.deviation.id} {against}"
            yield replace(finding, triage=finding.triage if is_certain else Triage.UNCLEAR, why=why)
        elif fit < 1:
            why = f"{finding.why}. {line.deviation.id} may be about this"
            yield replace(finding, triage=Triage.UNCLEAR, why=why)
        else:
            yield replace(finding, triage=Triage.LIKELY_DELIBERATE, deviation=line.deviation.id)


def _is_about(deviation: Deviation, document: Document) -> bool:
    names = {document.stem, f"{document.role}-{document.language}"}
    if document.language == "en":
        names.add(document.role)
    named = (
        re.sub(r"\.\w{3,4}$", "", each.strip()) for each in re.split("[,;]", deviation.document)
    )
    return bool(set(map(_bare, named)) & set(map(_bare, names)))


def _bare(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


class _Line:
    def __init__(
        self, deviation: Deviation, source: Document, target: Document, findings: Sequence[Finding]
    ) -> None:
        self.deviation = deviation
        self._read = wording(deviation.description, language("en"))
        self._figures = [
            each
            for each in self._read.measures()
            if each.weight and not _is_a_date(each)
            if not _NUMBERED.search(self._read.text, 0, each.start)
        ]
        self._initials = [
            re.compile(r"\b" + r"\w+[ -]".join(each) + r"\w+", re.I)
            for each in re.findall(r"\b([A-Z]{3,5})s?\b", deviation.description)
        ]
        self._numbers = re.findall(r"\d+(?:\.\d+)*", deviation.section)
        self._topics = {
            topic
            for section, topic in zip(target.sections, section_topics(target), strict=True)
            if any(_is_within(section.number, each) for each in self._numbers)
            or (deviation.section and deviation.section.lower() in section.heading.lower())
        }
        every = [*statements(source), *statements(target)]
        self._rarity = rarities(every)
        self._absent = {
            f.statement for f in findings if not ((f.source and f.target) or f.was or f.now)
        }

        rivals = [each for each in every if each.topic in self._topics] or every
        self._best = max((self._relevance([each]) for each in rivals), default=0)

    def fit(self, finding: Finding) -> float:
        """1 or more if it explains the finding, less if it may, and 0 if it does not."""
        sides = [each for each in (finding.source, finding.target) if each]
        is_whole = not (finding.was or finding.now) and len(sides) == 1
        relevance = self._relevance(sides)
        if is_whole:
            # A warning that goes as a whole is logged by any of its sentences.
            block = [
                e
                for e in self._absent
                if e.block == sides[0].block and e.section is sides[0].section
            ]
            own = [e for e in block if e.passage.paragraph == sides[0].passage.paragraph]
            # Its other paragraphs may be about something else.
            relevance = max(
                self._relevance(own), min(self._relevance(block), _DOUBTFUL * self._best)
            )
            if any(
                t.kind in NAMED and not self._says(t.key) for t in sides[0].wording.terms
            ) and not self._relevance([replace(e, context=e.lead_in) for e in own]):
                relevance = min(relevance, _DOUBTFUL * self._best)
        nearness = relevance / self._best if self._best else 0
        if finding.type == FlagType.HEADING:
            return float("~head" in self._read.keys and self._is_in_section(finding))
        was, now = finding.was[:1], finding.now[:1]
        if was and now and isinstance(was[0], Quantity) and isinstance(now[0], Quantity):
            sureness = self._of_value(finding, was[0], now[0], nearness)
        elif finding.type == FlagType.MEANING or (finding.was and finding.now):
            sureness = self._of_meaning(finding, nearness)
        else:
            sureness = self._of_presence(finding, nearness)
        if sureness and not self._is_in_section(finding):
            return 0.5 if sureness >= 1 and nearness >= 1 else 0
        return sureness + nearness / 100 if sureness else 0

    def _relevance(self, side: Sequence[Statement]) -> float:
        terms = {
            term.key: term
            for each in side
            for read in (each.wording, each.context)
            for term in read.terms
            if self._says(term.key) or self._abbreviates(read, term)
        }
        return sum(
            self._rarity.get(key, 0)
            * (2 if term.kind in NAMED else 0.5 if term.kind == "plain" else 1)
            for key, term in sorted(terms.items())
        )

    def _abbreviates(self, read: Wording, term: Term) -> bool:
        """Whether the line has the initials of words that this term is among."""
        return any(
            match.start() <= term.start < match.end()
            for initials in self._initials
            for match in initials.finditer(read.text)
        )

    def _says(self, key: str) -> bool:
        if key in self._read.keys or any(key == term.key for term in self._read.contrasts):
            return True
        return key[0] == "~" and any(
            are_cognates(sound(key[1:]), each) for each in self._read.sounds
        )

    def _is_in_section(self, finding: Finding) -> bool:
        place = finding.target or finding.near
        if not self.deviation.section.strip() or not place or not (self._topics or self._numbers):
            return True
        mentioned = re.findall(r"\b\d+\.\d+\b", self.deviation.description)
        topics = {each.topic for each in (place, finding.source) if each}
        return (
            any(_is_within(place.section.number, each) for each in self._numbers + mentioned)
            or place.topic in (Topic.HIGHLIGHTS, Topic.ADVICE)
            or bool(topics & self._topics)
            or (not self._topics and not finding.target)
        )

    def _of_value(self, finding: Finding, was: Quantity, now: Quantity, nearness: float) -> float:
        keys = finding.statement.wording.keys
        sides = [each for each in (finding.source, finding.target) if each]

        def gives(quantity: Quantity) -> bool:
            return any(_are_equal(each, quantity, keys) for each in self._figures)

        if was.amount == now.amount:
            ways = {each.direction for each in self._figures if each.amount == now.amount}
            return float(now.direction in ways and nearness >= _NEAR)
        if gives(now):
            names = {term.key for term in self._read.terms if term.kind in NAMED}
            ours = {key for each in sides for key in each.wording.keys | each.context.keys}
            is_of_another = bool(names and not names & ours) and not gives(was)
            is_for_others = any(
                (said := {term.key for term in self._read.terms if term.kind == kind})
                and not said & ours
                and any(t.kind == kind for e in sides for t in (*e.wording.terms, *e.context.terms))
                for kind in ("age", "severity", "route")
            )
            return float(not is_for_others and (nearness >= _BEST or not is_of_another))
        if nearness < _BEST or _SURELY_LEFT_OUT.search(self._read.text):
            return 0
        kept = [quantity for each in sides for quantity in each.wording.measures()]
        stated = [e for e in self._figures if not any(_are_equal(e, q, keys) for q in kept)]
        step = abs(now.amount.value - was.amount.value)
        if any(
            math.isclose(e.amount.value, step) and e.amount.unit != now.amount.unit for e in stated
        ):
            return 1  # "ten points lower"
        others = [q for q in kept if q not in (was, now) and _is_a_rival(q, now, finding)]
        if any(gives(each) for each in others if each.weight == Weight.FIRM) or any(
            (not each.amount.unit and each.weight == Weight.FIRM)
            or are_comparable(each.amount.unit, now.amount.unit)
            for each in stated
        ):
            return 0
        # It gives no value, so it must at least say which way the value went.
        said = {
            way
            for way, words in _WAYS.items()
            if way in self._read.keys or re.search(words, self._read.text, re.I)
        }
        way = "up" if in_root_units(now.amount) > in_root_units(was.amount) else "down"
        return 1 if way in said else 0 if said else 0.5

    def _of_meaning(self, finding: Finding, nearness: float) -> float:
        was, now = (_terms(finding, side) for side in (True, False))
        if any(term.kind == "frequency" for term in now):
            bands = {term.key for term in self._read.terms if term.kind == "frequency"}
            names = [term for term in was + now if term.kind != "frequency"]
            if not self._names_it(names) or _SURELY_LEFT_OUT.search(self._read.text):
                return 0
            return float(
                bool(bands & {term.key for term in now}) or not bands - {t.key for t in was}
            )
        if nearness < _NEAR:
            return 0
        if all(term.kind in ("negation", "obligation") for term in was + now):
            return float(
                nearness >= _BEST
                and bool(_WEAKER.search(self._read.text))
                and not any(
                    each.amount.unit for each in self._figures if not self._is_in(finding, each)
                )
            )
        return float(
            self._names_it(now)
            and (
                finding.type != FlagType.MEANING
                or not was
                or was[0].kind != "word"
                or self._names_it(was)
                or nearness >= _BEST
            )
        )

    def _of_presence(self, finding: Finding, nearness: float) -> float:
        is_left_out = bool(finding.was) or not finding.target
        text = self._read.text
        # A line on this very passage need not say "omitted", unless it tells of another change.
        is_said = (_LEFT_OUT if is_left_out else _ADDED).search(text)
        if not is_said and (_CHANGED.search(text) or (is_left_out and _SURELY_ADDED.search(text))):
            return 0
        if is_left_out and self._sets_a_value(finding) and not _SURELY_LEFT_OUT.search(text):
            return 0
        if (
            not is_left_out
            and _SURELY_LEFT_OUT.search(text)
            and not re.search("core|ccds|only", text, re.I)
        ):
            return 0
        parts: Sequence[Part] = finding.was or finding.now
        if parts and isinstance(parts[0], Quantity):
            is_named = any(_are_equal(each, parts[0], ()) for each in self._figures)
            return float(nearness >= (_NEAR if is_named else _BEST))
        if parts:
            return float(self._names_it(_terms(finding, is_left_out)))
        names = [t for t in finding.statement.wording.terms if t.kind in NAMED]
        if not is_left_out and names and all(self._says(term.key) for term in names):
            return 1
        return 1 if nearness >= _BEST else 0.5 if nearness >= _DOUBTFUL - 0.01 else 0

    def _is_in(self, finding: Finding, quantity: Quantity) -> bool:
        sides = (each for each in (finding.source, finding.target) if each)
        return any(_are_equal(quantity, q, ()) for each in sides for q in each.wording.measures())

    def _sets_a_value(self, finding: Finding) -> bool:
        """Whether it gives this passage a value that the passage did not have."""
        had = [
            q for each in (finding.source, finding.target) if each for q in each.wording.measures()
        ]
        return any(
            each.amount.unit
            and any(are_comparable(each.amount.unit, q.amount.unit) for q in had)
            and not any(_are_equal(each, q, ()) for q in had)
            for each in self._figures
        )

    def _names_it(self, terms: Sequence[Term]) -> bool:
        named = [term for term in terms if term.kind not in PLAIN] or terms
        return sum(self._says(term.key) for term in named) > len(named) / 2


def _terms(finding: Finding, is_source: bool) -> list[Term]:
    statement, parts = (finding.source, finding.was) if is_source else (finding.target, finding.now)
    found: list[Term] = []
    for part in parts:
        if isinstance(part, Term) and part.key:
            found.append(part)
        elif statement:
            found += [
                t
                for t in statement.wording.terms
                if part.start <= t.start < part.end and t.kind != "frequency"
            ]
    return found


def _are_equal(one: Quantity, other: Quantity, keys: Sequence[str] | frozenset[str]) -> bool:
    return any(are_equal(a, b, keys) for a in one.amounts for b in other.amounts)


def _is_a_rival(quantity: Quantity, now: Quantity, finding: Finding) -> bool:
    """Whether a line that gives it is about it: it is of the same kind, or has changed too."""
    before = finding.source.wording.measures() if finding.source else ()
    is_new = not any(_are_equal(quantity, each, ()) for each in before)
    return is_new or quantity.dimension == now.dimension


def _is_a_date(quantity: Quantity) -> bool:
    return not quantity.amount.unit and 1990 <= quantity.amount.value <= 2100


def _is_within(number: str, outer: str) -> bool:
    return bool(number) and f"{number}.".startswith(f"{outer}.")
