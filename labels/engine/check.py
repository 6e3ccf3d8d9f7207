"""Checks a set of labels."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TypeVar

from labels.engine.attachments import misplaced
from labels.engine.deviations import by_deviation
from labels.engine.documents import Document
from labels.engine.findings import Comparison, Finding
from labels.engine.flags import flags_of, once
from labels.engine.following import compare_following
from labels.engine.gaps import gaps
from labels.engine.headings import heading_findings
from labels.engine.inputs import CheckInput, Opinion, Progress
from labels.engine.pairs import Pair, pairs
from labels.engine.results import Compared, Decision, Flag, FlagType, NotCompared, Result, Triage
from labels.engine.statements import Statement, Topic
from labels.engine.subjects import other_medicine
from labels.engine.translation import compare_translation
from labels.engine.triage import by_convention, shipped_conventions
from labels.engine.vectors import Vectors
from labels.engine.wording import NAMED

_Keyed = TypeVar("_Keyed", Flag, NotCompared)
_SAME_PASSAGE = 0.45


def check(given: CheckInput, vectors: Vectors, progress: Progress | None = None) -> Result:
    documents = [each for each in given.label_set.documents if any(each.passages())]
    paired = list(pairs(documents))
    findings: list[list[Finding]] = []
    compared = []
    for done, pair in enumerate(paired):
        source, target = pair.source, pair.target
        if progress:
            progress(done, len(paired), f"{target.name} against {source.name}")
        comparison = compare(pair, vectors)
        findings.append(explained(comparison.findings, pair, given))
        names = source.stem, target.stem, source.name, target.name
        compared.append(Compared(*names, comparison.words, comparison.links))
    flags: list[Flag] = []
    for pair, own in zip(paired, findings, strict=True):
        above = [
            f
            for p, each in zip(paired, findings, strict=True)
            if p.target is pair.source
            for f in each
        ]
        flags += flags_of(list(_after(own, above, pair.source, vectors)), pair)
    if progress:
        progress(len(paired), len(paired), "Done")
    return Result(
        given.label_set.name,
        tuple(_judged(each, given.opinions) for each in _decided(once(flags), given.decisions)),
        tuple(compared),
        tuple(_decided(gaps(given.label_set, paired), given.decisions)),
    )


def compare(pair: Pair, vectors: Vectors) -> Comparison:
    source, target = pair.source, pair.target
    comparing = compare_translation if pair.is_translation else compare_following
    comparison = comparing(source, target, vectors)
    headings = heading_findings(target, source if pair.is_translation else None)
    own = *comparison.findings, *misplaced(pair, comparison.links)
    found = *map(_typed, own), *headings, *other_medicine(source, target)
    return replace(comparison, findings=found)


def _typed(finding: Finding) -> Finding:
    is_storage = any(e and e.topic == Topic.STORAGE for e in (finding.source, finding.target))
    return replace(finding, type=FlagType.STORAGE) if is_storage else finding


def explained(findings: Sequence[Finding], pair: Pair, given: CheckInput) -> list[Finding]:
    # A translation has no standard statements of its own.
    known = (*given.conventions, *(() if pair.is_translation else shipped_conventions()))
    findings = [by_convention(each, pair.target.role, known) for each in findings]
    log = given.label_set.deviations
    return list(by_deviation(findings, pair.source, pair.target, log, given.today))


def _after(
    findings: Sequence[Finding], above: Sequence[Finding], source: Document, vectors: Vectors
) -> Iterator[Finding]:
    """When an SmPC loses a passage, the fault is not in each follower that still has it."""
    losses = [
        each
        for each in above
        if each.source and not each.convention and (each.was or not each.target)
        if each.type != FlagType.HEADING
    ]
    blocks = {
        each.target.block
        for each in findings
        if each.target and each.type != FlagType.HEADING
        if any(_is_inherited(each, each.target, e, vectors) for e in losses)
    }
    for each in findings:
        is_inherited = (
            each.target
            and each.target.block in blocks
            and (not each.was or any(_is_inherited(each, each.target, e, vectors) for e in losses))
        )
        if is_inherited and each.triage == Triage.LIKELY_ERROR:
            why = f"{each.why}. It may be what {source.name} has lost"
            yield replace(each, triage=Triage.UNCLEAR, why=why)
        else:
            yield each


def _is_inherited(finding: Finding, own: Statement, loss: Finding, vectors: Vectors) -> bool:
    """Whether the follower's statement is the lost one, more than it is its supposed source."""
    lost, keys = loss.statement, own.wording.keys
    to_lost, to_source = vectors.similarity([own.gist], [lost.gist, finding.statement.gist])[0]
    if finding.was:
        return not loss.target and to_lost > max(to_source, _SAME_PASSAGE)
    names = {
        term.key
        for term in lost.wording.terms
        if term.kind in NAMED and any(part.start <= term.start < part.end for part in loss.was)
    }
    if loss.now:
        return bool(names & keys)
    shared = keys & (lost.wording.keys | lost.context.keys)
    return to_lost > _SAME_PASSAGE or len(shared) > len(keys) / 2 or bool(names & keys)


def _decided(keyed: Iterable[_Keyed], decisions: Sequence[Decision]) -> Iterator[_Keyed]:
    """The same words may differ in the same way twice, and each is decided by itself."""
    by_key = {decision.key: decision for decision in decisions}
    seen: Counter[str] = Counter()
    for each in keyed:
        seen[each.key] += 1
        key = each.key if seen[each.key] == 1 else f"{each.key}-{seen[each.key]}"
        yield replace(each, key=key, decision=by_key.get(key))


def _judged(flag: Flag, opinions: Sequence[Opinion]) -> Flag:
    """A hosted model can call an unclear flag an error. It cannot clear one."""
    opinion = next((each for each in opinions if each.key == flag.key), None)
    if opinion is None or flag.triage != Triage.UNCLEAR:
        return flag
    view = "a difference" if opinion.differs else "no difference"
    why = f"{flag.why}. The hosted model sees {view}: {opinion.why}"
    return replace(flag, triage=Triage.LIKELY_ERROR if opinion.differs else flag.triage, why=why)
