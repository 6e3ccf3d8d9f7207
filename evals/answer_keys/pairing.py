"""R-1 to R-4 by brute force: every reference is tried against every case."""

import re
from collections.abc import Iterable
from datetime import date

from evals.answer_keys.parser import Line


def in_order(lines: Iterable[Line], as_at: date) -> list[Line]:
    """By date, then by the number in the id, leaving out whatever came after AS AT."""
    current = (line for line in lines if line.on <= as_at)
    return sorted(current, key=lambda line: (line.on, int(re.sub(r"\D", "", line.id) or 0)))


def _bare(text: str) -> str:
    return re.sub(r"[\s-]", "", text).upper()


def _serials(reference: str, case: str) -> tuple[str, str] | None:
    """The reference's serial at the width of the case's, and the case's, if the prefixes agree."""
    prefix = case.rstrip("0123456789")
    serial = case.removeprefix(prefix)
    match = re.fullmatch(
        re.escape(_bare(prefix)) + (r"(\d+)" if serial else "()"), _bare(reference)
    )
    return (match[1].lstrip("0").zfill(len(serial)), serial) if match else None


def names(reference: str, case: str) -> bool:
    serials = _serials(reference, case)
    return serials is not None and serials[0] == serials[1]


def _is_one_slip(reference: str, case: str) -> bool:
    written, printed = _serials(reference, case) or ("", "")
    if len(written) != len(printed):
        return False
    places = [place for place, digit in enumerate(written) if digit != printed[place]]
    swapped = len(places) == 2 and places[1] - places[0] == 1 and sorted(written) == sorted(printed)
    return len(places) == 1 or swapped


def _case_of(reference: str, cases: set[str], *, slips: bool) -> str | None:
    if reference in cases:
        return reference
    found = [case for case in cases if names(reference, case)]
    if slips and not found:
        found = [case for case in cases if _is_one_slip(reference, case)]
    if found and all(names(found[0], case) for case in found):
        return found[0]
    return None


def _qualifying(counterpart: Line, case: str | None, rows: list[Line]) -> list[Line]:
    return [
        row
        for row in rows
        if case
        and names(case, row.case)
        and row.version == counterpart.version
        and row.on <= counterpart.on
    ]


def pair_acks(
    sent: list[Line], acks: list[Line], printed: set[str], repointed: dict[str, str]
) -> dict[str, str]:
    """Each transmission's acknowledgement. The lists are in order, without void rows."""
    pairs: dict[str, str] = {}
    for ack in acks:
        if ack.status == "ACCEPTED":
            reference = repointed.get(ack.id, ack.case)
            case = _case_of(reference, printed, slips=ack.id not in repointed)
            for row in _qualifying(ack, case, sent):
                if row.products & ack.products and row.id not in pairs:
                    pairs[row.id] = ack.id
                    break
    return pairs


def pair_log(received: list[Line], log: list[Line], printed: set[str]) -> dict[str, list[Line]]:
    """Each receipt's log rows, the first of which is no duplicate."""
    pairs: dict[str, list[Line]] = {}
    for entry in log:
        if rows := _qualifying(entry, _case_of(entry.case, printed, slips=False), received):
            taker = next((row for row in rows if row.id not in pairs), rows[0])
            pairs.setdefault(taker.id, []).append(entry)
    return pairs
