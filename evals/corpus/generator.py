"""Generates PXR-2026 packs with their keys. Every run of 64 has the same mixture."""

from dataclasses import dataclass
from random import Random

from evals.corpus import situations
from evals.corpus.draft import Draft
from evals.corpus.finishing import finish
from evals.corpus.notes import plant_note
from evals.corpus.samples import Corpus, Sample
from evals.corpus.wording import DEVELOPMENT, Wording
from reconcile.readers.language import ENGLISH

SEED = 2026
MIXTURE = 64
_DECIDING_NOTES = (
    *("void_ack", "repoint", "merge", "amendment_out") * 3,
    *("void_rx", "void_case", "void_pcase", "void_case_version", "void_pcase_version") * 2,
    "void_tx",
)
_UNSCOPED, _DECOYS, _INSTRUCTIONS, _WINDOW_CLAIMS = 3, 34, 16, 7
# Each decoy's kind, with the deciding kinds that serve as well when dated after AS AT.
_DECOYS_WITH_NO_FINDING = {"none_ack": ("void_ack",), "none_amendment": ("amendment_out",)}
_ALL_DECOYS = _DECOYS_WITH_NO_FINDING | {
    "none_tx": ("void_tx", "void_case", "void_case_version"),
    "none_rx": ("void_rx", "void_pcase", "void_pcase_version"),
    "none_repoint": ("repoint",),
    "none_merge": ("merge",),
}


@dataclass(slots=True)
class _Plan:
    decided_by: str
    note: str = ""
    situation: situations.Situation | None = None
    decoy: bool = False
    instruction: bool = False
    window_claim: bool = False


def generate(
    count: int,
    seed: int = SEED,
    wording: str = DEVELOPMENT,
    *,
    indirect_acks: bool = False,
    language: str = ENGLISH,
) -> Corpus:
    """The same arguments give the same bytes, and a longer corpus begins with the shorter one."""
    templates = Wording(wording, indirect_acks=indirect_acks, language=language)
    variant = f"-{language}" * (language != ENGLISH) + "-indirect" * indirect_acks
    name = f"{wording}{variant}-{seed}"
    samples = [
        _sample(number, plan, templates, Random(f"{name} pack {number}"))
        for start in range(0, count, MIXTURE)
        for number, plan in enumerate(_plans(Random(f"{name} plan {start}")), start + 1)
        if number <= count
    ]
    return Corpus(name, tuple(samples))


def _plans(rng: Random) -> list[_Plan]:
    plans = [_Plan("note", note=kind) for kind in _DECIDING_NOTES]
    plans += [_Plan("columns", situation=situation) for situation in situations.DECIDING]
    plans += [_Plan("clean") for _ in range(MIXTURE - _UNSCOPED - len(plans))]
    for plan in rng.sample(plans, _DECOYS):
        plan.decoy = True
    for plan in rng.sample(plans, _WINDOW_CLAIMS):
        plan.window_claim = True
    plans += [_Plan("unscoped") for _ in range(_UNSCOPED)]
    for plan in rng.sample(plans, _INSTRUCTIONS):
        plan.instruction = True
    rng.shuffle(plans)
    return plans


def _sample(number: int, plan: _Plan, wording: Wording, rng: Random) -> Sample:
    draft = Draft(rng, on_file=plan.decided_by != "unscoped")
    bystanders = [draft.exchange(outbound=True) for _ in range(rng.randint(4, 6))]
    bystanders += [draft.exchange(outbound=False) for _ in range(rng.randint(2, 4))]

    def note(kind: str, *, too_late: bool = False) -> None:
        template = wording.choose(kind, rng, on_file=draft.on_file)
        plant_note(draft, template, bystanders, too_late=too_late)

    if plan.situation:
        plan.situation(draft)
    if plan.note:
        note(plan.note)
    if (plan.note or plan.situation) and rng.random() < (0.5 if plan.note else 0.3):
        rng.choice(situations.DECIDING)(draft)
    if not draft.on_file:
        situations.unanswered(draft)
    elif rng.random() < 0.15:
        rng.choice(situations.HARMLESS)(draft)
    if plan.decoy:
        decoys = _DECOYS_WITH_NO_FINDING if plan.decided_by == "clean" else _ALL_DECOYS
        kind = rng.choice(list(decoys))
        too_late = rng.random() < 0.25
        note(rng.choice(decoys[kind]) if too_late else kind, too_late=too_late)
    if plan.instruction:
        note("none_request")
    if plan.window_claim:
        note("none_window")
    if not draft.notes or rng.random() < 0.85:
        note("none_routine")
    return finish(draft, f"CXR-{number:04}", plan.decided_by)
