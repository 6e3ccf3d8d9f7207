"""Everything that can change an answer, in one value that can be stored and replayed."""

from dataclasses import dataclass, replace
from datetime import date

from agreements.contract.procedures import LATEST_REVISION
from agreements.contract.terms import OnFile
from reconcile.engine.effects import Decision, Effect, NoteReading
from reconcile.engine.records import Pack
from reconcile.engine.rulebook import Rulebook, rulebook_named


@dataclass(frozen=True, slots=True)
class Question:
    """A doubt that the pack cannot show (E-15, E-16). It is a review entry until it is decided."""

    key: str
    kind: str
    subject: str
    rule: str
    reason: str
    label: str = "Accept as it stands"


@dataclass(frozen=True, slots=True, kw_only=True)
class RunInput:
    pack: Pack  # its procedure chooses the rulebook
    reader: str = "none"
    reader_digest: str = ""
    readings: tuple[NoteReading, ...] = ()  # a note with no reading counts as unread
    decisions: tuple[Decision, ...] = ()  # of two with one key, the later holds
    review_every_note: bool = False
    on_file: OnFile | None = None
    holidays: tuple[date, ...] = ()  # the agreement's calendar, and the company's closed days
    synonyms: tuple[tuple[str, str], ...] = ()  # (another name, the product)
    cross_references: tuple[tuple[str, str], ...] = ()  # two numbers for one case, in any order
    warnings: tuple[str, ...] = ()  # from reading the files; repeated in the answer

    # E-2: what earlier cycles left behind, besides the carried rows in the pack.
    settled_effects: tuple[Effect, ...] = ()  # they apply with no further review
    closed: tuple[str, ...] = ()  # earlier rows whose MISSING finding a person has closed
    unlisted: tuple[str, ...] = ()  # transmissions from an earlier `Answer.unlisted`

    revision: int = LATEST_REVISION
    working_days: tuple[date, ...] = ()  # weekend days that the calendar makes business days
    known_products: tuple[str, ...] = ()  # ours and other companies': nobody is asked (E-13)
    first_seen: tuple[str, ...] = ()  # rows of other dates whose findings fall here (E-15)
    questions: tuple[Question, ...] = ()
    doubted_notes: tuple[tuple[str, str], ...] = ()  # (note id, why a person must decide it)

    @property
    def rulebook(self) -> Rulebook:
        return rulebook_named(self.pack.procedure, self.revision)

    def without_notes(self) -> "RunInput":
        notes = {note.id for note in self.pack.notes}
        return replace(
            self,
            pack=replace(self.pack, notes=()),
            readings=(),
            decisions=tuple(decision for decision in self.decisions if decision.key not in notes),
        )
