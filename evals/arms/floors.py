"""What can be had for nothing. Each floor takes four readings and hands them to the station."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date

from cxr_site.text import id_order
from evals.arms.protocol import Attempt
from reconcile.engine.mentions import HeldIds, IdKind
from reconcile.engine.records import Acknowledgement, CaseRow, LogRow, Pack, Row
from reconcile.engine.results import BLOCK, Kind, Readings
from reconcile.engine.run import answer, answer_from_readings
from reconcile.engine.run_input import RunInput
from reconcile.pipeline import prepare
from reconcile.readers.none import NoReader

COMMONEST_VERDICT = Kind.MISSING.value
_VOIDABLE = (IdKind.TRANSMISSION, IdKind.ACKNOWLEDGEMENT, IdKind.RECEIPT)


@dataclass(frozen=True, slots=True)
class Floor:
    """A floor has no review of notes, so it passes whatever it finds reconciled."""

    name: str
    readings: Callable[[RunInput], Readings]
    fixed_verdict: str = ""
    digest: str = ""
    deterministic: bool = True

    def attempt(self, pack: Pack, text: str) -> Attempt:
        return self.attempt_on(prepare(pack, NoReader()))

    def attempt_on(self, given: RunInput) -> Attempt:
        """With the holidays, synonyms and carried effects that a run in the service had."""
        attempt = Attempt.of(answer_from_readings(given.without_notes(), self.readings(given)))
        if self.fixed_verdict and attempt.answer:
            fixed = replace(attempt.answer, verdict=self.fixed_verdict)
            attempt = replace(attempt, answer=fixed, gate=BLOCK)
        return replace(attempt, confidence=None)


def literal(given: RunInput) -> Readings:
    pack = given.pack
    return Readings(
        ack_pairs=_looked_up(pack.transmissions, _accepted(pack)),
        log_pairs=_looked_up(pack.receipts, pack.log_rows),
        amendments=tuple(a.id for a in pack.terms.amendments) if pack.terms else (),
    )


def _accepted(pack: Pack) -> list[Acknowledgement]:
    return [ack for ack in pack.acknowledgements if ack.accepted]


def _looked_up(
    rows: Iterable[CaseRow], counterparts: Sequence[Acknowledgement | LogRow]
) -> tuple[str, ...]:
    first = {(other.reference, other.version): other.id for other in reversed(counterparts)}
    return tuple(
        f"{row.id}={found}" for row in rows if (found := first.get((row.case, row.version)))
    )


def columns(given: RunInput) -> Readings:
    found = answer(given.without_notes())
    return Readings(
        ack_pairs=tuple(pair.id for pair in found.ack_pairs),
        log_pairs=tuple(pair.id for pair in found.log_pairs),
        amendments=found.amendments,
    )


def leftover(given: RunInput) -> Readings:
    pack, found = given.pack, columns(given)
    return replace(
        found,
        ack_pairs=_with_leftovers(found.ack_pairs, pack.transmissions, _accepted(pack)),
        log_pairs=_with_leftovers(found.log_pairs, pack.receipts, pack.log_rows),
    )


def _with_leftovers(pairs: tuple[str, ...], *sides: Iterable[Row]) -> tuple[str, ...]:
    taken = {row_id for pair in pairs for row_id in pair.split("=")}
    free = (sorted((row for row in side if row.id not in taken), key=_by_date) for side in sides)
    return pairs + tuple(f"{row.id}={other.id}" for row, other in zip(*free, strict=False))


def _by_date(row: Row) -> tuple[date, list[str | tuple[int, str]]]:
    return row.date, id_order(row.id)


def mention(given: RunInput) -> Readings:
    pack = given.pack
    ids = HeldIds.of(pack)
    notes = (note for note in pack.notes if note.date <= pack.as_at)
    mentions = (found for note in notes for found in ids.mentions(note.text))
    void = sorted({found.id for found in mentions if found.held and found.kind in _VOIDABLE})
    return replace(columns(given), void=tuple(void))


FLOORS = {
    floor.name: floor
    for floor in (
        Floor("constant", lambda given: Readings(), fixed_verdict=COMMONEST_VERDICT),
        Floor("literal", literal),
        Floor("columns", columns),
        Floor("leftover", leftover),
        Floor("mention", mention),
    )
}
