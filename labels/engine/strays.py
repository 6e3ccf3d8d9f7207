"""A statement with no counterpart: where it would stand, and whether it may only be reworded."""

from labels.engine import claims
from labels.engine.coverage import View
from labels.engine.findings import Finding
from labels.engine.results import FlagType, Triage
from labels.engine.statements import Statement, Topic
from labels.engine.wording import NAMED

_AKIN, _WELL_COVERED = 0.35, 0.62


def lone(view: View, statement: Statement, kind: FlagType, triage: Triage, why: str) -> Finding:
    best = view.best(statement)
    same = [each for each in view.other.statements if each.topic == statement.topic]
    source, target = (statement, None) if kind == FlagType.MISSING else (None, statement)
    finding = Finding(
        kind, triage, why, source, target, near=best if best in same or not same else same[0]
    )
    return claims.unless_of_a_trial(finding, statement)


def may_be_reworded(view: View, statement: Statement) -> bool:
    """Whether a like statement under the same topic has no good counterpart either."""
    known = [
        term
        for term in view.terms(statement)
        if term.kind in ("substance", "precaution") or (term.kind in NAMED and term.key[0] != "~")
    ]
    is_barred = any(term.key in claims.PROHIBITIONS for term in statement.wording.obligations)
    is_barred = is_barred and statement.topic != Topic.CONTRAINDICATIONS
    return any(
        each.topic == statement.topic
        and (not is_barred or each.wording.negations or each.wording.restricts)
        and not claims.is_a_lead_in(each)
        and likeness > (_AKIN / 2 if is_barred else _AKIN)
        and view.other.cover(each).support < _WELL_COVERED
        and not _is_spoken_for(view.other, each, statement)
        and (not known or view.share(known, [each]) > 0.3)
        for each, likeness in zip(
            view.other.statements, view.likeness[view.at[statement]], strict=True
        )
    )


def _is_spoken_for(view: View, statement: Statement, rival: Statement) -> bool:
    """Whether it is another's counterpart, with hardly a word to spare for the rival."""
    own = view.best(statement)
    spare = [term for term in view.residue(statement, [own]) if term.kind != "plain"]
    wanted = [term for term in view.other.terms(rival) if term.key not in own.wording.keys]
    is_unlike = view.other.share(wanted, [statement]) < 0.3
    return own is not rival and view.are_mutual(statement, own) and (len(spare) < 2 or is_unlike)
