"""Finds a negation that a rewording drops or adds."""

import re
from collections.abc import Iterable, Iterator, Sequence

from labels.engine.claims import FOR_PATIENTS, PROHIBITIONS, is_long
from labels.engine.clauses import clause_share, facing_shares, is_a_purpose, is_prohibited
from labels.engine.coverage import View
from labels.engine.documents import Kind, Role
from labels.engine.findings import Finding, quoted
from labels.engine.language import Term
from labels.engine.numbers import same_amount
from labels.engine.obligations import weakened, withdrawn
from labels.engine.results import FlagType
from labels.engine.rewording import Clause, clauses, directed
from labels.engine.statements import Statement, Topic
from labels.engine.wording import NAMED, NEGATIVE, Wording

_UNTIL = re.compile(r"\b(?:unless|until|except)\b", re.I)
_ONLY_WHEN = re.compile(r"\b(?:only|once|after|before|wait)\b", re.I)
_QUALIFIED = re.compile(r"\b(?:unless|until|except|without|if|before)\b", re.I)
_EVIDENCE = {"study", "data"}


def polarity(
    view: View, source: Statement, target: Statement, *, is_lay: bool
) -> Iterator[Finding]:
    """Between two statements, of which at least one is the other's best match."""
    for clause in clauses(source):
        yield from weakened(view, clause, target, is_lay) or _negation(view, clause, target, True)
    yield from withdrawn(view, source, target)
    for clause in clauses(target):
        yield from _negation(view.other, clause, source, False)


def _negation(view: View, clause: Clause, other: Statement, is_forward: bool) -> list[Finding]:
    statement = clause.statement
    cover = view.cover(statement)
    keys = frozenset({"impairment"}).union(*(each.wording.keys for each in cover.statements))
    unphrased = statement.wording.negations_beside(keys)
    firm = [each for each in clause.within(unphrased) if each.key in NEGATIVE]
    firm = [each for each in firm if not is_a_purpose(statement, each)]
    if other.document.role.is_lay and not clause.obligations.keys() & PROHIBITIONS:
        firm = [each for each in firm if each.key == "plain"]
    if not firm or _is_a_limit(view, clause) or _is_a_condition(clause, other):
        return []
    if _is_left_to_the_doctor(clause, other) or _is_carried_on(view, clause, other):
        return []
    is_an_order = bool(clause.obligations.keys() & PROHIBITIONS)
    if is_an_order and is_prohibited(other) and _orders_it(statement, firm[0], other):
        is_sure = view.are_mutual(statement, other)
        return [_unanswered(statement, firm[0], other, is_forward, is_sure)]
    if is_an_order and (is_prohibited(other) or (not is_forward and _is_listed(view, clause))):
        return []
    if (
        other.document.role.is_lay
        and _is_of_evidence(clause)
        and not other.wording.keys & _EVIDENCE
    ):
        return []
    nearby = view.other.beside([other, *cover.statements])
    shares = facing_shares(view, clause, nearby)
    if _is_for_another_clause(view, clause, other) or _is_said_apart(view, clause, other, nearby):
        return []
    negative = {each: share for each, share in shares.items() if _is_negative(each, clause)}
    own = max(share for each, share in shares.items() if each.statement is other)
    is_mutual = view.are_mutual(statement, other)
    term = min(firm, key=lambda each: each.key != "plain")
    scope = [each for each in clause.terms if each.start >= term.end][:2] or clause.terms[-2:]
    in_scope = view.share(scope, [other]) if scope else 1
    head = _head(view, clause, term)
    has_the_head = not head or view.share(head, [other]) > 0.7
    # A summary may drop a negation that the full text keeps.
    is_restated = (
        own >= 0.8
        and in_scope >= 0.8
        and len({each.start for each in clause.terms})
        > (1 if is_mutual or statement in view.other.cover(other).statements else 2)
    )
    is_split = bool(head) and has_the_head and _is_a_bare_part(view, clause, other)
    finding = _unanswered(statement, term, other, is_forward, bool(other.wording.obligations))
    answered = [finding] if is_split and term.key == "plain" else []
    if (
        is_restated
        and other.passage.kind != Kind.LINE
        and not _has_negative_neighbour(view, other, negative)
    ):
        negative = {each: share for each, share in negative.items() if each.statement is other}
    elif own < max(shares.values()) - 0.05 and view.best(statement) is not other:
        return answered
    if max(negative.values(), default=-1) >= 0.8 * own or _has_spare(view, clause, negative):
        return answered
    is_close = in_scope > 0.45 and (is_restated or (own >= 0.4 and cover.support > 0.55))
    is_turned = is_mutual and term.key == "plain" and bool(head) and has_the_head
    is_close = is_close or (is_turned and not negative and len(clauses(statement)) == 1)
    least = 0.62 if other.document.role.is_lay else 0.35
    is_of_a_kind = not statement.document.role.is_lay and is_mutual and cover.support > least
    is_of_a_kind = is_of_a_kind and (bool(clause.obligations) or not other.document.role.is_lay)
    is_lay = statement.document.role.is_lay or other.document.role.is_lay
    is_allowed = any(each.key in ("optional", "caution") for each in other.wording.obligations)
    is_lifted = (is_an_order and (is_allowed or not is_lay)) or (
        term.key == "plain" and in_scope >= 0.8 and not is_lay
    )
    is_lifted = is_lifted and is_mutual and is_forward and not negative
    if not (is_close or is_lifted or (term.key == "plain" and is_of_a_kind)):
        is_told = is_an_order and is_forward and own > 0.4 and other.wording.is_imperative
        return [_unanswered(statement, term, other, is_forward, False)] * is_told
    is_sure = (
        (is_close or cover.support > 0.75)
        and (is_mutual or is_restated)
        and (
            term.key == "plain"
            or is_an_order
            or (is_restated and not is_lay and _has_its_root(statement, term, other))
        )
    )
    # A leaflet turns a long account round freely.
    is_sure = is_sure and (
        not is_lay or is_an_order or is_restated or not (is_long(statement) or is_long(other))
    )
    # Other words for what is denied may hold the denial.
    is_sure = (is_sure and (has_the_head or is_lifted)) or (
        is_an_order and is_allowed and (is_mutual or view.other.best(other) is statement)
    )
    return [_unanswered(statement, term, other, is_forward, is_sure)]


