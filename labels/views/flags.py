"""The list of a medicine's flags, and the review of one."""

from typing import Any

from django.contrib import messages
from django.db.models import Q
from django.http import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.utils.html import format_html, format_html_join
from django.views.decorators.http import require_POST, require_safe

from cxr_site.desk.forms import ReasonForm
from cxr_site.desk.pages import form_page, posted, refusals_on, to
from cxr_site.desk.tables import Column, Filter, Table
from cxr_site.desk.wording import count, day, listed
from cxr_site.tenancy.access import TenantRequest, role_required
from cxr_site.tenancy.roles import Role
from labels.exports import statement
from labels.forms import BulkDecisionForm, DecisionForm, FollowUpForm
from labels.models import DifferenceType, LabelFlag, Medicine, Triage
from labels.services import review
from labels.views import pairs
from labels.views.frame import flag_badge, get_medicine, marked, medicine_page

_OPEN = Q(closed_at=None)
_BACKGROUND = Q(type=DifferenceType.NOT_COMPARED, standing=Triage.LIKELY_DELIBERATE, ruling="")
_UNDECIDED = _OPEN & Q(ruling="") & ~Q(triage=Triage.LIKELY_DELIBERATE)
_SHOW = {
    "open": ("Open", _OPEN & ~_BACKGROUND),
    "review": ("To review", _UNDECIDED),
    "errors": ("Errors", _OPEN & Q(standing=Triage.LIKELY_ERROR)),
    "decided": ("Decided", _OPEN & ~Q(ruling="")),
    "gaps": ("Text not compared", _OPEN & Q(type=DifferenceType.NOT_COMPARED)),
    "closed": ("Closed", ~_OPEN),
}
_FILTERS = ("show", "triage", "type", "label", "section", "q")


def _table(request: TenantRequest, medicine: Medicine, *, select: str = "") -> Table:
    def link(flag: LabelFlag) -> str:
        return to("label_flag", flag.pk, **_filters(request))

    def difference(flag: LabelFlag) -> str:
        why = format_html('<a href="{}">{}</a>', link(flag), flag.why)
        if flag.is_gap:
            return why
        quotes = format_html_join("", '<span class="quote">{}</span>', zip(map(marked, flag.sides)))
        return format_html('{}<span class="quotes">{}</span>', why, quotes)

    def work(flag: LabelFlag) -> str:
        if not flag.is_error:
            return statement.grounds(flag)
        return (
            f"{flag.owner or 'No owner'}, {flag.get_status_display().lower()}, due {day(flag.due)}"
            if flag.due
            else ""
        )

    columns = [
        Column("State", "state", html=flag_badge),
        Column("Label", lambda flag: flag.target["name"], kind="id"),
        Column("Section", "section", minor=True),
        Column("Type", lambda flag: flag.get_type_display(), minor=True),
        Column("Difference", "why", html=difference),
        Column("Followed document", lambda flag: flag.source["quote"], on_page=False),
        Column("The label", lambda flag: flag.target["quote"], on_page=False),
        Column("Where it stands", work, minor=True),
    ]
    flags = medicine.flags.all()
    labels, sections = (
        [(each, each) for each in sorted(set(flags.values_list(name, flat=True))) if each]
        for name in ("document", "section")
    )
    filters = [
        Filter("show", "Show", _SHOW),
        Filter.on("triage", "Triage", "standing", Triage.choices),
        Filter.on("type", "Type", "type", DifferenceType.choices),
        Filter.on("label", "Label", "document", labels),
        Filter.on("section", "Section", "section", sections),
    ]
    rows = flags.select_related("decision", "owner")
    search = ["why", "source__quote", "target__quote"]
    return Table("Flags", columns, rows, "No flag is open.", filters, search, select=select)


def _filters(request: TenantRequest) -> dict[str, str]:
    return {name: request.GET[name] for name in _FILTERS if request.GET.get(name)}


@role_required(Role.VIEWER, to_change=Role.ANALYST)
def flag_list(request: TenantRequest, medicine_id: int) -> HttpResponseBase:
    medicine = get_medicine(medicine_id)
    form = BulkDecisionForm(posted(request))
    if form.is_valid():
        with refusals_on(form):
            data = form.cleaned_data
            seen = dict.fromkeys(flag.pk for flag in data.pop("selected"))  # none has a decision
            review.decide(seen, by=request.actor, **data)
            messages.success(request, f"Decided {count(len(seen), 'flag')}.")
            return redirect(request.get_full_path())
    may_decide = request.actor.role >= Role.ANALYST and not medicine.frozen
    is_queue = may_decide and request.GET.get("show") == "review"
    table = _table(request, medicine, select="bulk" if is_queue else "")
    return medicine_page(request, medicine, "flags", table=table, form=form)


