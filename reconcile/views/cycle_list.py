"""Cycles as a table: all of them, or one partner's."""

from django.db.models import Q
from django.http import HttpResponseBase
from django.views.decorators.http import require_safe

from cxr_site.desk.pages import render_page, to
from cxr_site.desk.tables import Column, Filter, Table
from cxr_site.desk.wording import period
from cxr_site.tenancy.access import TenantRequest, role_required
from cxr_site.tenancy.roles import Role
from reconcile.models import Cycle
from reconcile.views import attention, links
from reconcile.views.badges import cycle_badge, standing
from reconcile.views.wording import block_names

PARTNER = Column(
    "Partner", "partner.code", "partner__code", "id", lambda c: to("partner", c.partner_id)
)
COLUMNS = [
    Column("Cycle", lambda c: period(c.start, c.end), "end", "id", lambda c: to("cycle", c.pk)),
    Column("Status", lambda cycle: standing(cycle)[0], html=cycle_badge),
    Column(
        "To review",
        lambda cycle: cycle.review_count or None,
        "review_count",
        "number",
        lambda cycle: to("review", cycle.pk),
    ),
    Column(
        "Open findings",
        lambda cycle: cycle.unclosed_findings or None,
        "open_findings",
        "number",
        links.open_findings,
    ),
    Column("AS AT", "as_at", "as_at", "date", minor=True),
    Column("Signed", lambda cycle: cycle.frozen or None, minor=True),
    Column(
        "Awaited",
        lambda cycle: block_names(cycle.missing_inputs).capitalize(),
        link=lambda cycle: to("cycle_inputs", cycle.pk),
        minor=True,
    ),
]


@role_required(Role.VIEWER)
@require_safe
def cycles(request: TenantRequest) -> HttpResponseBase:
    rows = Cycle.objects.select_related("partner").annotate(urgency=attention.urgency())
    needs = {"": ("All", Q()), "any": ("Anything to do", Q(urgency__lt=attention.CALM))}
    table = Table(
        "Cycles",
        [PARTNER, *COLUMNS],
        rows.order_by("urgency", "-end", "pk"),
        empty="There are no cycles yet.",
        filters=[Filter("needs", "Show", needs | attention.NEEDS)],
        search=("partner__code", "partner__name"),
        search_hint="Find a partner",
    )
    return render_page(request, "desk/table_page.html", {"table": table})
