"""Rows that came after a cycle was signed, and that it would have taken or asked about."""

from typing import NamedTuple

from django.db.models import Q

from reconcile.models import Cycle, FileShare, Run
from reconcile.services.intake import doubts, misfiling
from reconcile.services.intake.account import Went, Whereabouts, cycles_of


class Latecomers(NamedTuple):
    own: int  # of its days, and in no later run yet
    others: int  # of earlier days, or with no place


def latecomers(run: Run) -> Latecomers:
    cycle, own, others = run.cycle, 0, 0
    cycles = cycles_of([cycle.partner])[cycle.partner_id]
    standing = FileShare.objects.standing().filter(set_aside_by="")
    shares = standing.filter(Q(partner=cycle.partner_id) | Q(partner=None))
    dismissed = misfiling.set_aside_like(cycle.partner)
    for share in [*shares.select_related("partner", "file"), *dismissed]:
        is_new = bool(run.started_at and share.file.uploaded_at > run.started_at)
        # A file's rows may find their partner long after it was added.
        first = None if is_new or share.named else cycle.start
        days = (day for day in share.rows_by_day if (first or day) <= day <= cycle.end)
        if not (any(days) or (is_new and share.unplaced)):
            continue
        whereabouts = Whereabouts(share, cycles)
        for went in whereabouts.account():
            if went.instead_of == cycle:
                own += 0 if went.is_in_a_run else went.rows
            elif is_new and went.why and _would_hold_up(went, cycle):
                others += went.rows
            elif share.partner_id and went.last < cycle.start and not _was_passed_on(went, cycle):
                lacking = whereabouts.lacked_up_to(cycle)
                rows = sum(n for day, n in lacking.items() if went.first <= day <= went.last)
                others += min(rows, went.rows)
    return Latecomers(own, others)


def _would_hold_up(went: Went, cycle: Cycle) -> bool:
    is_earlier = went.share.partner_id is not None and went.last < cycle.start
    return is_earlier or doubts.could_belong(went, cycle)


def _was_passed_on(went: Went, cycle: Cycle) -> bool:
    """If an earlier cycle's run has them, what it leaves this one tells of them."""
    return bool(went.cycle and went.cycle.end < cycle.end and went.is_in_a_run)