@role_required(Role.VIEWER)
@require_safe
def start_review(request: TenantRequest, medicine_id: int) -> HttpResponseBase:
    medicine = get_medicine(medicine_id)
    first = medicine.flags.to_review().first()
    return redirect(to("label_flag", first.pk, show="review") if first else medicine)


@role_required(Role.VIEWER, to_change=Role.ANALYST)
def flag(request: TenantRequest, label_flag_id: int) -> HttpResponseBase:
    found = get_object_or_404(LabelFlag, pk=label_flag_id)
    form = DecisionForm(posted(request))
    medicine = get_medicine(found.medicine_id)
    if form.is_valid():
        with refusals_on(form):
            data = form.cleaned_data
            shown = data.pop("also").split()
            others = dict.fromkeys(e.pk for e in review.alike(found) if str(e.pk) in shown)
            seen = {found.pk: data.pop("replaces"), **others}
            made = review.decide(seen, by=request.actor, **data)
            more = f", and {count(len(others), 'flag')} like it" if others else ""
            lines = [str(each.deviation) for each in made if each.deviation]
            logged = f" Logged as {listed(lines)}." if lines else ""
            messages.success(request, f"Decided: {made[0]}, for {found}{more}.{logged}")
            if request.GET.get("show") == "review":
                return redirect(_queue(request, medicine, found)["next"] or medicine)
            return redirect(request.get_full_path())
    return _flag_page(request, medicine, found, form=form)


@role_required(Role.ANALYST)
@require_POST
def follow_up(request: TenantRequest, label_flag_id: int) -> HttpResponseBase:
    found = get_object_or_404(LabelFlag, pk=label_flag_id)
    work = FollowUpForm(found, request.POST)
    if work.is_valid():
        with refusals_on(work):
            review.follow_up(found, by=request.actor, **work.cleaned_data)
            messages.success(request, "Saved.")
            return redirect(to("label_flag", found.pk, **_filters(request)))
    medicine = get_medicine(found.medicine_id)
    return _flag_page(request, medicine, found, form=DecisionForm(), work=work)


@role_required(Role.ANALYST)
def withdraw_decision(request: TenantRequest, flag_decision_id: int) -> HttpResponseBase:
    found = get_object_or_404(LabelFlag, decisions=flag_decision_id)
    back = found.get_absolute_url()

    def act(data: dict[str, Any]) -> str:
        review.decide({found.pk: flag_decision_id}, "", by=request.actor, **data)
        messages.success(request, "The decision is withdrawn.")
        return back

    lead = "The check's own triage stands again. A log line that the decision wrote goes too."
    page = {"title": "Withdraw the decision", "lead": lead, "button": "Withdraw"}
    return form_page(request, ReasonForm(posted(request)), act, back=back, back_label=found, **page)


def _queue(request: TenantRequest, medicine: Medicine, found: LabelFlag) -> dict[str, Any]:
    """Its neighbours among the flags that the list's filters let through."""
    rows: Any = _table(request, medicine).matching(request.GET)
    places = list(rows.values_list("position", "pk"))
    own, filters = (found.position, found.pk), _filters(request)
    before, after = [e for e in places if e < own], [e for e in places if e > own]
    others = after + before
    return {
        "place": len(before) + 1 if own in places else None,
        "total": len(places),
        "previous": to("label_flag", others[-1][1], **filters) if others else "",
        "next": to("label_flag", others[0][1], **filters) if others else "",
        "list": to("label_flags", medicine.pk, **filters),
        "here": to("label_flag", found.pk, **filters),
        "follow_up": to("label_follow_up", found.pk, **filters),
    }


def _flag_page(
    request: TenantRequest, medicine: Medicine, found: LabelFlag, **context: Any
) -> HttpResponseBase:
    source, target = found.sides
    pair = medicine.pairs.filter(source=source.name, target=target.name).first()
    lines = medicine.deviations.filter(reference=found.deviation, withdrawn_at=None)
    shown = {
        "flag": found,
        "queue": _queue(request, medicine, found),
        "alike": review.alike(found),
        "state": flag_badge(found),
        "sides": [(statement.where(side), marked(side)) for side in found.sides],
        "grounds": statement.grounds(found),
        "line": lines.first() if found.deviation else None,
        "decisions": found.decisions.select_related("deviation"),
        "options": DecisionForm.options(found),
        "work": FollowUpForm(found),
        "pair": pair,
        "rows": pairs.around(pair, found) if pair and not found.closed_at else "",
        "label": medicine.documents.filter(name=found.document).first(),
    }
    return medicine_page(request, medicine, "flag", **shown | context)
