"""The one test of whether a run is out of date."""

from cxr_site.files.problems import BadInputError
from reconcile.models import Cycle, Run
from reconcile.services.runs import gate
from reconcile.services.runs.dependencies import ran_on_other_terms
from reconcile.services.runs.execution import answer_now
from reconcile.signed_record.replay import RESULTS, differing


def why_out_of_date(run: Run, cycle: Cycle, *, thorough: bool = False) -> str:
    """Empty for a run that is its cycle's answer. Unless `thorough`, it is quick enough for a page.

    A job runs cycles again after a change on file, but a signature must not depend on its timing.
    """
    if cycle.current_run_id != run.pk:
        return f"the cycle's current one is run {cycle.current_run_id}"
    if cycle.status != Cycle.Status.DONE:
        return "the cycle has changed since, and has no newer answer yet"
    if cycle.frozen:
        return ""
    if ran_on_other_terms(run, cycle):
        return "the agreement on file has changed since"
    if earlier := gate.earlier_change(cycle):
        return earlier
    if not cycle.gate:
        return gate.why_withheld(cycle)
    if thorough and would_differ(run, cycle):
        return "a new run would give another answer"
    return ""


def would_differ(run: Run, cycle: Cycle) -> bool:
    """Works the answer out afresh, with the notes read as they were."""
    try:
        now = answer_now(run, cycle)
    except BadInputError:
        return True
    then = run.answer or {}
    pairs = [[pair["id"] for pair in answer["details"]["pairs"]] for answer in (now, then)]
    return pairs[0] != pairs[1] or not set(RESULTS).isdisjoint(differing(then, now))
