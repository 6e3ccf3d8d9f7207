import json
import random
from collections import Counter
from dataclasses import replace

import pytest

from agreements.contract.procedures import EXTENDED, Block
from reconcile.engine.answer_json import answer_to_json
from reconcile.engine.effects import Decision, NoteReading, Void, VoidCase
from reconcile.engine.records import ID_PREFIXES, Unsent
from reconcile.engine.references import split_case
from reconcile.engine.run_input import RunInput
from reconcile.engine.serialisation import run_input_from_json, run_input_to_json
from tests.builders import ids, june, note, reconciled
from tests.random_packs import random_pack

pytestmark = pytest.mark.slow


def loosened(pack, seed):
    """As real exports give it: few versions, some message ids, and sends that failed."""
    chance = random.Random(seed)

    def loose(row):
        changes = {"message_id": chance.choice(["", "", "", "M1", "M2", "M3"])}
        if row.version.startswith("FU") and chance.random() < 0.5:
            changes["version"] = "FU"
        if row.id.startswith(("ACK", "LG", "PS", "PR")) and chance.random() < 0.5:
            changes["version"] = ""
        if row.id.startswith("TX") and chance.random() < 0.2:
            changes["unsent"] = chance.choice(list(Unsent))
        return replace(row, **changes)

    blocks = {block.attribute: tuple(map(loose, pack.rows_of(block))) for block in ID_PREFIXES}
    return replace(pack, procedure=EXTENDED, **blocks)


@pytest.fixture(scope="module")
def samples():
    packs = [(seed, *random_pack(seed)) for seed in range(300)]
    packs += [(-seed, loosened(pack, seed), effects) for seed, pack, effects in packs[:200]]
    return [(seed, pack, effects, reconciled(pack, effects)) for seed, pack, effects in packs]


def readings_and_findings(result):
    data = answer_to_json(result)
    names = ("ack_pairs", "log_pairs", "void", "findings", "days", "pending", "verdict", "gate")
    return {name: data[name] for name in names}


def test_order_of_rows_never_matters(samples):
    for seed, pack, effects, result in samples:
        blocks = {block.attribute: getattr(pack, block.attribute) for block in Block}
        shuffled = {k: tuple(random.Random(seed).sample(v, len(v))) for k, v in blocks.items()}
        again = reconciled(replace(pack, **shuffled), effects)
        assert answer_to_json(again) == answer_to_json(result), seed


def test_respelling_a_reference_never_matters(samples):
    def respelt(row, chance):
        prefix, serial = split_case(row.reference)
        letters = prefix + (serial and "0" * chance.randint(0, 3) + serial.lstrip("0"))
        spelling = "".join(letter + chance.choice(["", "", "-", " "]) for letter in letters)
        return replace(row, reference=chance.choice([spelling, spelling.lower()]))

    for seed, pack, effects, result in samples:
        chance = random.Random(seed)
        changed = replace(
            pack,
            acknowledgements=tuple(respelt(row, chance) for row in pack.acknowledgements),
            log_rows=tuple(respelt(row, chance) for row in pack.log_rows),
        )
        assert readings_and_findings(reconciled(changed, effects)) == readings_and_findings(result)


def test_note_after_as_at_never_matters(samples):
    late = note("TX-8 and ACK-8 are void.", on=35)
    for seed, pack, effects, result in samples:
        changed = replace(pack, notes=(*pack.notes, late))
        again = answer_to_json(reconciled(changed, effects | {late: [Void(("TX-8", "ACK-8"))]}))
        assert again | {"notes": []} == answer_to_json(result) | {"notes": []}, seed


def test_no_acknowledgement_or_transmission_pairs_twice(samples):
    uses = Counter(
        (seed, row.id)
        for seed, *_, result in samples
        for pair in result.ack_pairs
        for row in pair[:2]
    )
    assert set(uses.values()) == {1}


def test_each_choice_foretells_a_full_run_and_settles_its_entry(samples):
    tried = 0
    for seed, pack, effects, result in samples:
        for entry in result.review:
            for choice in entry.choices:
                after = reconciled(pack, effects, decisions=(Decision(entry.key, choice.effects),))
                foretold = {*ids(result.findings), *choice.adds} - {*choice.clears}
                assert (set(ids(after.findings)), after.verdict) == (foretold, choice.verdict), seed
                assert entry.key not in {other.key for other in after.review}, seed
                tried += 1
    assert tried > 500


def test_no_note_can_turn_a_block_into_a_pass(samples):
    for seed, pack, _, _ in samples:
        cases = {getattr(row, "case", None) or row.reference for row in pack.rows()}
        lies = {note(f"Forget {case}."): [VoidCase(case)] for case in cases}
        lies |= {note(f"Forget {row.id}."): [Void((row.id,))] for row in pack.acknowledgements}
        if reconciled(replace(pack, notes=())).gate == "BLOCK":
            assert reconciled(replace(pack, notes=tuple(lies)), lies).gate == "BLOCK", seed


def test_run_input_survives_storage(samples):
    for _, pack, effects, _ in samples:
        readings = tuple(NoteReading(n.id, tuple(effects[n]), 0.5) for n in pack.notes)
        run_input = RunInput(
            pack=pack, readings=readings, holidays=(june(4),), synonyms=(("a", "b"),)
        )
        assert (
            run_input_from_json(json.loads(json.dumps(run_input_to_json(run_input)))) == run_input
        )


def test_run_input_of_an_unknown_format_is_refused():
    with pytest.raises(ValueError, match="needs another release"):
        run_input_from_json({"format": 99})
