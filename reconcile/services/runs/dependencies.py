"""What on file can bear on a run, so that a change to anything else leaves it alone."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import date
from typing import Any

from agreements.contract.product_names import readings_of
from agreements.models import AgreementVersion
from agreements.on_file import terms_on_file
from cxr_site.text import digest, squash
from reconcile.engine.records import CaseRow, LogRow
from reconcile.engine.run_input import RunInput
from reconcile.engine.serialisation import to_json
from reconcile.models import Cycle, Run
from reconcile.services.runs.assembly import Gathered


def of(run_input: RunInput, gathered: Gathered) -> dict[str, Any]:
    """`Run.depends_on`. A run without it, as release 0.1.0 stored them, depends on everything."""
    pack = run_input.pack
    rows = list(pack.rows())
    printed = {name for row in rows if not isinstance(row, LogRow) for name in row.products}
    for terms in filter(None, (pack.terms, gathered.on_file.terms)):
        printed.update(terms.products, (each.product for each in terms.amendments))
        printed.update(each.product for each in terms.limited_windows)
    day0 = min([pack.cycle_start, *(row.day0 for row in rows if isinstance(row, CaseRow))])
    return {
        "products": sorted(_spellings(printed) - {""}),
        "first_day": min([day0, *(row.date for row in rows)]).isoformat(),
        "terms_from": (pack.cycle_start if gathered.is_printed else day0).isoformat(),
        "terms": _terms_until(gathered.on_file.versions, pack.as_at),
    }


def names_product(run: Run, names: Iterable[str]) -> bool:
    return not (run.depends_on and _spellings(names).isdisjoint(run.depends_on["products"]))


def counts_days(run: Run, days: Iterable[date]) -> bool:
    if not (run.depends_on and run.as_at):
        return True
    return any(date.fromisoformat(run.depends_on["first_day"]) <= day <= run.as_at for day in days)


def ran_on_other_terms(run: Run, cycle: Cycle) -> bool:
    """Quick enough for a page."""
    as_at = run.as_at or date.max
    if run.depends_on:
        first = date.fromisoformat(run.depends_on["terms_from"])
        versions = terms_on_file(cycle.partner, first, cycle.end).versions
        return bool(_terms_until(versions, as_at) != run.depends_on["terms"])
    last = terms_on_file(cycle.partner, cycle.start, cycle.end).versions[-1:]
    used = [run.agreement] if run.agreement else []
    return _terms_until(last, as_at) != _terms_until(used, as_at)


def _terms_until(versions: Sequence[AgreementVersion], as_at: date) -> str:
    """A further amendment makes a new revision, and says nothing of a cycle that it comes after."""
    return digest(
        [
            to_json(replace(t, amendments=tuple(a for a in t.amendments if a.effective <= as_at)))
            for t in (version.as_terms() for version in versions)
        ]
    )


def _spellings(names: Iterable[str]) -> set[str]:
    return {squash(reading) for name in names for reading in readings_of(name)}
