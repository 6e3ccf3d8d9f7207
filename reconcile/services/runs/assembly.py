"""A cycle's pack as a run takes it: uploaded or made from files, with what earlier cycles left."""

from dataclasses import dataclass, field, replace
from typing import Any

from agreements.on_file import TermsOnFile, closed_days, known_products, synonyms, terms_on_file
from cxr_site.tenancy.scope import current_tenant
from reconcile import models
from reconcile.engine.records import CaseRow, Pack
from reconcile.engine.run_input import Question
from reconcile.formats.pack_reader import read_pack
from reconcile.formats.pack_writer import write_pack
from reconcile.models import Cycle
from reconcile.services.carry_over.carrying import Carried, carry_over
from reconcile.services.carry_over.history import History
from reconcile.services.intake.doubts import doubts_about
from reconcile.services.intake.file_rows import with_files
from reconcile.services.review.following import follow_rows


@dataclass(frozen=True, slots=True)
class Gathered:
    carried: Carried
    on_file: TermsOnFile
    is_printed: bool
    cross_references: tuple[tuple[str, str], ...]
    file_ids: tuple[int, ...]
    warnings: tuple[str, ...]
    questions: tuple[Question, ...] = ()
    written_as: dict[str, str] = field(default_factory=dict)
    doubted_notes: tuple[tuple[str, str], ...] = ()

    def other_inputs(self) -> dict[str, Any]:
        """The arguments of `pipeline.prepare` that come from the database."""
        carried, on_file = self.carried, self.on_file
        return {
            "on_file": on_file.for_printed_pack if self.is_printed else on_file.for_assembled_pack,
            "closed_days": closed_days(),
            "synonyms": synonyms(),
            "known_products": known_products(),
            "cross_references": self.cross_references,
            "warnings": (*self.warnings, *carried.warnings),
            "settled_effects": carried.settled_effects(carried.pack.terms),
            "closed": carried.closed,
            "unlisted": carried.unlisted,
            "doubted_notes": self.doubted_notes,
            "first_seen": carried.first_seen,
            "questions": self.questions,
        }


def gather(cycle: Cycle, uploaded: models.Pack | None) -> Gathered:
    partner, history = cycle.partner, History(cycle)
    pack = read_pack(uploaded.content.read(), uploaded.name) if uploaded else _blank_pack(cycle)
    if pack.procedure == partner.procedure:
        rules = dict.fromkeys(pack.number_rules + partner.rules_for_numbers)
        pack = replace(pack, number_rules=tuple(rules))
    file_ids: tuple[int, ...] = ()
    warnings: tuple[str, ...] = ()
    disputed: tuple[str, ...] = ()
    printed_notes = pack.notes
    if not uploaded or cycle.inputs.exists():
        read = with_files(pack, cycle, history, is_printed=bool(uploaded))
        pack, file_ids, warnings, disputed = read
    filed_notes = pack.notes[len(printed_notes) :]
    added = list(cycle.added_notes.standing())
    cross_references = tuple(partner.cross_references.values_list("one", "other"))
    pack = replace(pack, notes=pack.notes + tuple(note.as_engine() for note in added))
    carried = carry_over(cycle, pack, history, cross_references, is_printed=bool(uploaded))
    followed = follow_rows(cycle, carried, added, filed_notes, printed_notes)
    carried = followed.carried

    if uploaded:
        on_file = _as_known_to(pack, terms_on_file(partner, cycle.start, cycle.end))
    else:
        day0s = (row.day0 for row in carried.pack.rows() if isinstance(row, CaseRow))
        on_file = terms_on_file(partner, min([cycle.start, *day0s]), cycle.end)
        carried = replace(carried, pack=replace(carried.pack, terms=on_file.terms))
        warnings += on_file.warnings
    return Gathered(
        carried,
        on_file,
        bool(uploaded),
        cross_references,
        file_ids,
        warnings,
        questions=doubts_about(cycle, disputed, pack.receipts),
        written_as=followed.written_as,
        doubted_notes=tuple(followed.doubts.items()),
    )


def pack_text(cycle: Cycle) -> str:
    """The pack as it would run now. Raises BadInputError if the cycle's files disagree."""
    return write_pack(gather(cycle, cycle.pack).carried.pack)


def _as_known_to(pack: Pack, on_file: TermsOnFile) -> TermsOnFile:
    """A pack is not wrong for leaving out an amendment that takes effect after its AS AT."""
    if on_file.terms is None or pack.terms is None:
        return on_file
    printed = {each.id.upper() for each in pack.terms.amendments}
    known = tuple(
        each
        for each in on_file.terms.amendments
        if each.effective <= pack.as_at or each.id.upper() in printed
    )
    return replace(on_file, terms=replace(on_file.terms, amendments=known))


def _blank_pack(cycle: Cycle) -> Pack:
    return Pack(
        id=f"CYCLE-{cycle.pk}",
        partner=cycle.partner.code,
        partner_description=cycle.partner.name,
        procedure=cycle.partner.procedure,
        cycle_start=cycle.start,
        cycle_end=cycle.end,
        # A run before its time says how things stand today, not how they will.
        as_at=max(cycle.start, min(cycle.as_at, current_tenant().today())),
        terms=None,
    )
