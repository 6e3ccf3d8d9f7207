"""One page, across partners, for the notes that only need confirming."""

from typing import Any

from django.contrib import messages
from django.http import HttpResponseBase
from django.utils.html import format_html
from django.utils.safestring import SafeString

from cxr_site.desk.pages import form_page, posted, to
from cxr_site.desk.tables import Column, Table
from cxr_site.desk.wording import count, day, period
from cxr_site.tenancy.access import TenantRequest, has_role, role_required
from cxr_site.tenancy.roles import Role
from reconcile.forms.review import ConfirmationsForm
from reconcile.services.review.confirmations import Confirmation, confirm, to_confirm
from reconcile.views.notes import marked

FORM = "confirmations"


@role_required(Role.VIEWER, to_change=Role.ANALYST)
def confirmations(request: TenantRequest) -> HttpResponseBase:
    def act(typed: dict[str, Any]) -> str:
        made = confirm(typed["selected"], by=request.actor, reason=typed["reason"])
        cycles = count(len({decision.cycle_id for decision in made}), "cycle")
        messages.success(request, f"Confirmed {count(len(made), 'note')} in {cycles}.")
        return to("confirmations" if to_confirm() else "home")

    waiting = to_confirm()
    form = ConfirmationsForm([each.pk for each in waiting], posted(request))
    table = _table(waiting, may_decide=has_role(request, Role.ANALYST))
    return form_page(request, form, act, "reconcile/confirmations.html", table=table)


def _table(waiting: list[Confirmation], *, may_decide: bool) -> Table:
    def cycle(each: Confirmation) -> SafeString:
        link, code = to("cycle", each.cycle.pk), each.cycle.partner.code
        days = period(each.cycle.start, each.cycle.end)
        return format_html('<a href="{}">{}</a><small>{}</small>', link, code, days)

    def note(each: Confirmation) -> SafeString:
        by = ", ".join(filter(None, [each.note.author, day(each.note.date)]))
        return format_html("{}<small>{}</small>", marked(each.note, each.cycle.pk), by)

    columns = [
        Column("Cycle", "cycle.partner.code", html=cycle),
        Column("Note", "note.text", kind="prose", html=note),
        Column(
            "If in doubt",
            lambda _: "Review it",
            link=lambda each: to("review", each.cycle.pk, item=each.entry.key),
        ),
    ]
    return Table(
        "Notes to confirm",
        columns,
        waiting,
        "No note is waiting to be confirmed.",
        per_page=200,
        select=FORM if may_decide else "",
        exportable=False,
    )
