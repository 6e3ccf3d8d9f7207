"""How each arm does on the tenant's own cycles."""

from typing import Any

from django.contrib import messages
from django.db.models import Count, Exists, OuterRef, Q, QuerySet
from django.http import HttpResponseBase
from django.views.decorators.http import require_safe

from cxr_site.desk.pages import form_page, posted, render_page, to
from cxr_site.desk.tables import Column, Filter, Table
from cxr_site.desk.wording import count, period
from cxr_site.tenancy.access import TenantRequest, role_required
from cxr_site.tenancy.roles import Role
from evals.forms import KeysForm
from evals.models import Grade
from evals.services.attempts import ARMS, PRODUCT, SHADOW
from evals.services.keys import Uploaded, upload_keys
from evals.statistics import NOT_MEASURED, Rate
from evals.views.cells import arm_name, interval_column, rate_column
from evals.views.grades import mark
from reconcile.engine.wording import some_of
from reconcile.models import Cycle
from reconcile.views.badges import cycle_badge


@role_required(Role.VIEWER)
@require_safe
def cycles(request: TenantRequest) -> HttpResponseBase:
    totals = list(
        _current()
        .exclude(against="")
        .order_by()
        .values("against", "arm")
        .annotate(
            graded=Count("pk"),
            right=Count("pk", filter=Q(all_right=True)),
            broken=Count("dangerous_pass"),
            passed=Count("pk", filter=Q(dangerous_pass=True)),
        )
    )
    arms = [arm for arm in ARMS if any(total["arm"] == arm for total in totals)] or [PRODUCT]
    context = {
        "by_key": _totals(totals, Grade.Against.KEY, "No key has been uploaded."),
        "by_review": _totals(totals, Grade.Against.REVIEW, "No cycle has been graded this way."),
        "table": _by_cycle(arms),
    }
    return render_page(request, "evals/cycles.html", context)


@role_required(Role.ANALYST)
def keys(request: TenantRequest) -> HttpResponseBase:
    def upload(typed: dict[str, Any]) -> str:
        _tell(request, upload_keys(typed["file"].read(), typed["file"].name, by=request.actor))
        return to("evals_cycles")

    return form_page(
        request,
        KeysForm(posted(request), request.FILES or None),
        upload,
        title="Upload keys",
        lead="Each key goes to the cycle whose pack it names. A key changes grades, never a cycle.",
        button="Upload",
        back=to("evals_cycles"),
        back_label="Your cycles",
    )


def _tell(request: TenantRequest, uploaded: Uploaded) -> None:
    messages.success(request, f"Keys are on file for {count(len(uploaded.keys), 'cycle')}.")
    if uploaded.unmatched:
        messages.warning(
            request, f"Not stored, as no cycle uses it: {some_of(uploaded.unmatched)}."
        )


def _current() -> QuerySet[Grade]:
    return Grade.objects.filter(run__current_for__isnull=False)


def _totals(totals: list[Any], against: Grade.Against, empty: str) -> Table:
    def right(total: Any) -> Rate:
        return Rate(total["right"], total["graded"])

    rows = [t for arm in ARMS for t in totals if (t["against"], t["arm"]) == (against, arm)]
    columns = [
        Column("Arm", lambda total: total["arm"], html=lambda total: arm_name(total["arm"])),
        rate_column("All seven right", right),
        interval_column(right),
        rate_column("Dangerous passes", lambda total: Rate(total["passed"], total["broken"])),
    ]
    return Table(str(against.label), columns, rows, empty, prefix=f"{against}_")


def _by_cycle(arms: list[str]) -> Table:
    grades: dict[tuple[int | None, str], Grade] = {}

    def fetch(page: list[Cycle]) -> None:
        runs = [cycle.current_run_id for cycle in page]
        found = Grade.objects.filter(run__in=runs).defer("disagreements")
        grades.update({(grade.run_id, grade.arm): grade for grade in found})

    def against(cycle: Cycle) -> str:
        grade = grades.get((cycle.current_run_id, PRODUCT))
        if grade is None or grade.status != Grade.Status.DONE:
            return "Not graded yet"
        return grade.get_against_display() or "Nothing, until its review is done"

    def column(arm: str) -> Column:
        def right(cycle: Cycle) -> object:
            grade = grades.get((cycle.current_run_id, arm))
            return NOT_MEASURED if grade is None or grade.all_right is None else grade.all_right

        return Column(arm, right, html=lambda c: mark(grades.get((c.current_run_id, arm))))

    def having(*conditions: Q, **lookups: Any) -> Q:
        return Q(Exists(Grade.objects.filter(*conditions, run=OuterRef("current_run"), **lookups)))

    shown = {
        "": ("All", Q()),
        "wrong": ("The product was wrong", having(arm=PRODUCT, all_right=False)),
        "shadow": ("The shadow reader disagrees", having(~Q(disagreements=[]), arm=SHADOW)),
        "key": ("With a key", having(against=Grade.Against.KEY)),
    }
    columns = [
        Column("Partner", "partner.code", "partner__code", "id"),
        Column(
            "Cycle",
            lambda cycle: period(cycle.start, cycle.end),
            "end",
            "id",
            link=lambda cycle: to("cycle_grades", cycle.pk),
        ),
        Column("Verdict", "verdict", html=cycle_badge),
        Column("Graded against", against, kind="id"),
        *map(column, arms),
    ]
    return Table(
        "Graded cycles",
        columns,
        Cycle.objects.filter(current_run__isnull=False).select_related("partner"),
        empty="No cycle has run yet.",
        filters=[Filter("show", "Show", shown)],
        search=("partner__code", "partner__name"),
        search_hint="Partner",
        prepare=fetch,
        per_page=25,
    )
