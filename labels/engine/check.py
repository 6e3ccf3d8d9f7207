"""Checks a set of labels."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TypeVar

from labels.engine.deviations import by_deviation
from labels.engine.documents import Document
from labels.engine.findings import Comparison, Finding
from labels.engine.flags import flags_of
from labels.engine.following import compare_following
from labels.engine.gaps import gaps
from labels.engine.headings import heading_findings
from labels.engine.inputs import CheckInput, Opinion, Progress
from labels.engine.pairs import Pair, pairs
from labels.engine.results import Compared, Decision, Flag, FlagType, NotCompared, Result, Triage
from labels.engine.statements import Topic
from labels.engine.translation import compare_translation
from labels.engine.triage import by_convention, shipped_conventions
from labels.engine.vectors import Vectors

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
        tuple(_judged(each, given.opinions) for each in _decided(flags, given.decisions)),
        tuple(compared),
        tuple(_decided(gaps(given.label_set, paired), given.decisions)),
    )


def compare(pair: Pair, vectors: Vectors) -> Comparison:
    source, target = pair.source, pair.target
    comparing = compare_translation if pair.is_translation else compare_following
    comparison = comparing(source, target, vectors)
    headings = heading_findings(target, source if pair.is_translation else None)
    return replace(comparison, findings=(*map(_typed, comparison.findings), *headings))


def _typed(finding: Finding) -> Finding:
    is_storage = any(e and e.topic == Topic.STORAGE for e in (finding.source, finding.target))
    return replace(finding, type=FlagType.STORAGE) if is_storage else finding


def explained(findings: Sequence[Finding], pair: Pair, given: CheckInput) -> list[Finding]:
    # A translation has no standard statements of its own.
    known = (*given.conventions, *(() if pair.is_translation else shipped_conventions()))
    findings = [by_convention(each, pair.target.role, known) for each in findings]
    return list(by_deviation(findings, pair.source, pair.target, given.label_set.deviations))


def _after(
    findings: Sequence[Finding], above: Sequence[Finding], source: Document, vectors: Vectors
) -> Iterator[Finding]:
    """When an SmPC loses a passage, the fault is not in each follower that still has it."""
    lost = [
        e.source
        for e in above
        if e.source
        and not e.now
        and not e.convention
        and e.type != FlagType.MEANING
        and (e.was or not e.target)
    ]
    added = [e.target for e in findings if e.target and not e.was and (e.now or not e.source)]
    near = vectors.similarity([each.gist for each in added], [each.gist for each in lost])
    keys = {key for each in lost for key in each.wording.keys | each.context.keys}
    blocks = {
        each.block
        for each, row in zip(added, near, strict=True)
        if row.max(initial=0) > _SAME_PASSAGE
        or len(each.wording.keys & keys) > len(each.wording.keys) / 2
    }
    for each in findings:
        is_inherited = each.target in added and each.target and each.target.block in blocks
        if is_inherited and each.triage == Triage.LIKELY_ERROR:
            why = f"{each.why}. It may be what {source.name} lacks of the core data sheet"
            yield replace(each, triage=Triage.UNCLEAR, why=why)
        else:
            yield each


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
