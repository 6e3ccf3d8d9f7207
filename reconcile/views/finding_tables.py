"""Findings as tables: as a run states them, and as work."""

from datetime import date, timedelta
from typing import Any

from django.db.models import Case, F, Q, QuerySet, Value, When
from django.utils.dateformat import format as format_date
from django.utils.html import format_html
from django.utils.safestring import SafeString

from agreements.models import Partner
from cxr_site.accounts.models import User
from cxr_site.desk.badges import badge, in_words
from cxr_site.desk.pages import to
from cxr_site.desk.tables import Column, Filter, Table
from cxr_site.desk.wording import dated, period
from reconcile.engine.records import Seriousness
from reconcile.engine.references import search_keys
from reconcile.engine.results import Kind
from reconcile.forms.findings import possible_owners
from reconcile.models import Cycle, Finding, Run, RunRow
from reconcile.models.rows import PRODUCT_SEPARATOR
from reconcile.services.findings import facets
from reconcile.views import charts
from reconcile.views.wording import version_name

AGES = {
    "over-90": ("Over 90 days", 91, None),
    "31-90": ("31 to 90 days", 31, 90),
    "8-30": ("8 to 30 days", 8, 30),
    "0-7": ("Up to 7 days", None, 7),
}
UNCLOSED = ("Not closed", ~Q(status=Finding.Status.CLOSED))
_STATUSES = {status.value: (status.label, Q(status=status)) for status in Finding.Status}

KIND = Column(
    "Finding",
    lambda finding: in_words(finding.kind),
    "kind",
    link=lambda finding: to("finding", finding.pk),
    html=lambda finding: badge(finding.kind),
)
CASE = Column("Case", "case", "case", "id", html=lambda finding: _numbers(finding))
VERSION = Column("Version", lambda finding: version_name(finding.version), minor=True)
OWNER = Column("Owner", lambda finding: finding.owner and str(finding.owner), kind="id", minor=True)
WORK_ONLY_EXPORTED = [
    Column("Cause", lambda finding: finding.get_cause_display(), on_page=False),
    Column("Corrective action", "corrective_action", on_page=False),
    Column("Reason for closing", "closing_reason", on_page=False),
    Column("Excused", "excused", on_page=False),
    Column("Our number", "our_case", on_page=False),
    Column("Partner's number", "partner_case", on_page=False),
]


def _numbers(finding: Finding) -> SafeString:
    whose = "ours" if finding.direction == "inbound" else "theirs"
    return format_html(
        '<a href="{}">{}</a><small>{}</small>',
        to("finding", finding.pk),
        finding.case,
        finding.other_case and f"{whose}: {finding.other_case}",
    )


def _over(first: object, second: object) -> SafeString:
    return format_html("{}<small>{}</small>", first, second)


def _status(finding: Finding) -> SafeString:
    outcome = "" if finding.outcome == Finding.Outcome.STANDS else finding.get_outcome_display()
    outcome = "Excused" if finding.excused else outcome
    return _over(badge(finding.status), outcome)


STATUS = Column("Status", lambda finding: in_words(finding.status), "status", html=_status)


def age_bands(today: date) -> dict[str, tuple[str, Q]]:
    return _bands("first_seen", today)


def _bands(field: str, today: date) -> dict[str, tuple[str, Q]]:
    bands = {}
    for name, (label, least, most) in AGES.items():
        old_enough = Q(**{f"{field}__lte": today - timedelta(least)}) if least else Q()
        young_enough = Q(**{f"{field}__gte": today - timedelta(most)}) if most else Q()
        bands[name] = label, old_enough & young_enough
    return bands


def worklist(findings: QuerySet[Finding], me: User, today: date, select: str) -> Table:
    owners = {"": ("Anyone", Q()), "me": ("Me", Q(owner=me)), "nobody": ("Nobody", Q(owner=None))}
    owners |= {str(user.pk): (str(user), Q(owner=user)) for user in possible_owners()}
    return Table(
        "Findings",
        [
            KIND,
            CASE,
            VERSION,
            Column("Partner", "partner.code", "partner__code", "id", _partner_link, minor=True),
            Column("Cycle", _period, "cycle__end", "id", _cycle_link, minor=True),
            Column("Direction", _direction, "block", "id", minor=True),
            Column("Product", _products, "products", html=_product_and_tier, minor=True),
            Column("Seriousness", lambda finding: in_words(finding.seriousness), on_page=False),
            Column("Deadline", "deadline", "deadline", "date", minor=True),
            Column("Days over", "days", "days", "number", minor=True),
            Column("First seen", "first_seen", on_page=False),
            Column("Age in days", "age", kind="number", minor=True),
            OWNER,
            STATUS,
            Column("Row", "row_id", on_page=False),
            Column("Outcome", lambda finding: finding.get_outcome_display(), on_page=False),
            *WORK_ONLY_EXPORTED,
        ],
        findings.select_related("partner", "cycle", "owner"),
        empty="No findings are open.",
        filters=[
            Filter("status", "Status", {"": UNCLOSED, **_STATUSES, "all": ("All", Q())}),
            _kind_filter(),
            *_facets(today),
            Filter("owner", "Owner", owners),
            Filter("age", "Age", {"": ("Any", Q()), **age_bands(today)}),
            Filter.on("outcome", "Outcome", "outcome", Finding.Outcome.choices),
        ],
        search=_find,
        search_hint="Case, row or partner",
        select=select,
        keep=("cycle",),
    )


