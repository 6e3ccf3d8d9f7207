"""What the pages, the report and the workbook all say of a medicine."""

from dataclasses import dataclass
from datetime import datetime

from django.db.models import QuerySet
from django.utils import timezone

from cxr_site.desk.badges import Tone
from cxr_site.desk.wording import count, day, listed, moment
from labels.engine.results import Side
from labels.models import LabelDocument, LabelFlag, Medicine, Triage, Uptake

DISCLAIMER = "The check edits no label and gives no regulatory opinion."
ABSENT = "(no such passage)"
_VERDICTS: dict[str, tuple[str, Tone]] = {
    "CONSISTENT": ("Consistent", "good"),
    "REVIEW": ("Needs review", "warn"),
    "DRIFTED": ("Drifted", "bad"),
}
_STATUSES: dict[str, Tone] = {"checking": "busy", "failed": "bad", "out_of_date": "warn"}


def headline(medicine: Medicine) -> tuple[str, Tone]:
    if verdict := medicine.verdict:
        return _VERDICTS[verdict]
    return medicine.status.label, _STATUSES.get(medicine.status, "plain")


def flag_tone(flag: LabelFlag) -> Tone:
    if flag.closed_at:
        return "plain"
    if flag.standing == Triage.LIKELY_DELIBERATE:
        return "good" if flag.ruling else "plain"
    return "bad" if flag.is_error else "warn"


def uptake_tone(uptake: Uptake) -> Tone:
    if uptake.settled_on:
        return "good" if uptake.state == Uptake.State.CARRIED_OVER else "plain"
    return "bad" if uptake.is_overdue else "warn"


def timing(uptake: Uptake) -> str:
    if uptake.state == Uptake.State.NOT_NEEDED:
        return ""
    if uptake.settled_on:
        late = ", late" if uptake.is_late else ""
        return f"Took {count(uptake.days, 'day')}{late}; due {day(uptake.due)}"
    due = "overdue since" if uptake.is_overdue else "due"
    return f"{count(uptake.days, 'day')} so far; {due} {day(uptake.due)}"


def grounds(flag: LabelFlag) -> str:
    """Why it stands as it does, beyond the difference itself."""
    if flag.closed_at:
        return flag.closed_because
    if decision := flag.decision:
        return f"{decision.reason} ({decision.decided_by}, {day(decision.decided_at)})"
    if flag.by_person:
        return "A person raised it, and it has no decision that holds."
    if flag.deviation:
        return f"The deviation log explains it: {flag.deviation}"
    return flag.convention and f"A convention explains it: {flag.convention}"


def where(side: Side) -> str:
    return ", ".join(filter(None, [side.name, side.section, side.place]))


def documents_of(medicine: Medicine) -> QuerySet[LabelDocument]:
    return medicine.documents.select_related("current", "partner")


@dataclass(frozen=True, slots=True)
class Statement:
    medicine: Medicine
    made_at: datetime

    @classmethod
    def of(cls, medicine: Medicine) -> "Statement":
        return cls(medicine, timezone.now())

    def summary(self) -> str:
        medicine = self.medicine
        if not medicine.is_current:
            return "The labels as they now are have not been checked, so there is no verdict."
        if not medicine.pairs.exists():
            return "No two of its documents pair, so nothing was compared."
        pending = Uptake.objects.pending().filter(document__medicine=medicine).count()
        likely = medicine.flags.errors().filter(ruling="").count()
        among = f" ({count(likely, 'likely error')})" if likely else ""
        counts = [
            (medicine.errors - likely, "open error", ""),
            (medicine.to_review, "flag", f" to review{among}"),
            (pending, "label update", " awaited after changes of the core data sheet"),
        ]
        found = [f"{count(number, noun)}{rest}" for number, noun, rest in counts if number]
        return f"{listed(found)}." if found else "Each difference that was found is explained."

    def facts(self) -> list[tuple[str, str]]:
        medicine, check = self.medicine, self.medicine.current_check
        facts = [("Product", medicine.product.code), ("Printed", moment(self.made_at))]
        if check:
            facts += [
                ("Last check", f"{check.pk}, at {moment(check.at)}"),
                ("Its SHA-256", check.content.sha256),
                ("Compared", "; ".join(map(str, medicine.pairs.all())) or "Nothing"),
            ]
        if overruled := medicine.overruled_errors():
            facts.append(("Cleared by a person", count(overruled, "likely error")))
        if retired := medicine.retired_labels():
            facts.append(("Out of the set", ", ".join(retired)))
        return facts

    def flags(self) -> QuerySet[LabelFlag]:
        return self.medicine.flags.select_related("decision", "owner")
