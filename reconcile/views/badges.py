"""How a cycle stands, in a word."""

from django.utils.safestring import SafeString

from cxr_site.desk.badges import Tone, badge, in_words, tone_of
from reconcile.exports.statement import result_of
from reconcile.models import Cycle


def standing(cycle: Cycle) -> tuple[str, Tone]:
    """What to call a cycle. Only a current run with nothing left to settle earns "Reconciled"."""
    if cycle.status == Cycle.Status.FAILED:
        return "Run failed", "bad"
    if cycle.status == Cycle.Status.OVERDUE:
        return "Input overdue", "bad"
    if cycle.status == Cycle.Status.OPEN:
        return "Not run", "plain"
    if cycle.status != Cycle.Status.DONE:
        return in_words(cycle.status), tone_of(cycle.status)
    if not cycle.gate:  # its PASS is withheld while a change elsewhere is worked out
        return "On hold", "plain"
    return result_of(cycle.verdict, cycle.gate, cycle.vanished_findings)


def cycle_badge(cycle: Cycle) -> SafeString:
    words, tone = standing(cycle)
    return badge(cycle.status, words, tone)
