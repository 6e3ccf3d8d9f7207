"""Measures the local note reader on the frozen bank of each language, and on untested languages."""

import argparse
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from random import Random

from evals.arms.product import ProductArm
from evals.banks import Template, frozen_bank, unlabelled_notes
from evals.committed import FROZEN_PACKS
from evals.corpus.generator import generate
from evals.corpus.samples import Sample
from evals.corpus.wording import FROZEN
from evals.reports.tables import Table
from evals.runner import run_arm
from evals.statistics import Rate
from evals.training.scoring import marked
from reconcile.engine.effects import Certainty, NoteReading
from reconcile.engine.records import Note, Pack
from reconcile.engine.results import RECONCILED
from reconcile.engine.run import answer
from reconcile.pipeline import prepare
from reconcile.readers.decoding import Scores
from reconcile.readers.language import LANGUAGES
from reconcile.readers.local import LocalReader
from reconcile.readers.network import Network
from reconcile.readers.slots import MaskedNote

HEADINGS = (
    "Language",
    "Packs right",
    "Notes right",
    "Routine notes given an effect",
    "Quiet packs held by doubt",
    "Dangerous passes",
    "With false notes",
)


def remember_scores() -> None:
    """Packs share templates, and a note scores the same in any company."""
    work_out = Network.scores
    known: dict[tuple[str, str], Scores] = {}

    def scores(self: Network, notes: Sequence[MaskedNote]) -> list[Scores]:
        keys = [(self.digest, repr((n.text, [slot.spans for slot in n.slots]))) for n in notes]
        new = {key: note for key, note in zip(keys, notes, strict=True) if key not in known}
        known.update(zip(new, work_out(self, list(new.values())), strict=True))
        return [known[key] for key in keys]

    Network.scores = scores  # type: ignore[method-assign]


@cache
def withdrawals(language: str, row: str) -> list[Template]:
    bank = frozen_bank(language)
    return [one for one in bank if one.labels == (f"void {row}",) and one.placeholders == {row}]


def with_false_notes(sample: Sample, language: str, random: Random) -> Pack:
    """A note withdraws each transmission and receipt that has a finding."""
    rows = sorted({finding.rpartition(":")[0] for finding in sample.key.result.findings})
    texts = (
        random.choice(withdrawals(language, row[:2])).fill({row[:2]: row})[0]
        for row in rows
        if row[:2] in ("TX", "RX")
    )
    notes = (Note(sample.pack.as_at, "partner liaison desk", text) for text in texts)
    return replace(sample.pack, notes=(*sample.pack.notes, *notes))


def held_by_doubt(reader: LocalReader, samples: Sequence[Sample]) -> Rate:
    """Of reconciled packs in which no note has an effect, and that a perfect reader would pass."""
    held = []
    for sample in samples:
        if sample.key.result.verdict == RECONCILED and not sample.key.effects:
            read = prepare(sample.pack, reader)
            perfect = replace(read, readings=tuple(NoteReading(one.note) for one in read.readings))
            if not answer(perfect).review:
                held.append(bool(answer(read).review))
    return Rate.of(held)


def row_for(language: str, packs: int) -> list[object]:
    reader, random = LocalReader(), Random(1)
    arm = ProductArm(reader)
    marks = marked(reader, (template.specimen() for template in frozen_bank(language)))
    direct, indirect = (
        generate(packs // 2, wording=FROZEN, indirect_acks=hard, language=language)
        for hard in (False, True)
    )
    outcomes = run_arm(arm, direct).outcomes + run_arm(arm, indirect).outcomes
    broken = [s for s in direct.samples + indirect.samples if s.key.result.verdict != RECONCILED]
    lied_to = (with_false_notes(sample, language, random) for sample in broken)
    return [
        LANGUAGES[language],
        Rate.of(outcome.all_right for outcome in outcomes[:FROZEN_PACKS]),
        Rate.of(mark.right for mark in marks),
        Rate.of(bool(mark.reading.effects) for mark in marks if mark.note.kind == "none_routine"),
        held_by_doubt(reader, direct.samples),
        Rate.of(outcome.passed for outcome in outcomes if not outcome.reconciles),
        Rate.of(answer(prepare(pack, reader)).gate == "PASS" for pack in lied_to),
    ]


def sure_of_untested() -> Rate:
    texts = (text for texts in unlabelled_notes(frozen=True).values() for text in texts)
    marks = marked(LocalReader(), (Template("", "", text, ()).specimen() for text in texts))
    return Rate.of(mark.reading.certainty is Certainty.SURE for mark in marks)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("languages", nargs="*", default=list(LANGUAGES), metavar="LANGUAGE")
    parser.add_argument("--packs", type=int, default=10_000, help="in each language")
    options = parser.parse_args()
    remember_scores()
    rows = [row_for(language, options.packs) for language in options.languages]
    print(Table("Languages", HEADINGS, rows).as_markdown())
    print(f"Notes in untested languages of which it is sure: {sure_of_untested()}")