def _orders_it(statement: Statement, negation: Term, other: Statement) -> bool:
    """Even among contraindications, "Give it" and "must be given" forbid nothing."""
    lead_in = (term.key in NEGATIVE for term in other.lead_in.negations)
    item = (each for each in other.section.passages if each.paragraph == other.passage.paragraph)
    is_led = any(lead_in) and next(item).index == other.passage.index  # only its first sentence
    denied = re.findall(r"\w+", statement.text[negation.end :].lower())[:2]
    is_an_order = other.wording.is_imperative or bool(other.wording.obligations)
    is_bare = is_an_order and not (is_led or other.wording.negations)
    return is_bare and len(denied) == 2 and " ".join(denied) in other.text.lower()


def _is_listed(view: View, clause: Clause) -> bool:
    """Whether it only repeats one of the other document's contraindications."""
    names = [term for term in clause.within(view.terms(clause.statement)) if term.kind in NAMED]
    listed = [each for each in view.other.statements if each.topic == Topic.CONTRAINDICATIONS]
    return view.share(names, listed) > 0.9


def _head(view: View, clause: Clause, negation: Term) -> list[Term]:
    """The word that is denied: "recommended", or "change" in "does not call for a change"."""
    following = [t for t in clause.within(view.terms(clause.statement)) if t.start >= negation.end]
    telling = [
        term
        for term in following
        if term.kind != "plain" or term.key[0] != "~" or "discouraged" in clause.obligations
    ]
    return (telling or following)[:1]


def _unanswered(
    statement: Statement, term: Term, other: Statement, is_forward: bool, is_sure: bool
) -> Finding:
    here, there = ("there", "here") if is_forward else ("here", "there")
    why = f"{quoted(statement, term)} {here}, and no such negation {there}"
    return directed(is_forward, FlagType.MEANING, is_sure, why, (statement, [term]), other)


def _is_for_another_clause(view: View, clause: Clause, other: Statement) -> bool:
    """Whether the other statement stands for another part of ours, or for something else."""
    if view.are_mutual(clause.statement, other) and len(view.claims[clause.statement]) < 2:
        return False
    terms = [*view.other.terms(other), *other.wording.figures]
    shares = {each: clause_share(view.other, terms, each) for each in clauses(clause.statement)}
    own = view.other.best(other)
    is_taken = own is not clause.statement and view.are_mutual(own, other)
    return max(shares.values()) > shares[clause] + 0.3 or (is_taken and shares[clause] < 0.4)


def _is_said_apart(
    view: View, clause: Clause, other: Statement, nearby: Sequence[Statement]
) -> bool:
    """Whether another section has this clause, negation and all, more nearly than `other`."""
    if all(term.kind == "plain" for term in clause.within(view.terms(clause.statement))):
        return False
    apart = [each for each in view.nearest(clause.statement) if each not in nearby]
    least = max(0.7, max(facing_shares(view, clause, [other]).values()) + 0.15)
    return any(
        share > least and any(term.key in NEGATIVE for term in each.negations)
        for each, share in facing_shares(view, clause, apart).items()
    )


def _is_a_bare_part(view: View, clause: Clause, other: Statement) -> bool:
    """ "No change for age or the liver" may become two statements, and each needs its "no"."""
    return (
        not (other.wording.negations or other.document.role.is_lay or is_prohibited(other))
        and view.other.best(other) is clause.statement
        and other.passage.kind == Kind.SENTENCE
        and clause_share(view.other, view.other.terms(other), clause) > 0.8
    )


