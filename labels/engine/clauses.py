"""How far a clause of one statement is said by the clauses of others."""

import re
from collections.abc import Iterable, Sequence

from labels.engine.coverage import View
from labels.engine.documents import Kind
from labels.engine.language import Term
from labels.engine.rewording import Clause, clauses
from labels.engine.statements import Statement, Topic
from labels.engine.wording import NEGATIVE

_URGING = re.compile(
    r"\b(?:advi[sc]|instruct|tell|told|counsel|warn|try|(?:need|have|best|important|care) to)"
)


def clause_share(view: View, terms: Iterable[Term], clause: Clause) -> float:
    keys = dict.fromkeys(term.key for term in terms)
    columns = [view.other.index[term.key] for term in (*clause.terms, *clause.figures)]
    held = (view.worth[key] * view.alike[view.index[key], columns].max(initial=0) for key in keys)
    return float(sum(held) / (sum(view.worth[key] for key in keys) or 1))


def facing_shares(view: View, clause: Clause, others: Sequence[Statement]) -> dict[Clause, float]:
    """How much of the clause each of theirs says."""
    modal = {term.start for term in (*clause.negations, *clause.obligations.values())}
    terms = [t for t in (*clause.terms, *clause.figures) if t.key[0] != "~" or t.start not in modal]
    return {each: clause_share(view, terms, each) for other in others for each in clauses(other)}


def is_a_purpose(statement: Statement, term: Term) -> bool:
    """ "Lower the dose to avoid a fall" forbids nothing, as "advise them to avoid" does."""
    before = statement.text[: term.start].lower()
    is_to_avoid = statement.wording.said(term).lower() == "avoid" and before.endswith("to ")
    return is_to_avoid and not _URGING.search(before)


def is_prohibited(statement: Statement) -> bool:
    """By where it stands, whatever its own words."""
    is_led = statement.passage.kind == Kind.LIST_ITEM and any(
        each.key in NEGATIVE for each in statement.lead_in.negations
    )
    return statement.topic == Topic.CONTRAINDICATIONS or is_led
