"""Addresses that many pages link to."""

from cxr_site.desk.pages import to
from reconcile.models import Cycle


def case(number: str) -> str:
    return to("case", q=number)


def row(cycle_id: int, row_id: str) -> str:
    return to("cycle_rows", cycle_id, q=row_id)


def named_cycle(cycle: Cycle) -> tuple[str, str]:
    return cycle.title, to("cycle", cycle.pk)


def open_findings(cycle: Cycle) -> str:
    """The cycle's own tab has only those that its current run states."""
    if cycle.vanished_findings:
        return to("findings", cycle=cycle.pk)
    return to("cycle_findings", cycle.pk, status="unclosed")
