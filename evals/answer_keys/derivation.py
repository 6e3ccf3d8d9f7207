"""From a pack and the effects that its key lists to every other field of that key."""

from collections.abc import Iterator
from datetime import date
from typing import Any

from evals.answer_keys.pairing import in_order, names, pair_acks, pair_log
from evals.answer_keys.parser import Agreement, Change, Line, Sheet

LADDER = ("MISSING", "LATE", "OUT-OF-SCOPE", "DUPLICATE")


def derive(sheet: Sheet, effects: list[dict[str, Any]]) -> dict[str, Any]:
    def of_kind(kind: str) -> list[dict[str, Any]]:
        return [effect for effect in effects if effect["effect"] == kind]

    voidable = {line.id for line in sheet.sent + sheet.acks + sheet.received}
    void = voidable & {row for effect in of_kind("void") for row in effect["rows"]}
    sent, acks, received, log = (
        in_order((line for line in table if line.id not in void), sheet.as_at)
        for table in (sheet.sent, sheet.acks, sheet.received, sheet.log)
    )
    ours = {line.id: line.case for line in sheet.sent}
    repointed = {e["ack"]: ours.get(e["case"], e["case"]) for e in of_kind("repoint")}
    acked = pair_acks(sent, acks, set(ours.values()), repointed)
    logged = pair_log(received, log, {line.case for line in sheet.received})
    log_pairs = {(row, entry.id) for row, entries in logged.items() for entry in entries}
    current = {line.id for line in received + log}
    log_pairs |= {
        (e["receipt"], e["log"]) for e in of_kind("merge") if {e["receipt"], e["log"]} <= current
    }

    out = {effect["amendment"] for effect in of_kind("amendment_out")}
    changes: list[Change] = []
    found: dict[str, int | None] = {}
    if agreement := sheet.agreement:
        changes = [change for change in agreement.changes if change.id not in out]
        paired = {*acked, *(row for row, _ in log_pairs)}
        for rows, window in ((sent, "acknowledgement"), (received, "intake logging")):
            found |= _findings(sheet, agreement, changes, rows, paired, agreement.windows[window])
        further = (entry for entries in logged.values() for entry in entries[1:])
        found |= {f"{entry.id}:DUPLICATE": None for entry in further if entry.on >= sheet.start}
    kinds = [kind for kind in LADDER if any(finding.endswith(f":{kind}") for finding in found)]
    return {
        "ack_pairs": sorted(map("=".join, acked.items())),
        "log_pairs": sorted(map("=".join, log_pairs)),
        "void": sorted(void),
        "amendments": sorted(change.id for change in changes),
        "findings": sorted(found),
        "days": {finding: days for finding, days in sorted(found.items()) if days},
        "exceptions": kinds,
        "verdict": [*kinds, "RECONCILED"][0] if agreement else "UNSCOPED",
    }


def _findings(
    sheet: Sheet,
    agreement: Agreement,
    changes: list[Change],
    rows: list[Line],
    paired: set[str],
    wait: int,
) -> Iterator[tuple[str, int | None]]:
    for place, row in enumerate(rows):
        if not sheet.start <= row.on <= sheet.end:
            continue
        if any(names(row.case, one.case) and row.version == one.version for one in rows[:place]):
            yield f"{row.id}:DUPLICATE", None
        elif not row.products & _scope(agreement, changes, row.day0):
            yield f"{row.id}:OUT-OF-SCOPE", None
        else:
            if (late := (row.on - row.day0).days - agreement.windows[row.seriousness]) > 0:
                yield f"{row.id}:LATE", late
            if row.id not in paired and (overdue := (sheet.as_at - row.on).days - wait) > 0:
                yield f"{row.id}:MISSING", overdue


def _scope(agreement: Agreement, changes: list[Change], on: date) -> frozenset[str]:
    products = agreement.products
    for change in sorted(changes, key=lambda change: change.on):
        if change.on <= on:
            products = products | {change.product} if change.adds else products - {change.product}
    return products
