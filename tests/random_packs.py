"""Seeded packs so crowded with few cases, dates and effects that the rules run into each other."""

import random

from agreements.contract.procedures import EXTENDED, PROCEDURES
from agreements.contract.terms import Action, Amendment, Window, WindowName
from reconcile.engine.effects import (
    AmendmentOut,
    Merge,
    Repoint,
    Void,
    VoidAcknowledgement,
    VoidCase,
)
from reconcile.engine.records import Seriousness
from tests.builders import ack, ec, june, lg, note, pack, pr, ps, rx, terms, tx

OURS = ("MAH-26-14123", "MAH-26-14132", "MAH-26-7", "2026AB001234")
THEIRS = ("PTR7-C-000111", "PTR7-C-000112", "NO-SERIAL")
PRODUCTS = (("PRD-1",), ("PRD-1",), ("PRD-2",), ("PRD-3",), ("PRD-1", "PRD-3"))


def random_pack(seed):
    """A pack, and the effects of each of its notes."""
    chance = random.Random(seed)
    procedure = chance.choice(PROCEDURES)
    extended = procedure == EXTENDED
    versions = ["INITIAL"] * 3 + ["FU1"] + ["AMENDMENT"] * extended
    tiers = [tier for tier in Seriousness if extended or tier is not Seriousness.FATAL]

    def rows(build, cases, most, **makers):
        return [
            build(
                number,
                chance.choice(cases),
                on=(on := chance.choice([-3, 2, 2, 3, 9, 10, 29, 32, 36])),
                version=chance.choice(versions),
                **{name: make(on) for name, make in makers.items()},
            )
            for number in range(8, 8 + chance.randint(0, most))
        ]

    product = {"products": lambda _: chance.choice(PRODUCTS)}
    case = product | {
        "day0": lambda on: on - chance.choice([0, 0, 4, 9]),
        "seriousness": lambda _: chance.choice(tiers),
    }
    made = rows(tx, OURS, 6, **case) + rows(rx, THEIRS, 4, **case) + rows(lg, THEIRS, 5)
    made += rows(ack, (*OURS, "MAH-26-8"), 8, accepted=lambda _: chance.random() < 0.8, **product)
    amendments = [Amendment("AMD-01", Action.ADD, june(1), "PRD-3")]
    if extended:
        made += rows(ps, THEIRS, 2, **case) + rows(pr, OURS, 2, **case) + rows(ec, OURS, 2, **case)
        window = Window(3, business=True, cap=4)
        amendments += [Amendment("AMD-02", Action.WINDOW, june(5), "", WindowName.SERIOUS, window)]
    effects = {}
    for number in range(chance.randint(0, 4)):
        effect = _random_effect(chance)
        effects[note(f"Note {number}: {effect}.", on=chance.randint(27, 30))] = [effect]
    agreed = terms(amendments=tuple(amendments)) if chance.random() < 0.95 else None
    return pack(*made, *effects, procedure=procedure, terms=agreed), effects


def _random_effect(chance):
    def row(prefix):
        return f"{prefix}-{chance.randint(8, 10)}"

    return chance.choice(
        [
            Void((row("TX"),)),
            Void((row("ACK"),)),
            Void((row("RX"),)),
            VoidCase(chance.choice(OURS + THEIRS)),
            VoidAcknowledgement(row("TX")),
            Repoint(row("ACK"), chance.choice(OURS)),
            Merge(row("RX"), row("LG")),
            AmendmentOut(chance.choice(["AMD-01", "AMD-02"])),
        ]
    )