def stated_by(run: Run, select: str = "") -> Table:
    """The worst kind first, and within it the most days over."""
    rows: dict[str, RunRow] = {}

    def fetch(page: list[Any]) -> None:
        rows.update({r.row_id: r for r in run.rows.filter(row_id__in={f.row for f in page})})

    def timeline(finding: Any) -> SafeString:
        row = rows[finding.row]
        line = charts.timeline(row, finding.kind, finding.due, run.as_at or row.date)
        return charts.small_timeline(line)

    def why(finding: Any) -> SafeString:
        return format_html(
            "{}<small>Rule {} · {}</small>",
            dated(finding.arithmetic),
            finding.rule,
            rows[finding.row].source or finding.row,
        )

    stated = {"row": "row_id", "over": "days", "due": "deadline"}
    stated |= {name: name for name in ("rule", "arithmetic")}
    rank = Case(*(When(kind=kind.value, then=Value(at)) for at, kind in enumerate(Kind)))
    findings = (
        Finding.objects.filter(sightings__run=run)
        .annotate(**{name: F(f"sightings__{field}") for name, field in stated.items()})
        .select_related("owner")
        .order_by(rank, F("over").desc(nulls_last=True), "pk")
    )
    return Table(
        "Findings",
        [
            KIND,
            CASE,
            VERSION,
            Column("Days over", "over", "over", "number", minor=True),
            Column("Why", "arithmetic", kind="prose", html=why, minor=True),
            Column("Timeline", "due", html=timeline, minor=True, in_export=False),
            OWNER,
            STATUS,
            Column("Row", "row", on_page=False),
            Column("Rule", "rule", on_page=False),
            Column("Source", lambda finding: rows[finding.row].source, on_page=False),
            *WORK_ONLY_EXPORTED,
        ],
        findings,
        empty="This run has no findings.",
        filters=[
            _kind_filter(),
            Filter("status", "Status", {"": ("All", Q()), "unclosed": UNCLOSED, **_STATUSES}),
        ],
        search=_find,
        search_hint="Case or row",
        prepare=fetch,
        select=select,
    )


def _facets(today: date) -> list[Filter]:
    partners = Partner.objects.order_by("code").values_list("pk", "code")
    months = {
        f"{month:%Y-%m}": (format_date(month, "F Y"), facets.of_month(month))
        for month in Cycle.objects.dates("end", "month", "DESC")
    }
    listed = Finding.objects.order_by().values_list("products", flat=True).distinct()
    names = sorted({name for each in listed for name in each.split(PRODUCT_SEPARATOR) if name})
    products = {name: (name, facets.of_product(name)) for name in names}
    tiers = [(tier.value, in_words(tier)) for tier in Seriousness]
    return [
        Filter.on("partner", "Partner", "partner", list(partners)),
        Filter("month", "Month", {"": ("All", Q()), **months}),
        Filter("direction", "Direction", {"": ("Both", Q()), **facets.DIRECTIONS}),
        Filter("product", "Product", {"": ("All", Q()), **products}),
        Filter.on("seriousness", "Seriousness", "seriousness", tiers),
        Filter("deadline", "Since the deadline", {"": ("Any", Q()), **_bands("deadline", today)}),
    ]


def _direction(finding: Finding) -> str:
    return facets.DIRECTIONS[finding.direction][0]


def _products(finding: Finding) -> str:
    return "; ".join(finding.product_list)


def _product_and_tier(finding: Finding) -> SafeString:
    return _over(_products(finding), in_words(finding.seriousness))


def _kind_filter() -> Filter:
    return Filter.on("kind", "Kind", "kind", [(kind.value, in_words(kind)) for kind in Kind])


def _find(words: str) -> Q:
    by_case = Q(case__icontains=words) | Q(other_case__icontains=words)
    by_case |= Q(case_key__in=search_keys(words))
    return by_case | Q(row_id=words.upper()) | Q(partner__code__iexact=words)


def _period(finding: Finding) -> str:
    return period(finding.cycle.start, finding.cycle.end)


def _partner_link(finding: Finding) -> str:
    return to("partner", finding.partner_id)


def _cycle_link(finding: Finding) -> str:
    return to("cycle", finding.cycle_id)
