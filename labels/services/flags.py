"""Carries a medicine's flags from one check to the next: raised, kept or closed, and why."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from functools import cached_property
from typing import Any

from django.utils import timezone

from cxr_site.audit import trail
from cxr_site.desk.wording import listed
from cxr_site.tenancy.actors import Actor
from cxr_site.text import digest
from labels.engine.documents import Document, Passage, Section
from labels.engine.results import Result, Side
from labels.models import DifferenceType, LabelFlag, LabelVersion, Medicine, Ruling

_FROM_THE_CHECK = (
    *("type", "why", "source", "target", "section", "document", "position", "triage"),
    *("deviation", "convention", "by_person", "basis"),
)
_WORK = ("owner_id", "status", "due")
_KEPT = (
    *_FROM_THE_CHECK,
    *_WORK,
    "decision_id",
    "ruling",
    "standing",
    "closed_at",
    "closed_because",
)
# These can be mended by new words elsewhere, with neither quoted passage touched.
_ABSENCES = (DifferenceType.MISSING, DifferenceType.ADDED, DifferenceType.STORAGE)


class Texts:
    """The passages of a set, by their documents' names."""

    def __init__(self, documents: Iterable[Document]) -> None:
        self.documents = {document.name: document for document in documents}

    @cached_property
    def passages(self) -> dict[str, dict[int, tuple[Section, Passage]]]:
        return {
            name: {each.index: (part, each) for part in document.sections for each in part.passages}
            for name, document in self.documents.items()
        }

    @cached_property
    def _by_quote(self) -> dict[str, dict[tuple[str, str], int]]:
        return {
            name: {(section.name, each.quote): index for index, (section, each) in own.items()}
            for name, own in self.passages.items()
        }

    @cached_property
    def digests(self) -> dict[str, str]:
        return {
            name: digest("\n".join(passage.text for passage in document.passages()))
            for name, document in self.documents.items()
        }

    def side(self, name: str, index: int | None) -> Side | None:
        if name not in self.documents or (index is not None and index not in self.passages[name]):
            return None
        stem = self.documents[name].stem
        if index is None:
            return Side(stem, name, "")
        section, passage = self.passages[name][index]
        return Side(stem, name, section.name, passage.quote, index, passage.place)

    def find(self, side: Side) -> int | None:
        return self._by_quote.get(side.name, {}).get((side.section, side.quote or ""))

    def has(self, side: Side) -> bool:
        """Whether its quote still stands, as a passage or as a heading."""
        headings = [section.quote for section in self.documents[side.name].sections]
        return self.find(side) is not None or side.quote in headings

    def basis(self, flag: LabelFlag) -> str:
        """Each quoted passage while it stands, and otherwise its whole document."""
        sides = flag.sides
        rests = [s.quote if self.find(s) is not None else self.digests.get(s.name) for s in sides]
        return digest(repr(rests))


def carry(
    medicine: Medicine, result: Result, texts: Texts, new: Mapping[str, LabelVersion], by: Actor
) -> None:
    """`new` has each version that the last check did not read, by its document's name."""
    stored = {flag.key: flag for flag in medicine.flags.all()}
    before = {key: [getattr(flag, name) for name in _KEPT] for key, flag in stored.items()}
    raised = {flag.key: flag for flag in _raised(medicine, result, texts)}
    first_seen = [flag for key, flag in raised.items() if key not in stored]
    for key, flag in stored.items():
        if key in raised:
            for name in _FROM_THE_CHECK:
                setattr(flag, name, getattr(raised[key], name))
            _reopen(flag)
            flag.restate()
        elif flag.closed_at:
            # A person's flag closed only because a document left the set, and it may be back.
            if flag.by_person and _is_kept(flag, texts, new, by):
                _reopen(flag)
        elif not _is_kept(flag, texts, new, by):
            _close(flag, _why_gone(flag, first_seen, texts, new), by)
    changed = [f for key, f in stored.items() if before[key] != [getattr(f, n) for n in _KEPT]]
    LabelFlag.objects.bulk_update(changed, [name.removesuffix("_id") for name in _KEPT], 50)
    LabelFlag.objects.bulk_create(first_seen)


