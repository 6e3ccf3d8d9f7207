"""Finds an obligation that a rewording weakens, and a permission that it withdraws."""

import re
from collections.abc import Iterator
from dataclasses import replace

from labels.engine.claims import FOR_PATIENTS, PROHIBITIONS
from labels.engine.clauses import facing_shares, is_a_purpose, is_prohibited
from labels.engine.coverage import View
from labels.engine.findings import Finding, changed
from labels.engine.language import Term
from labels.engine.results import FlagType
from labels.engine.rewording import Clause, clauses
from labels.engine.statements import Statement

_FIRM = {"forbidden", "barred", "required", "expected"}
# What the source says, what keeps it, what weakens it, and whether that is surely so.
_WEAKENINGS = (
    ("forbidden", {"forbidden", "barred"}, ("caution", "discouraged"), True),
    ("barred", PROHIBITIONS, ("caution",), True),
    ("discouraged", PROHIBITIONS, ("caution",), True),
    ("discouraged", {"discouraged", "barred"}, ("forbidden",), False),
    ("required", _FIRM, ("optional",), True),
    ("required", _FIRM, ("advised",), False),
    ("expected", {*_FIRM, "advised", "discouraged"}, ("optional",), True),
    ("advised", {*_FIRM, "advised", "discouraged"}, ("optional",), False),
)


def weakened(view: View, clause: Clause, target: Statement, is_lay: bool) -> list[Finding]:
    source, ours = clause.statement, clause.obligations or _imperative(clause)
    if not ours or is_prohibited(target):
        return []
    shares = facing_shares(view, clause, [target, *view.cover(source).statements])
    own = max(share for each, share in shares.items() if each.statement is target)
    is_mutual = view.are_mutual(source, target)
    rival, is_second = view.other.best(target), own < max(shares.values()) - 0.2
    least = 0.6 if rival is not source and view.are_mutual(rival, target) else 0.35
    if not is_mutual and (own < least or (is_second and rival is not source)):
        return []
    facing = [each for each in clauses(target) if shares[each] >= 0.85 * own or own < 0.4]
    theirs = {
        key: term for each in facing for key, term in (_imperative(each) | each.obligations).items()
    }
    if len(clause.terms) < 3:
        theirs = {term.key: term for term in target.wording.obligations}
    considered = [
        t
        for each in facing
        for t in each.within(target.wording.obligations)
        if _is_considered(target, t)
    ]
    if considered and "consider" not in source.text.lower() and "required" not in theirs:
        theirs = {"optional": considered[0]}  # "should be considered" is no order
    for strong, kept, weak, is_sure in _WEAKENINGS:
        if strong not in ours or theirs.keys() & kept:
            continue
        for key in (
            key for key in weak if key in theirs and not _is_also_ours(clause, target, theirs[key])
        ):
            now = theirs[key]
            if is_a_purpose(target, now) or is_a_purpose(source, ours[strong]):
                continue
            if key == "optional" and not _governs(view, clause, ours[strong], target, now, is_lay):
                continue
            if key != "advised" or not is_lay:
                return [changed(FlagType.MEANING, source, ours[strong], target, now, sure=is_sure)]
    return []


def withdrawn(view: View, source: Statement, target: Statement) -> Iterator[Finding]:
    """What a patient may do there must be stopped here."""
    stop = next((each for each in target.wording.terms if each.key == "stop"), None)
    if not stop or view.other.best(target) is not source:
        return
    acts = {t.key for t in target.wording.terms if 0 < t.start - stop.start < 15} & FOR_PATIENTS
    ours = [each for each in view.statements if acts & each.wording.keys]
    if any(e.wording.restricts or "stop" in e.wording.keys or is_prohibited(e) for e in ours):
        return
    for each in ours:
        if may := next((t for t in each.wording.obligations if t.key == "optional"), None):
            yield changed(FlagType.MEANING, each, may, target, stop)
            return


def _is_also_ours(clause: Clause, target: Statement, now: Term) -> bool:
    read = clause.statement.wording
    same = [each for each in clause.within(read.obligations) if each.key == now.key]
    said = {read.said(each).lower() for each in same}
    return bool(same) and (said != {"could"} or target.wording.said(now).lower() == "could")


def _is_considered(target: Statement, term: Term) -> bool:
    return target.wording.said(term).lower().startswith("consider")


def _imperative(clause: Clause) -> dict[str, Term]:
    """An order that has no "must": its verb opens the clause, or follows a comma."""
    read = clause.statement.wording
    for term in clause.terms:
        said, before = read.said(term).lower(), read.text[clause.start : term.start].strip()
        if said in read.language.orders and (not before or before.endswith(",")):
            return {"expected": replace(term, kind="obligation", key="expected")}
    return {}


def _governs(
    view: View, clause: Clause, must: Term, target: Statement, may: Term, is_lay: bool
) -> bool:
    """Whether "may" bears on the very act that "must" does, and not on what could happen."""
    is_the_patients = target.text[: may.start].lower().endswith("you ") and must.key == "required"
    if is_lay and not is_the_patients and not clause.statement.wording.keys & FOR_PATIENTS:
        return False
    if _is_considered(target, may):
        return True
    if re.search(r"\b(?:if|who|that|which)(?: \w+)? $", target.text[: may.start], re.I):
        return False
    acts = [term for term in clause.terms if term.start >= must.start][:1]
    if not acts or acts[0].kind == "plain":
        acts += [term for term in clause.terms if term.start < must.start][-1:]
    if must.key == "advised":
        acts = clause.terms
    following = [term for term in target.wording.terms if term.start >= may.end]

    nearby = (
        target.wording.terms if not following else following[: 4 if must.key == "required" else 2]
    )
    columns = [view.other.index[term.key] for term in nearby]
    return any(view.alike[view.index[term.key], columns].max(initial=0) > 0.55 for term in acts)
