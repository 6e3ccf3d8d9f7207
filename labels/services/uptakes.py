"""Follows each change of the core data sheet through the pairs of a check, to every label.

The lack of a flag is not enough. A change is carried over only where the check found the passage's
counterpart, and that counterpart is new wording. Anything less is for a person to confirm.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from difflib import get_close_matches
from functools import cache
from itertools import takewhile
from typing import Any

from labels.engine.documents import Role
from labels.engine.results import Result, Side
from labels.models import (
    LabelChange,
    LabelDocument,
    LabelFlag,
    LabelRole,
    LabelVersion,
    Medicine,
    Uptake,
)
from labels.services.flags import Texts

State = Uptake.State
Step = dict[str, Any]  # a pair's names, and the passages of each: "source", "target", "from", "to"
_GRAVITY = [State.TO_CONFIRM, State.CARRIED_OVER, State.NOT_NEEDED]
_ALIKE = 0.7
_NO_STEP: Step = {"source": "", "target": "", "from": [], "to": []}
_FOLLOWED = (
    *("evidence", "steps", "wording", "worded_in", "finding", "finding_reason", "found_by"),
    *("started_on", "settled_on"),
)


@dataclass(frozen=True, slots=True)
class _Trace:
    """What was found in one document, or in one part of a file."""

    evidence: State
    steps: tuple[Step, ...]
    wording: tuple[str, ...]


def said_of(side: Side, result: Result, texts: Texts) -> dict[str, list[str]] | None:
    """What each document says for a passage of the core data sheet, if this check had it."""
    if (index := texts.find(side)) is None:
        return None
    chains = _chains(result, side.name, [index])
    return {name: _words(texts, name, steps[-1]["to"]) for name, steps in chains.items()}


def follow(medicine: Medicine, result: Result, texts: Texts) -> None:
    core = {"version__document__medicine": medicine, "version__withdrawn_at": None}
    wanted = LabelChange.objects.filter(must_follow=True, **core).select_related("version")
    changes = list(wanted.exclude(version__document__current=None))
    labels = list(medicine.documents.exclude(role=LabelRole.CCDS).exclude(current=None))
    stored = {
        (each.change_id, each.document_id): each
        for each in Uptake.objects.filter(document__medicine=medicine).select_related("settled_in")
    }
    history = _History(medicine)
    for change in changes:
        latest = latest_of(change, changes)
        traces = dict(_traces(latest, change.version, result, texts, history))
        for label in labels:
            own = [trace for name, trace in traces.items() if name.split()[0] == label.name]
            uptake = stored.get((change.pk, label.pk))
            if uptake is None and latest is not change:
                continue
            start = max(change.version.dated, history.first_day(label.name))
            uptake = uptake or Uptake(
                change=change, document=label, started_on=start, due=start, state=State.NOT_YET
            )
            before = [uptake.serializable_value(name) for name in _FOLLOWED]
            if latest is not change and uptake.settled_on:
                uptake.steps = []  # it is history, and stays as it was settled
            else:
                _take(uptake, label, own, history)
            _redate(uptake, start)
            if before != [uptake.serializable_value(name) for name in _FOLLOWED]:
                uptake.save()


def _redate(uptake: Uptake, start: date) -> None:
    """Its days follow the versions' dates, which a person may have corrected."""
    if shift := start - uptake.started_on:
        LabelFlag.objects.filter(pk=uptake.flag_id or 0, due=uptake.due).update(
            due=uptake.due + shift
        )
        if uptake.steps and uptake.settled_on == uptake.started_on:
            uptake.settled_on = None  # it may have been earlier, and is worked out again
        uptake.started_on, uptake.due = start, uptake.due + shift
    if uptake.settled_on and uptake.settled_in:
        is_worded = uptake.state == State.CARRIED_OVER
        uptake.settled_on = max(uptake.settled_in.dated if is_worded else uptake.settled_on, start)


def _take(
    uptake: Uptake, label: LabelDocument, traces: Sequence[_Trace], history: "_History"
) -> None:
    wording = [text for trace in traces for text in trace.wording]
    is_new_version = {step["version"] for step in uptake.steps} != {label.current_id}
    # "Not yet" may have been mended in words that the check cannot find.
    is_moot = is_new_version and not wording and uptake.finding == State.NOT_YET
    if wording != uptake.wording or is_moot:
        uptake.finding = uptake.finding_reason = uptake.found_by = ""
    if is_new_version or wording != uptake.wording:
        uptake.worded_in = history.since(label.name, wording)
    found = [trace.evidence for trace in traces] or [State.TO_CONFIRM]
    uptake.evidence, uptake.wording = min(found, key=_GRAVITY.index), wording
    steps = [step for trace in traces for step in trace.steps] or [_NO_STEP]
    uptake.steps = [step | {"version": label.current_id} for step in steps]


