"""What needs a person, for the home page and the daily e-mail."""

from collections import Counter
from dataclasses import dataclass

from cxr_site.desk.wording import count
from cxr_site.jobs.digest import Section
from cxr_site.tenancy.scope import current_tenant
from labels.models import LabelDraft, LabelFlag, Medicine, Uptake


@dataclass(frozen=True, slots=True)
class Need:
    medicine: Medicine
    overdue: int  # core changes, counted once for each label that is late with one
    why: str


def needs() -> list[Need]:
    """The overdue first."""
    medicines = list(Medicine.objects.whole())
    if not medicines:
        return []
    pending = Uptake.objects.pending().order_by().values_list("document__medicine", flat=True)
    today = current_tenant().today()
    overdue = Counter(pending.filter(due__lt=today))
    to_confirm = Counter(pending.filter(state=Uptake.State.TO_CONFIRM))
    errors = LabelFlag.objects.errors().filter(due__lt=today)
    late_errors = Counter(errors.values_list("medicine", flat=True))
    waiting = Counter(LabelDraft.objects.values_list("medicine", flat=True))
    found = []
    for each in medicines:
        counts = [
            (overdue[each.pk], "label update", "overdue"),
            (each.to_review, "flag", "to review"),
            (to_confirm[each.pk], "change", "to confirm"),
            (
                each.errors,
                "open error",
                late_errors[each.pk] and f"({late_errors[each.pk]} overdue)",
            ),
            (waiting[each.pk], "file", "to confirm"),
        ]
        parts = [f"{count(n, noun)} {rest or ''}".strip() for n, noun, rest in counts if n]
        if each.status == Medicine.Status.FAILED:
            parts.insert(0, "its check failed")
        if parts:
            found.append(Need(each, overdue[each.pk], ", ".join(parts)))
    return sorted(found, key=lambda need: -need.overdue)


def digest_section() -> Section | None:
    if not (found := needs()):
        return None
    lines = [f"{need.medicine}, labels: {need.why}" for need in found]
    late = Uptake.objects.overdue().select_related("document__medicine__product").order_by("due")
    lines += [
        f"{each.document.medicine}, {each.document}: a core change was due on {each.due}"
        for each in late[:100]
    ]
    return Section(f"the labels of {count(len(found), 'medicine')} need attention", lines)
