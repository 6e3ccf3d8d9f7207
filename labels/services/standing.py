"""Where a medicine stands. Every figure and the verdict are worked out here, and only here."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date, timedelta

from cxr_site.files.dates import parse_date, slashed_date
from cxr_site.tenancy.scope import current_tenant
from labels.engine.results import Triage as EngineTriage
from labels.engine.results import verdict_of
from labels.models import LabelFlag, Medicine, Ruling, Triage, Uptake
from labels.signed_record import standing_of_uptake

State = Uptake.State
_SETTLED = (State.CARRIED_OVER, State.DEVIATION, State.NOT_NEEDED)
_RESTATED = ("state", "note", "flag", "due", "settled_on", "settled_in")


def restate(medicine: Medicine) -> None:
    """Call it in the transaction of any change to its flags or its uptakes."""
    medicine.refresh_from_db(fields=["edition", "days_to_follow"])
    uptakes = _restate_uptakes(medicine)
    _give_due_dates(medicine, uptakes)
    standings = set(medicine.flags.raised().values_list("standing", flat=True))
    standings |= {standing_of_uptake(each.state, each.finding) for each in uptakes}
    medicine.last_verdict = verdict_of(
        map(EngineTriage, standings), any_compared=medicine.pairs.exists()
    )
    medicine.errors = medicine.flags.errors().count()
    medicine.to_review = medicine.flags.to_review().count()
    medicine.edition += 1
    medicine.save(update_fields=["last_verdict", "errors", "to_review", "edition"])


def uptakes_of(medicine: Medicine) -> Sequence[Uptake]:
    return list(
        Uptake.objects.live().filter(document__medicine=medicine).select_related("settled_in")
    )


def _give_due_dates(medicine: Medicine, uptakes: Sequence[Uptake]) -> None:
    """An error that is a core change not yet followed is due when that is."""
    undated = medicine.flags.errors().filter(due=None)
    for each in uptakes:
        flag = each.flag if each.settled_on is None else None
        if flag and flag.due is None and flag.document == each.document.name:
            undated.filter(pk=flag.pk).update(due=each.due)
    undated.update(due=current_tenant().today() + timedelta(medicine.days_to_follow))


def _restate_uptakes(medicine: Medicine) -> Sequence[Uptake]:
    uptakes = uptakes_of(medicine)
    by_pair: dict[tuple[str, str], list[LabelFlag]] = defaultdict(list)
    for flag in medicine.flags.raised().select_related("decision__deviation") if uptakes else ():
        by_pair[flag.source["name"], flag.target["name"]].append(flag)
    changed = []
    for uptake in uptakes:
        if uptake.settled_on and not uptake.steps:
            continue  # history: the core data sheet has moved on since
        before = [uptake.serializable_value(name) for name in _RESTATED]
        state, uptake.note, uptake.flag = _state(uptake, list(_flags_on(uptake, by_pair)))
        _date(uptake, state, medicine)
        if before != [uptake.serializable_value(name) for name in _RESTATED]:
            changed.append(uptake)
    Uptake.objects.bulk_update(changed, _RESTATED)
    return uptakes


def _flags_on(
    uptake: Uptake, by_pair: dict[tuple[str, str], list[LabelFlag]]
) -> Iterator[LabelFlag]:
    """The label's own first, then those of the documents that it follows."""
    for step in reversed(uptake.steps):
        for flag in by_pair[step["source"], step["target"]]:
            ours, theirs = flag.source["passage"], flag.target["passage"]
            if ours in step["from"] or (
                (ours is None or not step["from"]) and theirs in step["to"]
            ):
                yield flag


def _state(uptake: Uptake, flags: list[LabelFlag]) -> tuple[str, str, LabelFlag | None]:
    for flag in flags:
        if flag.standing != Triage.LIKELY_DELIBERATE:
            above = flag.document != uptake.document.name
            return State.NOT_YET, f"Waits for {flag.document}" if above else "", flag
    if uptake.finding:
        return uptake.finding, "", None
    for flag in flags:
        if flag.ruling == Ruling.DELIBERATE or (flag.deviation and not flag.ruling):
            written = flag.decision.deviation if flag.decision else None
            return State.DEVIATION, str(written or flag.deviation or "Not in the log"), flag
    if uptake.evidence == State.TO_CONFIRM:
        for flag in flags:
            if flag.document == uptake.document.name and flag.ruling:
                return State.CARRIED_OVER, "", flag
            if flag.convention and not uptake.wording:
                return State.NOT_NEEDED, flag.convention, flag
    return uptake.evidence, "", None


def _date(uptake: Uptake, state: str, medicine: Medicine) -> None:
    """A settled uptake keeps its dates, so that a later version or term cannot rewrite them."""
    document = uptake.document
    if uptake.settled_on is None:
        days = document.days_to_follow or medicine.days_to_follow
        uptake.due = uptake.started_on + timedelta(days)
    is_withdrawn = uptake.settled_in is not None and uptake.settled_in.withdrawn_at is not None
    if state not in _SETTLED:
        uptake.settled_on = uptake.settled_in = None
    elif state != uptake.state or uptake.settled_on is None or is_withdrawn:
        uptake.settled_in = uptake.worded_in
        uptake.settled_on = max(_day_settled(uptake, state, medicine), uptake.started_on)
    uptake.state = state


def _day_settled(uptake: Uptake, state: str, medicine: Medicine) -> date:
    today = current_tenant().today()
    if state == State.CARRIED_OVER:
        return uptake.worded_in.dated
    line = medicine.deviations.filter(reference=uptake.note, withdrawn_at=None)
    if state == State.DEVIATION and (approved := line.values_list("approved", flat=True).first()):
        if len(readings := set(filter(None, slashed_date(approved) or ()))) == 1:
            return min(*readings, today)
        with suppress(ValueError):
            return min(parse_date(approved), today)
    return today
