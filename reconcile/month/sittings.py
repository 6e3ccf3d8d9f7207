"""Submitting or signing several cycles in one sitting, each with its own record."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponseBase
from django.views.decorators.debug import sensitive_post_parameters

from cxr_site.desk.pages import REFUSALS, form_page, posted, sentences, to
from cxr_site.desk.tables import Column, Table
from cxr_site.desk.wording import count
from cxr_site.signoff.forms import CommentForm, SignForm
from cxr_site.tenancy.access import TenantRequest, role_required
from cxr_site.tenancy.roles import Role
from reconcile.month.summary import Line, Month
from reconcile.signoff import readiness, services
from reconcile.signoff.views import pages
from reconcile.views.badges import cycle_badge

FORM = "sitting"


class _Offer:
    """A cycle with a tick box. `pk` names what the person saw: its run, or its submission."""

    def __init__(self, line: Line, pk: int) -> None:
        self.line, self.pk = line, pk

    def __str__(self) -> str:
        return pages.title(self.line.cycle)


@role_required(Role.ANALYST)
def submit(request: TenantRequest, month: str) -> HttpResponseBase:
    shown = Month.named(month)
    lines = [line for line in shown.lines if not line.cycle.frozen and not line.is_waiting]
    held = _held_back(lines)
    offers = [_Offer(x, x.run.pk) for x in lines if x.run and x.cycle.pk not in held]

    def act(data: dict[str, Any]) -> str:
        done = 0
        for offer in data["selected"]:
            try:
                cycle, comment = offer.line.cycle, data["comment"]
                services.submit(cycle, by=request.actor, comment=comment, run_id=offer.pk)
                done += 1
            except REFUSALS as refusal:
                messages.error(request, f"{offer} is not submitted. {' '.join(sentences(refusal))}")
        if done:
            messages.success(request, f"Submitted {count(done, 'cycle')}. An approver can sign.")
        return to("month", shown.key)

    page = {"title": "Submit for signature", "button": "Submit the ticked cycles"}
    page["meaning"] = services.SUBMISSION_MEANING
    return _sitting(request, shown, CommentForm(posted(request)), offers, held, act, page)


@sensitive_post_parameters("password", "code")
@role_required(Role.APPROVER)
def sign(request: TenantRequest, month: str) -> HttpResponseBase:
    shown = Month.named(month)
    lines = [line for line in shown.lines if line.is_waiting]
    held = _held_back(lines)
    for line in lines:
        if line.submission and services.has_submitted(request.user, line.submission):
            held[line.cycle.pk] = line, ["You submitted it, so someone else must sign it."]
    offers = [_Offer(x, x.submission.pk) for x in lines if x.submission and x.cycle.pk not in held]

    def act(data: dict[str, Any]) -> str:
        submissions = [offer.line.submission for offer in data["selected"]]
        given = data["password"], data.get("code", ""), data["comment"]
        done = 0
        try:
            for _ in services.cycles.sign_each(submissions, request.actor, *given):
                done += 1
        except REFUSALS as refusal:
            if not done:
                raise
            stop = f"{data['selected'][done]} and those after it are not signed."
            messages.error(request, f"{stop} {' '.join(sentences(refusal))}")
        messages.success(request, f"Signed {count(done, 'cycle')}, each with its own record.")
        return to("month", shown.key)

    page = {
        "title": "Sign",
        "button": "Sign the ticked cycles",
        "meaning": services.SIGNATURE_MEANING,
    }
    page["lead"] = "Each ticked cycle is frozen, and gets a signature and a record of its own."
    return _sitting(
        request, shown, SignForm(request.user, posted(request)), offers, held, act, page
    )


def _held_back(lines: list[Line]) -> dict[int, tuple[Line, list[str]]]:
    return {x.cycle.pk: (x, why) for x in lines if (why := readiness.obstacles(x.cycle))}


def _sitting(
    request: TenantRequest,
    month: Month,
    form: forms.Form,
    offers: list[_Offer],
    held: dict[int, tuple[Line, list[str]]],
    act: Any,
    page: dict[str, str],
) -> HttpResponseBase:
    by_pk = {str(offer.pk): offer for offer in offers}
    form.fields["selected"] = forms.TypedMultipleChoiceField(
        choices=[(pk, pk) for pk in by_pk],
        coerce=by_pk.__getitem__,
        error_messages={
            "required": "Tick at least one cycle.",
            "invalid_choice": "A ticked cycle has changed since you saw it, so nothing was done. "
            "Look at the list again.",
        },
    )
    columns = [
        Column("Cycle", str, kind="id", link=lambda each: to("cycle", each.line.cycle.pk)),
        Column("Result", "line.result", html=lambda each: cycle_badge(each.line.cycle)),
        Column("Findings", "line.findings", minor=True),
        Column("Open", lambda each: each.line.open_findings or None, kind="number"),
        Column("Submitted by", _submitted, kind="prose", on_page=isinstance(form, SignForm)),
        Column("Report", lambda _: "PDF", link=lambda each: to("run_report", each.line.run.pk)),
    ]
    table = Table(
        "Ready",
        columns,
        offers,
        "None is ready.",
        per_page=len(offers) or 1,
        select=FORM,
        exportable=False,
    )
    return form_page(
        request,
        form,
        act,
        "reconcile/sitting.html",
        table=table,
        held=held.values(),
        back=to("month", month.key),
        back_label=f"Month end, {month}",
        **page,
    )


def _submitted(offer: _Offer) -> str:
    submission = offer.line.submission
    return ": ".join(filter(None, [submission.name, submission.comment])) if submission else ""
