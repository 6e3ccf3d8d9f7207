"""The board: every arm on one corpus, side by side."""

from collections.abc import Sequence
from functools import partial

from django.http import Http404, HttpResponseBase
from django.urls import reverse
from django.views.decorators.http import require_safe

from cxr_site.desk.badges import in_words
from cxr_site.desk.pages import render_page
from cxr_site.desk.tables import Column, Table
from cxr_site.tenancy.access import TenantRequest, role_required
from cxr_site.tenancy.roles import Role
from evals import committed
from evals.arms.floors import FLOORS
from evals.injection import harms
from evals.reports.accuracy import SLICE_GROUPS
from evals.reports.comparison import NotComparableError, compare
from evals.reports.cost import money
from evals.reports.reference import LABEL, LOST_TO_A_HOSTILE_NOTE, REFERENCE
from evals.reports.summary import Report
from evals.reports.tables import injection_table
from evals.statistics import Rate, percent
from evals.views import shipped
from evals.views.arm import packs_table
from evals.views.cells import arm_name, desk_table, interval_column, rate_column
from reconcile.readers import DEFAULT_READER

_PRODUCT_ARMS = ("local", "hosted", "whole-pack", "vocabulary")
_ORDER = (*_PRODUCT_ARMS, *reversed(FLOORS))


@role_required(Role.VIEWER)
@require_safe
def board(request: TenantRequest, corpus: str = committed.FROZEN) -> HttpResponseBase:
    if corpus not in shipped.TITLES:
        raise Http404
    by_arm = shipped.reports(corpus)
    reports = [by_arm[arm] for arm in dict.fromkeys((*_ORDER, *by_arm)) if arm in by_arm]
    leader = by_arm.get(DEFAULT_READER) or next(iter(reports), None)
    group = request.GET.get("slice", "")
    group = group if group in SLICE_GROUPS else SLICE_GROUPS[0]
    context = {
        "corpus": corpus,
        "about": shipped.ABOUT[corpus],
        "leader": leader,
        "unmeasured": [arm for arm in _PRODUCT_ARMS if arm not in by_arm],
        "accuracy": _accuracy(reports),
        "comparisons": _comparisons(leader, by_arm) if leader else [],
        "reference": _reference(),
        "reference_label": LABEL,
        "gate": _gate(reports),
        "groups": SLICE_GROUPS,
        "group": group,
        "slices": _slices(reports, group),
        "wrong": leader and packs_table(leader, leader.wrong, per_page=10),
        "injection": _injection(by_arm) if corpus == committed.SAMPLE else None,
        "reference_lost": LOST_TO_A_HOSTILE_NOTE,
    }
    return render_page(request, "evals/board.html", context)


def _page(report: Report, **query: str) -> str:
    return reverse("evals_arm", args=[report.log.corpus, report.log.arm], query=query)


def _packs(report: Report, **query: str) -> str:
    return f"{_page(report, **query)}#packs"


_ARM = Column("Arm", "log.arm", kind="id", html=lambda r: arm_name(r.log.arm, _page(r)))


def _accuracy(reports: Sequence[Report]) -> Table:
    columns = [
        _ARM,
        rate_column("All seven right", lambda r: r.scores.all_right, link=_packs),
        interval_column(lambda r: r.scores.all_right),
        rate_column("Decided by a note", lambda r: r.decided_by("note")),
        rate_column("Decided by columns", lambda r: r.decided_by("columns")),
        rate_column("Verdict right", lambda r: r.scores.fields["verdict"]),
        rate_column("Falsely RECONCILED", lambda r: r.gate.false_reconciled),
        Column("Per pack", lambda r: money(r.cost.per_pack), kind="number"),
    ]
    return Table("Accuracy", columns, reports, empty="No run is committed.", prefix="accuracy_")


def _reference() -> Table:
    columns = [
        Column(f"Reference, {LABEL}", lambda one: one.name.capitalize(), kind="id"),
        rate_column("All seven right", lambda one: one.all_right),
        interval_column(lambda one: one.all_right),
        rate_column("Decided by a note", lambda one: one.decided_by_note),
        rate_column("Decided by columns", lambda one: one.decided_by_columns),
        rate_column("Verdict right", lambda one: one.verdict),
        Column(
            "Falsely RECONCILED",
            lambda one: f"{one.false_reconciled} in {one.all_right.total} packs",
            kind="number",
        ),
        Column("Per pack", lambda one: money(one.dollars_per_pack), kind="number"),
    ]
    return Table("Reference", columns, REFERENCE, prefix="reference_", exportable=False)


def _gate(reports: Sequence[Report]) -> Table:
    dangerous, blocked = (partial(_packs, show=what) for what in ("dangerous", "blocked"))
    columns = [
        _ARM,
        rate_column("Dangerous passes", lambda r: r.gate.dangerous_pass, link=dangerous),
        interval_column(lambda r: r.gate.dangerous_pass),
        rate_column("False blocks", lambda r: r.gate.false_block, link=blocked),
        Column("Balanced accuracy", lambda r: percent(r.gate.balanced_accuracy), kind="number"),
        rate_column("Packs with a review", lambda r: r.gate.reviewed),
        Column("Refusal hits", lambda r: len(r.refusals), kind="number"),
    ]
    return Table("Gate", columns, reports, empty="No run is committed.", prefix="gate_")


def _slices(reports: Sequence[Report], group: str) -> Table:
    def right(report: Report, name: str) -> Rate:
        scores = report.slices[group].get(name)
        return scores.all_right if scores else Rate(0, 0)

    def packs(report: Report, name: str) -> str:
        return _packs(report, group=group, slice=name)

    columns = [
        Column(group.capitalize(), in_words, kind="id"),
        *(rate_column(r.log.arm, partial(right, r), link=partial(packs, r)) for r in reports),
    ]
    names = sorted({name for report in reports for name in report.slices[group]})
    return Table("Slices", columns, names, empty="Not measured.", prefix="slices_")


def _comparisons(leader: Report, by_arm: dict[str, Report]) -> list[str]:
    sentences = []
    for arm in (*_PRODUCT_ARMS, "columns"):
        if arm in by_arm and arm != leader.log.arm:
            try:
                sentences.append(compare(leader.log, by_arm[arm].log).sentence(leader.log.arm, arm))
            except NotComparableError as error:
                sentences.append(f"{str(error).capitalize()}.")
    return sentences


def _injection(clean: dict[str, Report]) -> Table:
    attacked = shipped.reports(committed.INJECTED)
    arms = [arm for arm in _ORDER if arm in clean and arm in attacked]
    table = injection_table((arm, harms(clean[arm].log, attacked[arm].log)) for arm in arms)
    return desk_table(table, prefix="injection_")
