"""The list of partners, and how the exchange with one of them is going."""

from typing import Any

from django.contrib import messages
from django.db.models import Count, F, Func, OuterRef, Q, Subquery
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404
from django.views.decorators.http import require_safe

from agreements.models import AgreementVersion, Partner
from cxr_site.desk.forms import ReasonForm
from cxr_site.desk.pages import form_page, posted, render_page, to
from cxr_site.desk.tables import Column, Filter, Table
from cxr_site.desk.wording import count
from cxr_site.tenancy.access import TenantRequest, has_role, role_required
from cxr_site.tenancy.roles import Role
from reconcile.formats.listings.cross_references import read_cross_references
from reconcile.forms.cycles import CrossReferenceForm, OpenCycleForm
from reconcile.models import CrossReference, Cycle, Finding, OnTimeRate
from reconcile.services.cycles.lifecycle import open_cycle
from reconcile.services.review.cross_references import add_cross_references, remove_cross_reference
from reconcile.views import charts, cycle_list, finding_tables

CYCLES_CHARTED = 12


@role_required(Role.VIEWER)
@require_safe
def partners(request: TenantRequest) -> HttpResponseBase:
    unclosed = Finding.objects.unclosed().filter(partner=OuterRef("pk")).order_by()
    agreements = AgreementVersion.objects.current().filter(partner=OuterRef("pk"))
    rows = Partner.objects.annotate(
        unclosed=Subquery(unclosed.annotate(n=Func(F("pk"), function="COUNT")).values("n")),
        agreement=Subquery(agreements.reverse().values("reference")[:1]),
    )
    columns = [
        Column("Partner", "code", "code", "id", lambda p: to("partner", p.pk)),
        Column("Name", "name", "name"),
        Column(
            "Agreement",
            lambda partner: partner.agreement or "None on file",
            "agreement",
            "id",
            lambda partner: to("partner_agreement", partner.pk),
        ),
        Column("Cycles", lambda partner: partner.get_cadence_display(), "cadence", minor=True),
        Column("Procedure", "procedure", "procedure", "id", minor=True),
        Column(
            "Open findings",
            lambda partner: partner.unclosed or None,
            "unclosed",
            "number",
            lambda partner: to("findings", partner=partner.pk),
        ),
    ]
    shown = {"": ("All", Q()), "active": ("Active", Q(active=True))}
    table = Table(
        "Partners",
        columns,
        rows,
        empty="There are no partners yet.",
        filters=[Filter("show", "Show", shown | {"inactive": ("Inactive", Q(active=False))})],
        search=("code", "name"),
        search_hint="Find a partner",
    )
    return render_page(request, "reconcile/partners.html", {"table": table})


@role_required(Role.VIEWER)
@require_safe
def partner(request: TenantRequest, partner_id: int) -> HttpResponseBase:
    shown = get_object_or_404(Partner, pk=partner_id)
    bands = finding_tables.age_bands(request.tenant.today())
    by_age = (
        Finding.objects.unclosed()
        .filter(partner=shown)
        .aggregate(
            **{f"age{at}": Count("pk", filter=q) for at, (_, q) in enumerate(bands.values())}
        )
    )
    context = {
        "partner": shown,
        "has_agreement": shown.agreements.exists(),
        "ages": [(name, bands[name][0], n) for name, n in zip(bands, by_age.values(), strict=True)],
        "trends": _trends(shown),
        "cycles": Table(
            f"Cycles of {shown.code}",
            cycle_list.COLUMNS,
            shown.cycles.all(),
            empty="There are no cycles yet. Uploading a month's files opens the first.",
            per_page=24,
        ),
    }
    return render_page(request, "reconcile/partner.html", context)


@role_required(Role.ANALYST)
def cycle_open(request: TenantRequest, partner_id: int) -> HttpResponseBase:
    owner = get_object_or_404(Partner, pk=partner_id)
    return form_page(
        request,
        OpenCycleForm(posted(request)),
        lambda days: to("cycle", open_cycle(owner, by=request.actor, **days).pk),
        title="Open a cycle",
        lead="For dates of your own choosing. An upload opens the usual month or quarter itself.",
        button="Open the cycle",
        back=to("partner", owner.pk),
        back_label=owner.code,
    )


@role_required(Role.VIEWER, to_change=Role.ANALYST)
def cross_references(request: TenantRequest, partner_id: int) -> HttpResponseBase:
    owner = get_object_or_404(Partner, pk=partner_id)

    def add(typed: dict[str, Any]) -> str:
        file = typed["file"]
        pairs = [(typed["one"], typed["other"])] if typed["one"] else []
        pairs += read_cross_references(file.read(), file.name) if file else ()
        added = add_cross_references(owner, pairs, by=request.actor)
        messages.success(request, f"Added {count(added, 'pair')}.")
        return request.path

    columns = [
        Column("One number", "one", "one", "id"),
        Column("The other", "other", "other", "id"),
    ]
    if has_role(request, Role.ANALYST):
        columns.append(Column("Action", lambda _: "Remove", link=_removal, in_export=False))
    table = Table(
        "Case numbers",
        columns,
        owner.cross_references.all(),
        empty="None. They are needed only where the two sides number one case differently.",
        search=("one", "other"),
    )
    form = CrossReferenceForm(posted(request), request.FILES or None)
    return form_page(
        request, form, add, "reconcile/partner_numbers.html", partner=owner, table=table
    )


@role_required(Role.ANALYST)
def cross_reference_remove(request: TenantRequest, crossreference_id: int) -> HttpResponseBase:
    row = get_object_or_404(CrossReference, pk=crossreference_id)
    back = to("partner_numbers", row.partner_id)

    def remove(typed: dict[str, Any]) -> str:
        remove_cross_reference(row, by=request.actor, **typed)
        return back

    form = ReasonForm(posted(request))
    return form_page(request, form, remove, title=f"Remove {row}", button="Remove", back=back)


def _removal(row: CrossReference) -> str:
    return to("cross_reference_remove", row.pk)


def _trends(partner: Partner) -> list[charts.Trend]:
    cycles = list(partner.cycles.filter(status=Cycle.Status.DONE)[:CYCLES_CHARTED])[::-1]
    rates = list(OnTimeRate.objects.filter(run__in=[cycle.current_run_id for cycle in cycles]))
    trends = (
        charts.on_time_trend(title, cycles, (rate for rate in rates if rate.direction == direction))
        for direction, title in (("outbound", "Sent on time"), ("inbound", "Received on time"))
    )
    return [trend for trend in trends if trend]


def printed_terms(request: HttpRequest, partner: Partner) -> dict[str, object] | None:
    """For the agreement's page: the latest pack, whose terms can be put on file."""
    printed = partner.cycles.exclude(pack=None).select_related("pack").first()
    return {"printed": printed, "has_terms": partner.agreements.exists()} if printed else None


def first_upload(partner: Partner) -> tuple[str, str] | None:
    if partner.cycles.exists():
        return None
    return "Now upload a month's files.", to("upload", partner=partner.pk)
