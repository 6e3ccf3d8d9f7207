"""Which decisions hold for a pack: those whose rows are there, and whose grounds are the same.

One that does not hold has lapsed. If the answer could have rested on it, a person is asked again.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

from django.db.models import Q

from agreements.contract.procedures import Block
from agreements.contract.product_names import folded
from cxr_site.storage.lookups import AnyOf
from cxr_site.text import digest
from reconcile.engine import effects, run
from reconcile.engine.effects import Repoint
from reconcile.engine.mentions import HeldIds
from reconcile.engine.records import ID_PREFIXES, Pack, Row, number_of
from reconcile.engine.references import same_case, search_key
from reconcile.engine.results import Answer, ReviewEntry
from reconcile.engine.row_review import row_key
from reconcile.engine.run_input import Question, RunInput
from reconcile.models import Cycle, Decision
from reconcile.services.carry_over.handover import rows_named_by
from reconcile.services.review import named_rows

NOTE = "note"
PRODUCT = "product"  # like one about a row, it holds in the partner's later cycles
SAME_CASE = "same-case"  # it acts through its cross-reference
NUMBERS = "numbers"  # a person has looked again at two rows said to be one case
LAPSED = "lapsed"  # a person has seen that an earlier decision has lapsed

ROW_GONE = "a row that it rests on has changed or gone"
NOTE_GONE = "its note is gone"
OTHER_GROUNDS = "what its note names has changed"
NOT_ASKED = "the records no longer raise the question that it answered"
NUMBERS_GONE = "its cross-reference has been removed"


@dataclass(frozen=True, slots=True)
class _Renumbered:
    decision: Decision
    key: str
    label: str
    effects: tuple[effects.Effect, ...]
    row: Row | None  # the one that it is about


class Binding:
    def __init__(
        self,
        cycle: Cycle,
        pack: Pack,
        identities: Mapping[str, str],
        written_as: Mapping[str, str],
    ) -> None:
        self._cycle, self._pack, self._identities = cycle, pack, identities
        self._written_as = written_as
        self._notes = {written_as.get(note.id, note.id): note for note in pack.notes}
        self._lapsed: dict[int, str] = {}
        self._not_asked: dict[int, str] = {}
        self._doubts: dict[str, str] = {}
        standing = self._standing()
        self._own = [decision.pk for decision in standing if decision.cycle_id == cycle.pk]
        self._same_cases = [d for d in standing if d.kind == SAME_CASE and d.cycle_id == cycle.pk]
        self._found = [each for stored in standing for each in self._renumbered(stored)]

    @property
    def candidates(self) -> tuple[effects.Decision, ...]:
        """In the pack's own row ids. `answer` tests their grounds."""
        return _for_the_engine(self._found)

    def answer(self, run_input: RunInput) -> tuple[RunInput, Answer]:
        """A decision on an entry holds only if the engine, without it, would offer that choice."""
        waiting = [each for each in self._found if each.decision.kind != NOTE]
        holding = [each for each in self._found if each.decision.kind == NOTE]
        doubted = (*run_input.doubted_notes, *self._doubts.items())
        run_input = replace(run_input, questions=(*run_input.questions, *self._on_same_cases()))
        while True:
            run_input = replace(
                run_input, decisions=_for_the_engine(holding), doubted_notes=doubted
            )
            answer = run.answer(run_input)
            entries = {entry.key: entry for entry in answer.review}
            asked = {each.decision.pk for each in waiting if _is_offered(each, entries)}
            if not asked:
                break
            holding += (each for each in waiting if each.decision.pk in asked)
            waiting = [each for each in waiting if each.decision.pk not in asked]

        asked_about = {entry.subject for entry in answer.review}
        self._not_asked = {each.decision.pk: NOT_ASKED for each in waiting}
        if questions := [q for each in waiting for q in _asked_again(each, answer, asked_about)]:
            run_input = replace(run_input, questions=(*run_input.questions, *questions))
            answer = run.answer(run_input)
        return run_input, answer

    def as_stored(self) -> dict[str, Any]:
        """`Run.decided`. Of an earlier cycle's decisions, only those that hold."""
        lapsed = self._lapsed | self._not_asked
        met = {str(pk): lapsed.get(pk, "") for pk in self._own}
        earlier = (each.decision.pk for each in self._found)
        met |= {str(pk): "" for pk in earlier if pk not in lapsed}
        return {"decisions": met, "written_as": dict(self._written_as)}

    @cached_property
    def _rows(self) -> dict[str, Row]:
        return {self._identities[row.id]: row for row in self._pack.rows()}

    @cached_property
    def _held_ids(self) -> HeldIds:
        return HeldIds.of(self._pack)

    def _on_same_cases(self) -> Iterator[Question]:
        """Its cross-reference goes on pairing rows, and these may not be those that were seen."""
        for decision in self._same_cases:
            rows = _rows_numbered(decision.numbers, self._pack)
            is_in_use = len({search_key(number_of(row)) for _, row in rows}) > 1
            if decision.pk in self._lapsed or not is_in_use:
                continue
            seen = {self._rows.get(identity) for identity in decision.rows.values()}
            blocks = {block for block, row in rows if row in seen}
            if None in seen or decision.grounds not in ("", _digest_of(rows, blocks)):
                reason = (
                    f"It was decided that {decision.label}, and their rows have changed since. "
                    "If they are two cases, withdraw that decision."
                )
                key = f"{NUMBERS}:{decision.pk}:{_digest_of(rows, ID_PREFIXES)[:12]}"
                yield Question(key, NUMBERS, "cycle", "E-12", reason, "They are still one case")

    def _standing(self) -> list[Decision]:
        """Of earlier cycles, what was accepted as it stands is not asked about again."""
        cycle, standing = self._cycle, Decision.objects.standing()
        earlier = standing.filter(cycle__partner=cycle.partner_id, cycle__end__lt=cycle.end)
        accepted = earlier.filter(effects=[]).exclude(kind__in=(NOTE, SAME_CASE, LAPSED))
        wanted = [
            pk
            for pk, kind, subject, rows in accepted.values_list("pk", "kind", "subject", "rows")
            if (rows and rows.get(subject) in self._rows)
            or (kind == PRODUCT and folded(subject) in self._products)
        ]
        return list(standing.filter(Q(cycle=cycle) | Q(AnyOf("pk", wanted))).order_by("pk"))

    @cached_property
    def _products(self) -> set[str]:
        printed = {name for row in self._pack.rows() for name in getattr(row, "products", ())}
        return set(map(folded, printed))

    def _renumbered(self, decision: Decision) -> Iterator[_Renumbered]:
        if decision.kind == LAPSED:
            return
        if why := self._why_lapsed(decision):
            self._lapsed[decision.pk] = why
            if note := self._notes.get(decision.key):
                self._doubts[note.id] = f"The decision on this note has lapsed: {why}."
        elif decision.kind != SAME_CASE:
            ids = {old: self._rows[identity].id for old, identity in decision.rows.items()}
            key, row = decision.key, self._rows.get(decision.rows.get(decision.subject, ""))
            if row:
                key = row_key(decision.kind, row)
            elif decision.kind == NOTE:
                key = self._notes[key].id
            in_ids = tuple(named_rows.effect_in(ids, each) for each in decision.engine_effects)
            yield _Renumbered(decision, key, named_rows.text_in(ids, decision.label), in_ids, row)

    def _why_lapsed(self, decision: Decision) -> str:
        if decision.kind == SAME_CASE:
            numbers = decision.numbers
            kept = self._cycle.partner.cross_references.filter(one__in=numbers, other__in=numbers)
            return "" if kept.exists() else NUMBERS_GONE
        if decision.kind == NOTE and decision.key not in self._notes:
            return NOTE_GONE
        if not all(identity in self._rows for identity in decision.rows.values()):
            return ROW_GONE
        if decision.kind == NOTE:
            mentions = map(asdict, self._held_ids.mentions(self._notes[decision.key].text))
            is_same = named_rows.grounds_of(mentions, self._identities) == _grounds(decision)
            return "" if is_same else OTHER_GROUNDS
        if identity := decision.rows.get(decision.subject):
            as_it_was = replace(self._rows[identity], id=decision.subject)
            return "" if row_key(decision.kind, as_it_was) == decision.key else ROW_GONE
        return ""


