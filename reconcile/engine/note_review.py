"""Which notes a person must decide, and what each choice would do."""

from collections.abc import Iterator, Sequence
from datetime import date
from itertools import islice

from reconcile.engine.effects import AmendmentOut, Certainty, Effect, Restore, Void
from reconcile.engine.exchange import Exchange
from reconcile.engine.grounding import Grounder
from reconcile.engine.notes import ReadNote
from reconcile.engine.other_readings import indirect_removals, possible_effects, removals
from reconcile.engine.results import RECONCILED, Choice, ReviewEntry
from reconcile.engine.trials import Trials
from reconcile.engine.verdict import Verdicts
from reconcile.engine.wording import some_of

RELIED_ON = "without which the cycle would not reconcile."
_MOST_CHOICES = 12
_NOT_SURE = {
    Certainty.UNSURE: "The reader is unsure of this note",
    Certainty.UNREAD: "This note was not read",
}
Reading = tuple[Effect, ...]


class NoteReview:
    def __init__(
        self,
        exchange: Exchange,
        notes: Sequence[ReadNote],
        grounder: Grounder,
        trials: Trials,
        verdicts: Verdicts,
    ) -> None:
        self._exchange, self._grounder = exchange, grounder
        self._trials, self._verdicts = trials, verdicts
        self._taken_out_on: dict[str, date] = {}
        for note in reversed(notes):
            ids = _taken_out(note.outcome.applied)
            self._taken_out_on.update(dict.fromkeys(ids, note.outcome.note.date))

        self._doubted = dict(exchange.input.doubted_notes)
        self.entries: list[ReviewEntry] = []
        self.confidence = 1.0
        for note in notes:
            if not note.outcome.after_as_at and (not note.outcome.decided or note.could_mean):
                self._review(note)

    def _review(self, note: ReadNote) -> None:
        outcome = note.outcome
        matters = any(self._matters(note, reading) for reading in self._other_readings(note))
        if matters or outcome.certainty is Certainty.UNGROUNDED:
            self.confidence *= outcome.confidence
        if reason := self._reason(note, matters):
            entry = ReviewEntry(note.id, "note", note.id, "R-5", reason, self._choices(note))
            self.entries.append(entry)

    def _reason(self, note: ReadNote, matters: bool) -> str | None:
        outcome = note.outcome
        if note.id in self._doubted:
            return self._doubted[note.id]
        if note.could_mean:
            return "More than one row fits this note."
        if outcome.applied and (reason := self._clears_something(note)):
            return reason
        if outcome.certainty is Certainty.UNGROUNDED:
            return "This note may record an effect, but the reader cannot tie it to a row."
        if outcome.certainty in _NOT_SURE and matters:
            return f"{_NOT_SURE[outcome.certainty]}, and another reading would change the findings."
        if (restoring := self._restoring(note)) and self._matters(note, restoring):
            return "This note names what an earlier one took out, which only a person can restore."
        if self._verdicts.verdict == RECONCILED and (reason := self._before_a_pass(note)):
            return reason
        if self._exchange.input.review_every_note:
            return "This desk reviews every note."
        return None

    def _before_a_pass(self, note: ReadNote) -> str | None:
        outcome, readings = note.outcome, []
        for removal in self._grounder.ground(removals(outcome.mentions)).effects:
            readings.append((*outcome.applied, removal))
            change = self._trials.instead(note.id, readings[-1])
            if change is None or change.adds:
                return f"This note names {', '.join(_taken_out([removal]))}, {RELIED_ON}"
        if outcome.certainty in _NOT_SURE:
            readings += self._other_readings(note)
        # A false note could otherwise take out the row that a misread one leaves unanswered.
        if any(self._trials.is_hidden(note.id, reading) for reading in readings):
            return "Read another way, this note leaves a finding that only another note clears."
        return None

    def _clears_something(self, note: ReadNote) -> str | None:
        """A false note must not be able to clear a cycle: alone, or together with others."""
        alone = self._trials.alone(note.id)
        if alone and alone.cleared:
            return f"This note clears {some_of(alone.cleared)}."
        together = self._trials.with_its_fellows(note.id)
        if alone is None or together is None:
            return "This note has an effect on too many rows to work out what it clears."
        by_all_notes, by_this_effect = together
        if by_this_effect.cleared:
            return f"Given the other notes, this one clears {some_of(by_this_effect.cleared)}."
        # An amendment touches many cases, and other notes on them are reviewed for themselves.
        on_rows = any(not isinstance(effect, AmendmentOut) for effect in note.outcome.applied)
        if on_rows and by_all_notes.cleared:
            return f"Together with other notes, this one clears {some_of(by_all_notes.cleared)}."
        return None

    def _matters(self, note: ReadNote, reading: Reading) -> bool:
        change = self._trials.instead(note.id, reading)
        if change is None or change.changes_findings:
            return True
        # A row that wrongly seems answered is not carried over, and is then lost for good.
        return self._exchange.carries_over and change.adds_pending

    def _restoring(self, note: ReadNote) -> Reading:
        """The reading under which a note puts back what it names and an earlier note took out."""
        if not self._taken_out_on:
            return ()
        outcome = note.outcome
        named = {
            id_
            for effect in possible_effects(outcome.mentions)
            for id_ in _taken_out(self._grounder.ground([effect]).effects)
        }
        earlier = [
            id_
            for id_ in sorted(named.difference(_taken_out(outcome.applied)))
            if self._taken_out_on.get(id_, date.max) <= outcome.note.date
        ]
        return (*outcome.applied, Restore(tuple(earlier))) if earlier else ()

    def _other_readings(self, note: ReadNote) -> Iterator[Reading]:
        seen = {note.outcome.applied}
        for reading in self._readings(note):
            if reading not in seen:
                seen.add(reading)
                yield reading

    def _readings(self, note: ReadNote) -> Iterator[Reading]:
        own = note.outcome.applied
        yield ()
        yield from ((effect,) for effect in note.could_mean)
        for effect in possible_effects(note.outcome.mentions):
            grounded = self._grounder.ground([effect])
            for each in islice(grounded.could_mean or grounded.effects, _MOST_CHOICES):
                yield (each,)
        if note.outcome.certainty in (Certainty.UNREAD, Certainty.UNGROUNDED):
            yield from ((e,) for e in indirect_removals(note.outcome.mentions, self._exchange))
        if own:
            for removal in self._grounder.ground(removals(note.outcome.mentions)).effects:
                if removal not in own:
                    yield (*own, removal)
            yield from (tuple(effect for effect in own if effect != one) for one in own)
        if restoring := self._restoring(note):
            yield restoring

    def _choices(self, note: ReadNote) -> tuple[Choice, ...]:
        own = note.outcome.applied
        others = [
            self._verdicts.choice(_label(reading), reading, self._trials.instead(note.id, reading))
            for reading in self._other_readings(note)
        ]
        if len(others) > _MOST_CHOICES:
            others.sort(
                key=lambda choice: bool(choice.effects) and not (choice.adds + choice.clears)
            )
        return (self._verdicts.as_it_stands(_label(own), own), *others[:_MOST_CHOICES])


def _taken_out(effects: Sequence[Effect]) -> list[str]:
    rows = [row for effect in effects if isinstance(effect, Void) for row in effect.rows]
    return rows + [effect.amendment for effect in effects if isinstance(effect, AmendmentOut)]


def _label(reading: Reading) -> str:
    text = "; ".join(map(str, reading)) or "no effect"
    return text[0].upper() + text[1:]
