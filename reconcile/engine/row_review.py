"""Review entries that are not about notes: doubtful rows (E-3, E-5), the cycle, the agreement."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache

from cxr_site.text import digest
from reconcile.engine.differences import differences
from reconcile.engine.effects import Decision, Repoint
from reconcile.engine.exchange import Exchange
from reconcile.engine.queues import Queues
from reconcile.engine.record import Record
from reconcile.engine.records import Acknowledgement, CaseRow, Row
from reconcile.engine.results import ReviewEntry
from reconcile.engine.serialisation import to_json
from reconcile.engine.station import Doubt
from reconcile.engine.trials import Trials
from reconcile.engine.verdict import Verdicts
from reconcile.engine.wording import day

_ACCEPT = "Accept as it stands"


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

    for kind, row in sorted(doubts, key=lambda doubt: (doubt.row.id, doubt.kind)):
        case = None if row.id in record.repointed else exchange.slips.get(row.id)
        if case and isinstance(row, Acknowledgement) and transmissions_of(case).earliest(row):
            accept = (Repoint(row.id, case),)
            choices = (
                verdicts.as_it_stands(f"It is not for {case}"),
                verdicts.choice(f"It is for {case}", accept, trials.instead("", accept)),
            )
            reason = f"{row.id} quotes {row.reference}, which is one slip from {case}."
            yield ReviewEntry(row_key("slip", row), "slip", row.id, "E-3", reason, choices)
        else:
            rule, reason = _explained(kind, row)
            accepted = (verdicts.as_it_stands(_ACCEPT),)
            yield ReviewEntry(row_key(kind, row), kind, row.id, rule, reason, accepted)


def _explained(kind: str, row: Row) -> tuple[str, str]:
    if not isinstance(row, CaseRow):
        wanted = "transmission" if isinstance(row, Acknowledgement) else "receipt"
        named = f"{row.reference} {row.version}".rstrip()
        return "E-3", f"{row.id}, for {named} on {day(row.date)}, qualifies for no {wanted}."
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
