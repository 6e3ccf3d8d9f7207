"""What needs a person now, and every partner's recent cycles."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import date, timedelta
from functools import partial
from typing import Any

from django.db.models import Count, Max, OuterRef, Q, Subquery, Sum
from django.http import HttpResponseBase
from django.utils.dateformat import format as format_date
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString
from django.views.decorators.http import require_safe

from agreements.models import AgreementVersion, Partner
from cxr_site.desk.pages import render_page, to
from cxr_site.desk.tables import Column, Table
from cxr_site.desk.wording import count, period
from cxr_site.signoff.pages import awaiting
from cxr_site.tenancy.access import TenantRequest, role_required
from cxr_site.tenancy.roles import Role
from reconcile.engine.results import Kind
from reconcile.models import Cycle, Finding, Run
from reconcile.services.findings.closures import reopened_since_signing
from reconcile.services.review.confirmations import to_confirm
from reconcile.views import attention, links
from reconcile.views.badges import cycle_badge, standing

MONTHS_SHOWN = 6
MONTHS_ON_A_PHONE = 2
URGENT_SHOWN = 5
MOST_MONTHS_BACK = 1200


@role_required(Role.VIEWER)
@require_safe
def home(request: TenantRequest) -> HttpResponseBase:
    context = _overview(request) if Cycle.objects.exists() else {}
    context["awaiting"] = awaiting(request)
    if not Run.objects.exists():
        context["guide"] = _guide()
    return render_page(request, "reconcile/home.html", context)


def _guide() -> dict[str, Any]:
    agreed = AgreementVersion.objects.select_related("partner").first()
    return {"partner": agreed.partner if agreed else Partner.objects.first(), "agreed": agreed}


def _overview(request: TenantRequest) -> dict[str, Any]:
    needs = {name: condition for name, (_, condition) in attention.NEEDS.items()}
    totals = Cycle.objects.aggregate(
        review=Sum("review_count", filter=needs["review"], default=0),
        last=Max("end"),
        **{name: Count("pk", filter=needs[name]) for name in ("failed", "overdue", "awaiting")},
    )
    totals |= Finding.objects.unclosed().aggregate(
        findings=Count("pk"), mine=Count("pk", filter=Q(owner=request.user))
    )
    urgent = (
        Cycle.objects.annotate(urgency=attention.urgency())
        .filter(urgency__lt=attention.CALM)
        .order_by("urgency", "end", "pk")
    )
    back = _months_back(request.GET.get("back", ""))
    latest = min(totals["last"], request.tenant.today())
    months = list(_months_to(latest, back))
    confirmable = to_confirm() if totals["review"] else []
    return {
        "totals": totals,
        "notes_to_confirm": len(confirmable),
        "held_by_notes": len({each.cycle for each in confirmable}),
        "urgent": urgent.select_related("partner")[:URGENT_SHOWN],
        "urgent_count": urgent.count(),
        "grid": _grid(months),
        "earlier": Cycle.objects.filter(end__lt=months[0]).exists() and back + MONTHS_SHOWN,
        "later": str(max(0, back - MONTHS_SHOWN)) if back else "",
    }


def _months_back(text: str) -> int:
    return min(int(text), MOST_MONTHS_BACK) if text.isdecimal() and len(text) < 6 else 0


def _months_to(latest: date, back: int) -> Iterator[date]:
    last = latest.year * 12 + latest.month - 1 - back
    for month in range(last - MONTHS_SHOWN + 1, last + 1):
        yield date(month // 12, month % 12 + 1, 1)


def _grid(months: list[date]) -> Table:
    """A cycle stands in the month in which it ends."""
    cycles: dict[tuple[int, date], list[Cycle]] = defaultdict(list)
    undone: set[int] = set()

    def fetch(partners: list[Partner]) -> None:
        shown = Cycle.objects.filter(
            partner__in=partners, end__range=(months[0], months[-1] + timedelta(days=31))
        )
        undone.update(reopened_since_signing(shown))
        for cycle in shown.order_by("end"):
            cycles[cycle.partner_id, cycle.end.replace(day=1)].append(cycle)

    def in_words(month: date, partner: Partner) -> str:
        return "; ".join(standing(cycle)[0] for cycle in cycles[partner.pk, month])

    def cells(month: date, partner: Partner) -> SafeString:
        shown = ([_cell(cycle, cycle.pk in undone)] for cycle in cycles[partner.pk, month])
        return format_html_join("", "{}", shown)

    own = Cycle.objects.filter(partner=OuterRef("pk")).annotate(urgency=attention.urgency())
    most_urgent = Subquery(own.order_by("urgency").values("urgency")[:1])
    columns = [
        Column(
            format_date(month, "M Y"),
            partial(in_words, month),
            html=partial(cells, month),
            minor=month not in months[-MONTHS_ON_A_PHONE:],
        )
        for month in months
    ]
    return Table(
        "Partners by cycle",
        [Column("Partner", "code", sort="code", html=_partner), *columns],
        Partner.objects.order_by(most_urgent.asc(nulls_last=True), "code"),
        search=("code", "name"),
        search_hint="Find a partner",
        prepare=fetch,
        per_page=25,
        keep=("back",),
    )


def _partner(partner: Partner) -> SafeString:
    return format_html(
        '<a href="{}">{}</a><small>{}</small>',
        to("partner", partner.pk),
        partner.code,
        partner.name,
    )


def _cell(cycle: Cycle, is_undone: bool) -> SafeString:
    url = to("cycle", cycle.pk)
    signed = "Signed, changed since" if is_undone else "Signed"
    notes = []
    if cycle.status == Cycle.Status.DONE and cycle.review_count:
        notes.append((to("review", cycle.pk), f"{cycle.review_count:,} to review"))
    if cycle.unclosed_findings:
        notes.append((links.open_findings(cycle), count(cycle.unclosed_findings, "open finding")))
    elif cycle.status == Cycle.Status.DONE and cycle.verdict in tuple(Kind):
        notes.append((to("cycle_findings", cycle.pk), "All closed"))
    if cycle.status in (Cycle.Status.OVERDUE, Cycle.Status.AWAITING_INPUT):
        awaited = f"{count(len(cycle.missing_inputs), 'input')} awaited"
        notes.append((to("cycle_inputs", cycle.pk), awaited))
    return format_html(
        '<div class="cell"><a href="{}" title="{}">{}</a>{}{}</div>',
        url,
        period(cycle.start, cycle.end),
        cycle_badge(cycle),
        format_html("<small>{}</small>", signed) if cycle.frozen else "",
        format_html_join("", '<small><a href="{}">{}</a></small>', notes),
    )
