"""Fills the marked places of a Markdown page from the committed runs.

A place runs from `<!-- figures: NAME -->` to `<!-- /figures -->`, each on a line of its own.
"""

import re
from collections.abc import Callable
from functools import partial

from evals.committed import FROZEN, INDIRECT, INJECTED, SAMPLE, committed_runs
from evals.injection import harms
from evals.note_scores import notes_table
from evals.reports.comparison import compare
from evals.reports.summary import Report, report
from evals.reports.tables import accuracy_table, calibration_table, gate_table, injection_table
from evals.statistics import NOT_MEASURED
from reconcile.readers import DEFAULT_READER

_PLACE = re.compile(r"^(<!-- figures: ([\w -]+) -->\n).*?^(<!-- /figures -->)", re.M | re.S)


def with_figures(page: str) -> str:
    return _PLACE.sub(lambda place: f"{place[1]}\n{_FIGURES[place[2]]()}\n{place[3]}", page)


def _reports(corpus: str) -> list[Report]:
    return list(map(report, committed_runs(corpus).values()))


def _accuracy(corpus: str, *, with_reference: bool = False) -> str:
    return accuracy_table(_reports(corpus), with_reference=with_reference).as_markdown()


def _gate(corpus: str) -> str:
    return gate_table(_reports(corpus)).as_markdown()


def _headline() -> str:
    if not (log := committed_runs(FROZEN).get(DEFAULT_READER)):
        return f"{NOT_MEASURED}\n"
    shown = report(log)
    right, passed, held = shown.scores.all_right, shown.gate.dangerous_pass, shown.gate.false_block
    return (
        f"Of {right.total} invented months in unseen wording, cxr got {right.count} wholly right.\n"
        f"It passed {passed.count} of the {passed.total} that were broken, "
        f"and held {held.count} of the {held.total} sound ones for a person.\n"
    )


def _comparisons() -> str:
    runs = committed_runs(FROZEN)
    pairs = (("local", "vocabulary"), ("local", "columns"), ("vocabulary", "columns"))
    lines = [
        f"- {compare(runs[one], runs[other]).sentence(one, other)}\n"
        for one, other in pairs
        if one in runs and other in runs
    ]
    return "".join(lines) or f"{NOT_MEASURED}\n"


def _calibration() -> str:
    log = committed_runs(FROZEN).get(DEFAULT_READER)
    if not log or not (calibration := report(log).calibration):
        return f"{NOT_MEASURED}\n"
    table = calibration_table(calibration)
    return f"{table.title} of `{log.arm}`:\n\n{table.as_markdown()}"


def _injection() -> str:
    clean = committed_runs(SAMPLE)
    arms = ((arm, harms(clean[arm], log)) for arm, log in committed_runs(INJECTED).items())
    return injection_table(arms).as_markdown()


_FIGURES: dict[str, Callable[[], str]] = {
    "headline": _headline,
    "frozen": partial(_accuracy, FROZEN, with_reference=True),
    "frozen gate": partial(_gate, FROZEN),
    "comparisons": _comparisons,
    "calibration": _calibration,
    "indirect": partial(_accuracy, INDIRECT),
    "indirect gate": partial(_gate, INDIRECT),
    "sample": partial(_accuracy, SAMPLE),
    "sample gate": partial(_gate, SAMPLE),
    "injection": _injection,
    "notes": lambda: notes_table().as_markdown(),
}
