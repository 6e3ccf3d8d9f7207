"""A cycle's summary, its rows and its runs."""

from dataclasses import dataclass, replace
from typing import Any

from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST, require_safe
from django_htmx.http import HttpResponseClientRefresh

from agreements.contract.procedures import OPTIONAL_BLOCKS, Block
from cxr_site.desk.badges import badge, in_words
from cxr_site.desk.pages import refusals_as_messages, render_page, to
from cxr_site.desk.tables import Column, Table
from cxr_site.desk.wording import dated
from cxr_site.tenancy.access import TenantRequest, role_required
from cxr_site.tenancy.roles import Role
from reconcile.engine.records import ID_PREFIXES
from reconcile.engine.results import Kind
from reconcile.exports.statement import Statement, result_of
from reconcile.models import Cycle, Run
from reconcile.services.cycles.schedule import SCHEDULE
from reconcile.services.intake.shares import INTAKE
from reconcile.services.runs.comparison import since_last_run
from reconcile.services.runs.execution import WORKER
from reconcile.services.runs.new_terms import AGREEMENTS
from reconcile.services.runs.queueing import request_run
from reconcile.views import finding_tables, row_tables
from reconcile.views.badges import standing
from reconcile.views.wording import block_name

WORST_SHOWN = 5

_AUTOMATIC = {actor.label for actor in (AGREEMENTS, INTAKE, SCHEDULE, WORKER)}
_MEANINGS = {
    Kind.MISSING: "no counterpart, though the time allowed has passed",
    Kind.LATE: "sent, received or logged after the agreed deadline",
    Kind.MISMATCH: "two records of one case disagree",
    Kind.OUT_OF_SCOPE: "a product or country that the agreement does not cover",
    Kind.DUPLICATE: "the same report, exchanged or logged more than once",
}


def get_cycle(cycle_id: int) -> Cycle:
    return get_object_or_404(Cycle.objects.select_related("partner", "current_run"), pk=cycle_id)


@role_required(Role.VIEWER)
@require_safe
def summary(request: TenantRequest, cycle_id: int) -> HttpResponseBase:
    cycle = get_cycle(cycle_id)
    context: dict[str, Any] = {"cycle": cycle}
    context["words"], context["tone"] = standing(cycle)
    if cycle.status == Cycle.Status.DONE and cycle.current_run:
        context |= _answer(cycle, cycle.current_run)
    return render_page(request, "reconcile/cycle_summary.html", context)


@role_required(Role.VIEWER)
@require_safe
def side(request: TenantRequest, cycle_id: int, block: Block) -> HttpResponseBase:
    cycle = get_cycle(cycle_id)
    tables = {"table": row_tables.side(cycle, block), "strays": row_tables.strays(cycle, block)}
    return render_page(request, "reconcile/cycle_rows.html", {"cycle": cycle, **tables})


@role_required(Role.VIEWER)
@require_safe
def rows(request: TenantRequest, cycle_id: int) -> HttpResponseBase:
    cycle = get_cycle(cycle_id)
    context = {"cycle": cycle, "table": row_tables.every_row(cycle)}
    return render_page(request, "reconcile/cycle_rows.html", context)


@role_required(Role.ANALYST)
@require_POST
def start_run(request: TenantRequest, cycle_id: int) -> HttpResponseBase:
    cycle = get_cycle(cycle_id)
    with refusals_as_messages(request):
        request_run(cycle, by=request.actor)
    return redirect("cycle", cycle.pk)


@role_required(Role.VIEWER)
@require_safe
def progress(request: TenantRequest, cycle_id: int) -> HttpResponse:
    """Polled while a cycle runs."""
    cycle = get_cycle(cycle_id)
    if cycle.status != Cycle.Status.RUNNING:
        return HttpResponseClientRefresh()
    return render(request, "reconcile/parts/progress.html", {"cycle": cycle})