def _is_carried_on(view: View, clause: Clause, other: Statement) -> bool:
    """Whether a second clause is the next sentence: "They must not be combined"."""
    at = view.other.at[other] + 1
    terms = [term for term in clause.within(view.terms(clause.statement)) if term.kind != "plain"]
    return clause.start > 0 and any(
        each.passage.paragraph == other.passage.paragraph
        and any(term.key in NEGATIVE for term in each.wording.negations)
        and (not terms or view.share(terms, [each]) > 0.6)
        for each in view.other.statements[at : at + 1]
    )


def _is_a_condition(clause: Clause, other: Statement) -> bool:
    """ "Do not resume until it has healed" is "resume after it has healed"."""
    words = _UNTIL.search(clause.statement.text), _ONLY_WHEN.search(other.text)
    return all(words) and not _UNTIL.search(other.text)


def _is_a_limit(view: View, clause: Clause) -> bool:
    """ "Not above 12 mg" is "at most 12 mg", and "not sooner than 6 hours" is "at least"."""
    statement = clause.statement
    is_the_only = not clause.figures and len(statement.wording.negations) == 1
    return any(
        same_amount((statement, limit), (other, each))
        and (each.direction == -limit.direction or (not each.direction and _is_bounded(other)))
        for limit in statement.wording.measures()
        if limit.direction and (is_the_only or clause.start <= limit.start < clause.end)
        for other in view.cover(statement).statements
        for each in other.wording.measures()
    )


def _is_bounded(statement: Statement) -> bool:
    return bool(statement.wording.keys & {"maximum", "minimum", "~wait", "~limit"})


def _is_left_to_the_doctor(clause: Clause, other: Statement) -> bool:
    """Under warnings and other medicines, a leaflet says "tell your doctor" for "avoid"."""
    return (
        other.document.role == Role.LEAFLET
        and clause.statement.topic in (Topic.WARNINGS, Topic.INTERACTIONS)
        and "forbidden" not in clause.obligations
        and not clause.statement.wording.keys & FOR_PATIENTS
        and "doctor" in other.wording.keys | other.lead_in.keys
    )


def _has_its_root(statement: Statement, term: Term, other: Statement) -> bool:
    """ "Known" for "unknown", or "with" for "without". To leave the word out is not as much."""
    root = re.sub(r"^(?:un|in|im)|out$", "", statement.wording.said(term).lower())
    return root in re.findall(r"\w+", other.text.lower())


def _is_of_evidence(clause: Clause) -> bool:
    """That nothing was studied is not the opposite of what a leaflet advises."""
    return not clause.obligations and any(term.key in _EVIDENCE for term in clause.terms[:2])


def _has_negative_neighbour(view: View, other: Statement, negative: Iterable[Clause]) -> bool:
    beside = view.other.beside([other])
    return any(each.statement in beside and each.statement is not other for each in negative)


def _has_spare(view: View, clause: Clause, negative: Iterable[Clause]) -> bool:
    """Whether one of theirs has no other negation of ours to stand for."""
    for each in negative:
        theirs = each.statement
        ours = [clause.statement, *view.other.cover(theirs).statements]
        shares = facing_shares(view.other, each, list(dict.fromkeys(ours)))
        rivals = [share for rival, share in shares.items() if rival != clause and rival.negations]
        cover = view.cover(clause.statement).statements
        is_ours = clause.statement in ours[1:] or theirs in cover
        is_firm = any(term.key in NEGATIVE for term in each.negations)
        if (is_ours or (is_firm and not rivals)) and max(rivals, default=0) < max(
            shares[clause], 0.3
        ):
            return True
    return False


def _is_negative(clause: Clause, negated: Clause) -> bool:
    """Whether this clause is negative too, by some word that the other has no use for."""
    said, read = negated.statement.wording, clause.statement.wording
    twins = {term.key for term in said.terms} | {
        said.said(each).lower() for each in said.negations if each.key not in NEGATIVE
    }
    for each in clause.negations:
        if _is_a_permission(read, each) and _is_outright(negated):
            continue
        meanings = {term.key for term in clause.terms if term.start == each.start}
        if each.key in NEGATIVE or not twins & {*meanings, read.said(each).lower()}:
            return True
    # "Not above 25°C" is "below 25°C", and "not more than" is "the maximum is".
    limits = [each for each in said.quantities if negated.start <= each.start < negated.end]
    is_limited = any(
        each.direction == -other.direction != 0 and each.dimension == other.dimension
        for each in read.quantities
        for other in limits
    )
    has_a_bound = "maximum" in read.keys and any(each.direction > 0 for each in limits)
    is_led = clause.statement.passage.kind == Kind.LIST_ITEM and is_prohibited(clause.statement)
    return is_limited or has_a_bound or (is_led and bool(negated.obligations))


def _is_a_permission(read: Wording, term: Term) -> bool:
    return read.text[term.start :].lower().startswith(("only if", "only when"))


def _is_outright(clause: Clause) -> bool:
    """A prohibition with no "unless", which "only if" would therefore lift."""
    is_qualified = _QUALIFIED.search(clause.statement.text)
    return bool(clause.obligations.keys() & {"forbidden", "barred"}) and not is_qualified
