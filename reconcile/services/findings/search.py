"""Finding rows: a case's history, and what stands beside a page of rows."""

from collections.abc import Iterable

from cxr_site.storage.lookups import AnyOf
from reconcile.engine.references import same_case, search_key
from reconcile.models import Finding, RunRow


def find_case(text: str) -> list[RunRow]:
    """A case's rows in every cycle's current run, oldest cycle first, with those they pair with.

    Any spelling that R-1 allows finds it.
    """
    rows = RunRow.objects.current().select_related("run__cycle__partner")
    candidates = rows.filter(case_key=_key(text)).exclude(case_key="")
    found = {row.pk: row for row in candidates if same_case(row.case, text.strip())}
    # A re-pointed acknowledgement, or a row under the partner's number, is spelt otherwise.
    wanted = {(row.run.cycle_id, other) for row in found.values() for other, _ in row.pairs or ()}
    if wanted:
        paired = rows.filter(
            AnyOf("run__cycle_id", {cycle for cycle, _ in wanted}),
            AnyOf("row_id", {row_id for _, row_id in wanted}),
        )
        found |= {row.pk: row for row in paired if (row.run.cycle_id, row.row_id) in wanted}
    return sorted(
        found.values(), key=lambda row: (row.run.cycle.end, row.run.cycle_id, row.date, row.pk)
    )


def findings_of_case(text: str) -> list[Finding]:
    candidates = Finding.objects.filter(case_key=_key(text)).select_related("cycle", "partner")
    return [finding for finding in candidates if same_case(finding.case, text.strip())]


def counterparts(rows: Iterable[RunRow]) -> dict[str, RunRow]:
    """For rows of one cycle's current run, all the rows that they pair with, by row id."""
    page = list(rows)
    ids = {other for row in page for other, _ in row.pairs or ()}
    if not ids:
        return {}
    paired = RunRow.objects.of(page[0].run.cycle.current_run).filter(AnyOf("row_id", ids))
    return {row.row_id: row for row in paired}


def _key(text: str) -> str:
    return search_key("".join(filter(str.isprintable, " ".join(text.split()))))