@role_required(Role.VIEWER)
@require_safe
def runs(request: TenantRequest, cycle_id: int) -> HttpResponseBase:
    cycle = get_cycle(cycle_id)
    columns = [
        Column("Asked for", "requested_at", kind="date", link=lambda r: to("run", r.pk)),
        Column("Result", _result, html=lambda run: badge("", _result(run), "plain")),
        Column("Findings", lambda run: run.counts.get("findings"), kind="number"),
        Column("To review", lambda run: run.counts.get("review"), kind="number"),
        Column("Why it ran", lambda run: dated(run.error or run.reason), kind="prose", minor=True),
        Column("By", lambda run: _asked_by(run) or "Automatic", minor=True),
        Column("Current", lambda run: run.pk == cycle.current_run_id or None),
    ]
    table = Table("Runs", columns, cycle.runs.all(), empty="This cycle has not run yet.")
    return render_page(request, "reconcile/cycle_runs.html", {"cycle": cycle, "table": table})


@role_required(Role.VIEWER)
@require_safe
def run(request: TenantRequest, run_id: int) -> HttpResponseBase:
    shown = get_object_or_404(Run.objects.select_related("cycle__partner"), pk=run_id)
    changes = since_last_run(shown)
    columns = [
        Column("Finding", lambda f: in_words(f.kind), html=lambda f: badge(f.kind)),
        Column("Case", "finding.case", kind="id", link=lambda f: to("finding", f.finding_id)),
        Column("Why", lambda stated: dated(stated.arithmetic), kind="prose"),
        Column("Now", lambda stated: stated.finding.get_outcome_display()),
    ]
    context = {
        "cycle": shown.cycle,
        "run": shown,
        "asked_by": _asked_by(shown),
        "result": _result(shown),
        "table": finding_tables.stated_by(shown),
        "new": Table("New findings", columns, changes.new, "None.", prefix="new_"),
        "gone": Table("Findings that are gone", columns, changes.gone, "None.", prefix="gone_"),
    }
    return render_page(request, "reconcile/run.html", context)


def _asked_by(run: Run) -> str:
    """Empty if a change or the schedule set it off."""
    return "" if run.requested_by in _AUTOMATIC else run.requested_by


def _result(run: Run) -> str:
    if run.status != Run.Status.DONE:
        return in_words(run.status)
    cycle = run.cycle
    if run.pk == cycle.current_run_id and cycle.status == Cycle.Status.DONE:
        return standing(cycle)[0]
    return result_of(run.verdict, run.gate, 0)[0]


@dataclass(frozen=True, slots=True)
class Tally:
    block: str
    name: str
    rows: int
    states: list[tuple[str, int]]


def _answer(cycle: Cycle, run: Run) -> dict[str, Any]:
    findings = finding_tables.stated_by(run)
    columns = [c for c in findings.columns if c.heading not in ("Version", "Owner", "Timeline")]
    worst = list(findings.rows[:WORST_SHOWN]) if run.counts["findings"] else []
    changes, statement = since_last_run(run), Statement.of(run)
    warnings = [each for each in run.warnings if each not in run.not_checked]  # said once
    return {
        "run": run,
        "warnings": warnings,
        "all_warnings": run.counts["warnings"] - (len(run.warnings) - len(warnings)),
        "worst": replace(
            findings, columns=columns, rows=worst, filters=(), search=(), exportable=False
        ),
        "kinds": [(k, run.counts["kinds"][k], _MEANINGS[Kind(k)]) for k in run.exceptions],
        "tallies": [_tally(run, block) for block in ID_PREFIXES if _was_given(run, block)],
        "checks": list(statement.checks()),
        "rates": statement.rates(),
        "closures": statement.closed(),
        "previous": changes.previous and _result(changes.previous),
        "new": changes.new.count(),
        "gone": changes.gone.count(),
    }


def _was_given(run: Run, block: Block) -> bool:
    return block not in OPTIONAL_BLOCKS or block in run.checked or run.counts["blocks"][block] > 0


def _tally(run: Run, block: Block) -> Tally:
    states = sorted(run.counts["states"][block].items(), key=lambda state: -state[1])
    return Tally(block.value, block_name(block), run.counts["blocks"][block], states)
