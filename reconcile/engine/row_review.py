"""Review entries that are not about notes: doubtful rows (E-3, E-5), the cycle, the agreement."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache

from agreements.contract.product_names import folded
from cxr_site.text import digest
from reconcile.engine.cases import rows_in
from reconcile.engine.differences import differences
from reconcile.engine.effects import Assign, Decision, Repoint, Void
from reconcile.engine.exchange import Exchange
from reconcile.engine.outcome import Doubt
from reconcile.engine.queues import Queues
from reconcile.engine.record import Record
from reconcile.engine.records import (
    Acknowledgement,
    CaseRow,
    LogRow,
    Row,
    Unsent,
    could_be_one_version,
    number_of,
)
from reconcile.engine.results import Choice, ReviewEntry
from reconcile.engine.serialisation import to_json
from reconcile.engine.trials import Trials
from reconcile.engine.verdict import Verdicts
from reconcile.engine.wording import day, some_of

_ACCEPT = "Accept as it stands"
_REPORTS_TRIED = 50
_MOST_MOVES = 6


def row_key(kind: str, row: Row) -> str:
    """Holds the row's content, so that a decision does not pass to another row with its id."""
    content = to_json(replace(row, carried=False, source=""))
    content.pop("fatal_unknown", None)
    return f"{kind}:{row.id}:{digest(content)[:12]}"


def is_about_a_held_row(decision: Decision, exchange: Exchange) -> bool:
    kind, _, rest = decision.key.partition(":")
    row = exchange.rows.get(rest.rpartition(":")[0])
    return row is not None and row_key(kind, row) == decision.key


def row_entries(
    record: Record, doubts: Sequence[Doubt], trials: Trials, verdicts: Verdicts
) -> Iterator[ReviewEntry]:
    exchange = record.exchange

    @cache
    def transmissions_of(case: str) -> Queues:
        return Queues(record.cases.transmissions.get(case, ()), exchange.products)

    for kind, row, given_to in sorted(doubts, key=lambda doubt: (doubt.row.id, doubt.kind)):
        case = None if row.id in record.repointed else exchange.slips.get(row.id)
        if (
            case
            and not given_to
            and isinstance(row, Acknowledgement)
            and transmissions_of(case).earliest(row)
        ):
            accept = (Repoint(row.id, case),)
            choices = (
                verdicts.as_it_stands(f"It is not for {case}"),
                verdicts.choice(f"It is for {case}", accept, trials.instead("", accept)),
            )
            reason = f"{row.id} quotes {row.reference}, which is one slip from {case}."
            yield ReviewEntry(row_key("slip", row), "slip", row.id, "E-3", reason, choices)
        elif given_to:
            yield _guess_entry(record, row, given_to, trials, verdicts)
        else:
            rule, reason = _explained(kind, row)
            # A gateway or a log numbers a nullification as the case's next version.
            reports = _reports_before(record, row) if kind == "stray" else []
            own = [each for each in reports if each.version in exchange.own_reports]
            offered = (verdicts.as_it_stands(_ACCEPT), *_moves(row, own, trials, verdicts))
            yield ReviewEntry(row_key(kind, row), kind, row.id, rule, reason, offered)


def _reports_before(record: Record, row: Row) -> list[CaseRow]:
    """The latest that a counterpart could be for. A partner's listing may be a few days out."""
    exchange, cases = record.exchange, record.cases
    case = exchange.case_of[row.id]
    if not exchange.is_revised or row.id in record.repointed:
        return []
    is_inbound = isinstance(row, LogRow) or row in cases.partner_sent.get(case, ())
    reports = (cases.receipts if is_inbound else cases.transmissions).get(case, [])
    reports = reports[-_REPORTS_TRIED:]
    return [each for each in reports if isinstance(row, CaseRow) or each.date <= row.date]


def _moves(
    row: Row, reports: Sequence[CaseRow], trials: Trials, verdicts: Verdicts
) -> Iterator[Choice]:
    for report in reports[-_MOST_MOVES:]:
        move = (Assign(row.id, report.id),)
        yield verdicts.choice(f"It is for {_named(report)}", move, trials.instead("", move))


def _named(report: CaseRow) -> str:
    return f"{report.version} of {day(report.date)}"