def _raised(medicine: Medicine, result: Result, texts: Texts) -> Iterator[LabelFlag]:
    found: list[dict[str, Any]] = [
        {
            "key": flag.key,
            "type": flag.type.value,
            "triage": flag.triage.value,
            "why": flag.why,
            "source": as_stored(flag.source),
            "target": as_stored(flag.target),
            "deviation": flag.deviation or "",
            "convention": flag.convention or "",
        }
        for flag in result.flags
    ]
    for gap in result.not_compared:
        side = as_stored(Side(gap.document, gap.name, gap.section, place=gap.place))
        facts = {"key": gap.key, "triage": gap.triage.value, "why": gap.why}
        found.append({"type": DifferenceType.NOT_COMPARED, "source": side, "target": side, **facts})
    for position, fields in enumerate(found):
        row = LabelFlag(medicine=medicine, position=position, **fields)
        row.document = row.target["document"]
        row.section = row.target["section"] or row.source["section"]
        row.basis = texts.basis(row)
        row.restate()
        yield row


def as_stored(side: Side) -> dict[str, Any]:
    return asdict(side) | {"marks": [list(span) for span in side.marks]}


def _is_kept(flag: LabelFlag, texts: Texts, new: Mapping[str, LabelVersion], by: Actor) -> bool:
    """What a person called an error does not go merely because the check does not see it."""
    sides, basis = flag.sides, texts.basis(flag)
    if any(side.name not in texts.documents for side in sides):
        return False
    if not flag.by_person:
        may_be_mended = flag.type in _ABSENCES and any(side.document in new for side in sides)
        if flag.ruling != Ruling.ERROR or basis != flag.basis or may_be_mended:
            return False
        flag.by_person = True
    elif basis != flag.basis:
        if flag.ruling == Ruling.NOT_A_DIFFERENCE:
            return False
        # The check missed it once, so it cannot say that this is mended.
        flag.basis, flag.triage = basis, "unclear"
        if flag.decision_id:
            reason = "Its text has changed, so a person must look again."
            flag.decisions.create(reason=reason, decided_by=str(by))
            flag.take(None)
    flag.source, flag.target = (as_stored(replace(s, passage=texts.find(s))) for s in sides)
    flag.restate()
    return True


def _why_gone(
    flag: LabelFlag, first_seen: Sequence[LabelFlag], texts: Texts, new: Mapping[str, LabelVersion]
) -> str:
    source, target = flag.sides
    if gone := [side.name for side in (target, source) if side.name not in texts.documents]:
        return f"{gone[0]} is no longer in the set."
    renewed = [side for side in (target, source) if side.document in new]
    changed = [side for side in renewed if not texts.has(side)] or renewed
    versions = list(dict.fromkeys(str(new[side.document]) for side in changed))
    if not versions:
        return "The check no longer raises it, though no text has changed."
    if successor := next((each for each in first_seen if _is_successor(each, flag)), None):
        if flag.is_error:
            for name in _WORK:
                setattr(successor, name, getattr(flag, name))
        return f"The passage changed in {listed(versions)}, and is flagged anew."
    return f"{'Mended by' if flag.is_error else 'Gone with'} {listed(versions)}."


def _is_successor(new: LabelFlag, old: LabelFlag) -> bool:
    sides = list(zip(new.sides, old.sides, strict=True))
    return all(ours.name == theirs.name for ours, theirs in sides) and any(
        ours.quote and ours.quote == theirs.quote for ours, theirs in sides
    )


def _reopen(flag: LabelFlag) -> None:
    if flag.closed_at:
        flag.closed_at, flag.closed_because, flag.status = None, "", LabelFlag.Status.OPEN


def _close(flag: LabelFlag, why: str, by: Actor) -> None:
    if flag.is_error:
        trail.record("flag.closed", flag, by=by, reason=why, within=flag.medicine)
    flag.closed_at, flag.closed_because, flag.status = timezone.now(), why, LabelFlag.Status.CLOSED