def latest_of(change: LabelChange, changes: Sequence[LabelChange]) -> LabelChange:
    """A later version may have changed the same passage again."""
    for later in changes:
        quote = change.target["quote"]
        if later.version_id > change.version_id and quote and later.source["quote"] == quote:
            change = later
    return change


def _traces(
    change: LabelChange, since: LabelVersion, result: Result, texts: Texts, history: "_History"
) -> Iterator[tuple[str, _Trace]]:
    old, new = change.sides
    if new.quote is None:
        yield from _of_a_removal(change.former, old.name, result, texts)
        return
    index = texts.find(new)
    indexes = [index] if index is not None else _like(texts, new.name, [new.quote])
    evidence = {new.name: State.CARRIED_OVER if indexes else State.TO_CONFIRM}
    for name, steps in _chains(result, new.name, indexes).items():
        document, above = texts.documents[name], evidence[steps[-1]["source"]]
        wording = _words(texts, name, steps[-1]["to"])
        if wording:
            is_new = not set(wording) <= history.before(document.stem, since)
            evidence[name] = State.CARRIED_OVER if is_new else State.TO_CONFIRM
        elif document.role == Role.CARTON or above == State.NOT_NEEDED:
            evidence[name], steps = State.NOT_NEEDED, steps[-1:]
        else:
            evidence[name] = State.TO_CONFIRM
        yield name, _Trace(evidence[name], steps, tuple(wording))


def _of_a_removal(
    former: Mapping[str, list[str]] | None, core: str, result: Result, texts: Texts
) -> Iterator[tuple[str, _Trace]]:
    def left_in(name: str) -> list[int]:
        return _like(texts, name, (former or {}).get(name, []))

    for name, steps in _chains(result, core, []).items():
        wording = _words(texts, name, left_in(name))
        if wording or former is None or name not in former:
            evidence = State.TO_CONFIRM
        else:
            evidence = State.CARRIED_OVER if former[name] else State.NOT_NEEDED
        found = tuple(step | {"to": left_in(step["target"])} for step in steps)
        yield name, _Trace(evidence, found if wording else found[-1:], tuple(wording))


def _chains(result: Result, core: str, indexes: Iterable[int]) -> dict[str, tuple[Step, ...]]:
    """The steps from these passages of the core to each document that follows it, at any remove."""
    chains: dict[str, tuple[Step, ...]] = {}
    reached = [(core, sorted(indexes))]
    for name, ours in reached:
        for pair in result.compared:
            if pair.source_name == name and pair.target_name not in chains:
                links = (link for link in pair.links if not set(ours).isdisjoint(link.source))
                theirs = sorted({index for link in links for index in link.target})
                step = {"source": name, "target": pair.target_name, "from": ours, "to": theirs}
                chains[pair.target_name] = (*chains.get(name, ()), step)
                reached.append((pair.target_name, theirs))
    return chains


def _words(texts: Texts, name: str, indexes: Iterable[int]) -> list[str]:
    return [texts.passages[name][index][1].text for index in indexes]


def _like(texts: Texts, name: str, wanted: Iterable[str]) -> list[int]:
    """Where these texts are, or else what they seem to have been reworded to."""
    indexes = {passage.text: at for at, (_, passage) in texts.passages.get(name, {}).items()}
    found = (
        [text] if text in indexes else get_close_matches(text, indexes, 1, _ALIKE)
        for text in wanted
    )
    return sorted({indexes[each] for matches in found for each in matches})


class _History:
    def __init__(self, medicine: Medicine) -> None:
        standing = LabelVersion.objects.filter(document__medicine=medicine, withdrawn_at=None)
        self._versions = list(standing.select_related("document"))  # the latest first
        self._texts = cache(self._read)

    def _of(self, name: str) -> list[LabelVersion]:
        return [each for each in self._versions if each.document.name == name]

    def first_day(self, name: str) -> date:
        return self._of(name)[-1].dated

    def since(self, name: str, wording: Sequence[str]) -> LabelVersion:
        """The version since which the label has had these words. With none, the current one."""
        current, *earlier = self._of(name)
        same = takewhile(lambda each: wording and self._texts(each).issuperset(wording), earlier)
        return [current, *same][-1]

    def before(self, name: str, core: LabelVersion) -> frozenset[str]:
        """What the label said before this version of the core data sheet was in force."""
        own = self._of(name)
        moment = core.dated, core.uploaded_at
        earlier = next((each for each in own if (each.dated, each.uploaded_at) < moment), None)
        return self._texts(earlier) if earlier else frozenset()

    def _read(self, version: LabelVersion) -> frozenset[str]:
        return frozenset(each.text for document in version.read() for each in document.passages())