def _guess_entry(
    record: Record, row: Row, given_to: CaseRow, trials: Trials, verdicts: Verdicts
) -> ReviewEntry:
    meant = _named(given_to)
    reason = (
        f"{row.id}, for {number_of(row)} on {day(row.date)}, does not say which report it is for, "
        f"and more than one fits. It was given to {meant}."
    )
    choices = [verdicts.as_it_stands(f"It is for {meant}")]
    if not isinstance(row, LogRow):
        aside = (Void((row.id,)),)
        choices.append(verdicts.choice("It is not: set it aside", aside, trials.instead("", aside)))
    others = [
        each
        for each in _reports_before(record, row)
        if each.id != given_to.id and could_be_one_version(each.version, row.version)
    ]
    choices += _moves(row, others, trials, verdicts)
    key = row_key("no-version", row)
    return ReviewEntry(key, "no-version", row.id, "E-11", reason, tuple(choices))


def product_entries(record: Record, verdicts: Verdicts) -> Iterator[ReviewEntry]:
    """E-13: one question for each unknown name that could bring a row into scope."""
    if not (record.exchange.is_revised and (terms := record.terms)):
        return
    rows: dict[str, list[str]] = defaultdict(list)
    spellings: dict[str, str] = {}
    for block in record.cases.case_blocks():
        for row in rows_in(block):
            if not row.carried and not terms.covers_a_product_of(row):
                for name in filter(record.exchange.products.is_unknown, row.products):
                    rows[folded(name)].append(row.id)
                    spellings[folded(name)] = min(spellings.get(folded(name), name), name)
    choices = (verdicts.as_it_stands("It is another company's product"),)
    for plain, name in sorted(spellings.items()):
        reason = (
            f"{name} is not a known product, so {some_of(sorted(rows[plain]))} cannot be held "
            "to the agreement. Is it one of ours under another name?"
        )
        yield ReviewEntry(f"product:{digest(plain)[:12]}", "product", name, "E-13", reason, choices)


def _explained(kind: str, row: Row) -> tuple[str, str]:
    if kind == "message-id":
        return "E-11", (
            f"{row.id} quotes {number_of(row)}, but was paired by its message id, "
            f"{row.message_id}, which is that of another case."
        )
    if not isinstance(row, CaseRow):
        wanted = "transmission" if isinstance(row, Acknowledgement) else "receipt"
        named = f"{row.reference} {row.version}".rstrip()
        return "E-3", f"{row.id}, for {named} on {day(row.date)}, qualifies for no {wanted}."
    if kind == "unsent":
        status = (
            "has no date sent"
            if row.unsent is Unsent.NO_DATE
            else f"is listed as {str(row.unsent).lower()}"
        )
        return "E-8", f"{row.id}, for {row.case} {row.version}, {status}: it did not go out."
    if kind == "before-day-0":
        return "E-3", f"{row.id} is dated {row.date}, before its day 0 of {row.day0}."
    if kind == "never-sent":
        return "E-5", f"The partner lists {row.case} {row.version} as received; we never sent it."
    return "E-5", f"We received {row.case} {row.version}, which the partner does not list as sent."


def cycle_entries(exchange: Exchange, verdicts: Verdicts) -> Iterator[ReviewEntry]:
    pack, on_file = exchange.pack, exchange.input.on_file

    def entry(kind: str, subject: str, rule: str, reason: str, label: str) -> ReviewEntry:
        key = f"{kind}:{digest(reason)[:12]}"
        return ReviewEntry(key, kind, subject, rule, reason, (verdicts.as_it_stands(label),))

    for asked in exchange.input.questions:
        choices = (verdicts.as_it_stands(asked.label),)
        yield ReviewEntry(asked.key, asked.kind, asked.subject, asked.rule, asked.reason, choices)
    if on_file and (differing := differences(pack, on_file)):
        reason = f"The pack differs from what is on file. {'; '.join(differing)}."
        yield entry("agreement", "agreement", "R-8", reason, "Use the pack as it is printed")
    if not exchange.asks_when_in_doubt:
        return
    if pack.as_at < pack.cycle_end:
        reason = f"AS AT is {pack.as_at}, before the cycle ends on {pack.cycle_end}."
        yield entry("early-as-at", "cycle", "E-3", reason, _ACCEPT)
    if all(row.carried for row in exchange.rows.values()):
        reason = f"There are no rows for {pack.cycle_start} to {pack.cycle_end}."
        yield entry("no-rows", "cycle", "E-3", reason, "Confirm that there were none")
