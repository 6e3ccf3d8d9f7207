"""A pack that prints new terms can put last month's open rows out of scope, where an earlier row
has no finding. Nothing has answered those rows, so they must not go without a person's word.
"""

from dataclasses import replace

from agreements.contract.terms import OnFile
from reconcile.engine.differences import differences
from reconcile.engine.results import Answer
from reconcile.engine.run_input import RunInput
from reconcile.engine.wording import some_of
from reconcile.models import Run
from reconcile.services.carry_over.carrying import Carried
from reconcile.services.carry_over.handover import answering_nothing


def lapsed_rows(carried: Carried, answer: Answer) -> list[str]:
    """Rows that came in open, and are now neither open nor accounted for."""
    ids = set(carried.left_open).difference(
        answer.open_rows, answer.void, answer.replaced, carried.closed
    )
    if ids:
        not_answers = answering_nothing(carried.pack)
        for row, other, _ in (*answer.ack_pairs, *answer.log_pairs, *answer.listing_pairs):
            ids -= {other.id} if other.id in not_answers else {other.id, row.id}
    return sorted(ids)


def with_lapses_shown(
    run_input: RunInput, carried: Carried, lapsed: list[str], *, is_printed: bool
) -> RunInput:
    """Warns. A printed pack is also held against the terms that left the rows open, for review."""
    warning = f"{some_of(lapsed)}: left open by an earlier cycle, but not by these terms (E-2)"
    run_input = replace(run_input, warnings=(*run_input.warnings, warning))
    if not is_printed or (run_input.on_file and differences(run_input.pack, run_input.on_file)):
        return run_input
    earlier = Run.objects.get(pk=min(carried.left_open[row_id] for row_id in lapsed))
    terms = earlier.read_input().pack.terms
    return replace(run_input, on_file=OnFile(run_input.pack.procedure, terms))
