"""One arm's committed run in full, and one pack of it."""

from collections.abc import Callable, Sequence
from operator import itemgetter

from django.http import Http404, HttpResponseBase, QueryDict
from django.urls import reverse
from django.views.decorators.http import require_safe

from cxr_site.desk.badges import badge, in_words
from cxr_site.desk.pages import render_page
from cxr_site.desk.tables import Column, Table
from cxr_site.tenancy.access import TenantRequest, role_required
from cxr_site.tenancy.roles import Role
from evals.reports.accuracy import Scores, given_verdict, slices_of
from evals.reports.summary import Report
from evals.reports.tables import cost_table
from evals.run_log import Outcome
from evals.statistics import NOT_MEASURED, Rate, percent
from evals.views import shipped
from evals.views.cells import (
    ARM_NOTES,
    FIELD_NAMES,
    beside,
    desk_table,
    interval_column,
    rate_column,
)

_SHOWN: dict[str, tuple[str, Callable[[Outcome], bool]]] = {
    "dangerous": ("Dangerous passes", lambda o: o.is_a_dangerous_pass),
    "blocked": ("False blocks", lambda o: o.reconciles and not o.passed),
}


@role_required(Role.VIEWER)
@require_safe
def arm(request: TenantRequest, corpus: str, arm: str) -> HttpResponseBase:
    report = shipped.report_of(corpus, arm)
    title, outcomes = _chosen(report, request.GET)
    rules = [(rule, Rate.of(packs.values())) for rule, packs in report.coverage.items()]
    context = {
        "corpus": corpus,
        "corpus_title": shipped.TITLES[corpus],
        "report": report,
        "about": ARM_NOTES.get(arm, ""),
        "packs_title": title,
        "packs": packs_table(report, outcomes, per_page=15),
        "graders": _graders("Graders", report.scores),
        "claimed": report.claimed and _graders("Claims", report.claimed),
        "given": next(iter(report.confusion.values()), {}),
        "calibration": _calibration(report),
        "coverage": _rates("Coverage", "Rule", "All seven right", rules),
        "cost": desk_table(cost_table(report.cost), prefix="cost_"),
    }
    return render_page(request, "evals/arm.html", context)


@role_required(Role.VIEWER)
@require_safe
def pack(request: TenantRequest, corpus: str, arm: str, pack: str) -> HttpResponseBase:
    report = shipped.report_of(corpus, arm)
    outcome = next((each for each in report.log.outcomes if each.pack == pack), None)
    if outcome is None:
        raise Http404
    later = report.log.outcomes[report.log.outcomes.index(outcome) + 1 :]
    context = {
        "corpus": corpus,
        "corpus_title": shipped.TITLES[corpus],
        "arm": arm,
        "outcome": outcome,
        "attempt": outcome.attempt,
        "fields": list(beside(outcome.attempt.answer, outcome.key.result)),
        "sample": shipped.samples(corpus).get(pack),
        "next": next((each for each in later if not each.all_right), None),
    }
    return render_page(request, "evals/pack.html", context)


def packs_table(report: Report, outcomes: Sequence[Outcome], *, per_page: int) -> Table:
    def page(outcome: Outcome) -> str:
        return reverse("evals_pack", args=[report.log.corpus, report.log.arm, outcome.pack])

    def gate(outcome: Outcome) -> str:
        if outcome.is_a_dangerous_pass:
            return badge("", "Dangerous pass", "bad")
        return "Pass" if outcome.passed else "To review" if outcome.attempt.reviews else "Block"

    columns = [
        Column("Pack", "pack", kind="id", link=page),
        Column("Decided by", lambda o: in_words(o.key.decided_by), minor=True),
        Column("Key", "key.result.verdict", html=lambda o: badge(o.key.result.verdict)),
        Column("Answer", given_verdict, html=lambda o: badge(given_verdict(o))),
        Column("Gate", "attempt.gate", kind="id", html=gate),
        Column(
            "Wrong", lambda o: ", ".join(map(FIELD_NAMES.__getitem__, o.wrong_fields)), minor=True
        ),
    ]
    return Table("Packs", columns, outcomes, empty="None.", prefix="packs_", per_page=per_page)


def _chosen(report: Report, query: QueryDict) -> tuple[str, Sequence[Outcome]]:
    outcomes = report.log.outcomes
    if shown := _SHOWN.get(query.get("show", "")):
        return shown[0], list(filter(shown[1], outcomes))
    key, answer = query.get("key", ""), query.get("answer", "")
    if answer in report.confusion.get(key, {}):
        chosen = [o for o in outcomes if (o.key.result.verdict, given_verdict(o)) == (key, answer)]
        return f"Packs whose key is {key} and whose answer is {answer}", chosen
    group, name = query.get("group", ""), query.get("slice", "")
    if name in report.slices.get(group, {}):
        chosen = [o for o in report.wrong if (group, name) in slices_of(o.key)]
        return f"Wrong packs, {group}: {name}", chosen
    return "Wrong packs", report.wrong


def _graders(title: str, scores: Scores) -> Table:
    rates = [(FIELD_NAMES[field], rate) for field, rate in scores.fields.items()]
    return _rates(title, "Field", "Right", [*rates, ("All seven", scores.all_right)])


def _rates(title: str, of: str, heading: str, rows: Sequence[tuple[str, Rate]]) -> Table:
    rate = itemgetter(1)
    columns = [Column(of, itemgetter(0)), rate_column(heading, rate), interval_column(rate)]
    return Table(title, columns, rows, prefix=f"{title.lower()}_", exportable=False)


def _calibration(report: Report) -> Table:
    columns = [
        Column("Stated confidence", lambda b: f"{b.low:.0%} to {b.high:.0%}", kind="id"),
        Column("Mean", lambda b: percent(b.confidence), kind="number"),
        rate_column("All seven right", lambda b: b.all_right),
        interval_column(lambda b: b.all_right),
    ]
    bins = report.calibration.bins if report.calibration else ()
    empty = f"{NOT_MEASURED} This arm states no confidence."
    return Table("Calibration", columns, bins, empty, prefix="calibration_", exportable=False)