def same_case_grounds(numbers: Sequence[str], pack: Pack, blocks: Iterable[str]) -> str:
    """A digest of all that these listings say under either number, whatever the rows' ids."""
    return _digest_of(_rows_numbered(numbers, pack), blocks)


def _rows_numbered(numbers: Sequence[str], pack: Pack) -> list[tuple[Block, Row]]:
    keys = set(map(search_key, numbers))
    rows = ((block, row) for block in ID_PREFIXES for row in pack.rows_of(block))
    return [(block, row) for block, row in rows if search_key(number_of(row)) in keys]


def _digest_of(rows: Iterable[tuple[Block, Row]], blocks: Iterable[str]) -> str:
    blocks = set(blocks)
    return digest(sorted(row_key(b, replace(row, id="")) for b, row in rows if b in blocks))


def _for_the_engine(found: list[_Renumbered]) -> tuple[effects.Decision, ...]:
    in_order = sorted(found, key=lambda each: each.decision.pk)
    return tuple(effects.Decision(each.key, each.effects) for each in in_order)


def _is_offered(each: _Renumbered, entries: Mapping[str, ReviewEntry]) -> bool:
    """The key holds all of a question about the cycle. One about a row says more in its choices."""
    choices = entries[each.key].choices if each.key in entries else ()
    return any((c.label, c.effects) == (each.label, each.effects) or not each.row for c in choices)


def _grounds(decision: Decision) -> str:
    if decision.grounds or decision.note is None:
        return decision.grounds
    mentions = decision.note.mentions  # release 0.1.0 stored no grounds
    identities = named_rows.identities_in(decision.run, named_rows.rows_mentioned(mentions))
    return named_rows.grounds_of(mentions, identities)


def _asked_again(lapsed: _Renumbered, answer: Answer, asked: set[str]) -> Iterator[Question]:
    """Where a decision did something to a row that is still there, and nobody has a new say."""
    if not (lapsed.row and lapsed.effects) or (row_id := lapsed.row.id) in asked:
        return
    decided = (effect for note in answer.notes if note.decided for effect in note.applied)
    if row_id in answer.void or any(row_id in rows_named_by(effect) for effect in decided):
        return
    meant = [effect.case for effect in lapsed.effects if isinstance(effect, Repoint)]
    paired = (pair.row.case for pair in answer.ack_pairs if pair.counterpart.id == row_id)
    if not any(same_case(case, other) for other in paired for case in meant):
        reason = f"The decision “{lapsed.label}” on {row_id} has lapsed: {NOT_ASKED}."
        key = f"{LAPSED}:{lapsed.decision.pk}"
        yield Question(key, LAPSED, row_id, "E-3", reason, "Go by the records as they now read")
