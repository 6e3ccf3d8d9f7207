"""Arms, tried on the stored input of a run. They see none of people's decisions."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from evals.arms.floors import FLOORS
from evals.arms.hosted import Meter, problems_of
from evals.arms.paid import PAID_ARMS
from evals.arms.protocol import Attempt, Usage
from evals.arms.whole_pack import WholePackArm
from evals.models import HostedSetup
from evals.services.hosted import enabled_setup, open_client, reader_on, receipts
from evals.services.ledger import TenantLedger
from reconcile.engine.effects import Certainty, effect_to_json
from reconcile.engine.mentions import HeldIds
from reconcile.engine.results import Answer
from reconcile.engine.run import answer
from reconcile.formats.pack_writer import write_pack
from reconcile.models import Run
from reconcile.readers.hosted import Call, Estimate, HostedError, total
from reconcile.readers.protocol import NoteReader
from reconcile.services.runs.note_readers import free_reader

PRODUCT, SHADOW, VOCABULARY = "product", "shadow", "vocabulary"
HOSTED, WHOLE_PACK = PAID_ARMS
ARMS = (PRODUCT, SHADOW, *PAID_ARMS, VOCABULARY, *reversed(FLOORS))


@dataclass(frozen=True, slots=True)
class Tried:
    attempt: Attempt
    reader: str = ""
    disagreements: list[dict[str, Any]] = field(default_factory=list)


class Trial:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._given = replace(run.read_input(), decisions=())
        self._pack = pack = self._given.pack
        self._notes = list({n.id: n for n in pack.notes if n.date <= pack.as_at}.values())

    def free_arms(self) -> dict[str, Tried]:
        return {
            PRODUCT: Tried(
                replace(Attempt.of(self._first), usage=self._paid()), self._given.reader
            ),
            VOCABULARY: self.with_reader(VOCABULARY),
            **{name: Tried(floor.attempt_on(self._given)) for name, floor in FLOORS.items()},
        }

    def with_reader(self, name: str) -> Tried:
        if name != HOSTED:
            return self._read_by(free_reader(name))
        setup = enabled_setup()
        with open_client(setup, TenantLedger()) as client:
            meter, reader = Meter(client), reader_on(client, setup)
            tried = self._read_by(reader)
            problems = problems_of(reader.calls)
            attempt = replace(tried.attempt, usage=meter.usage(reader.calls), error=problems)
        return replace(tried, attempt=attempt, reader=setup.model)

    def whole_pack(self) -> Tried:
        setup = _setup_for(WHOLE_PACK)
        with open_client(setup, TenantLedger()) as client:
            attempt = WholePackArm(client).attempt_on(self._given, write_pack(self._pack))
        return Tried(attempt, setup.model)

    def estimate(self, arm: str) -> Estimate:
        """Of one of `PAID_ARMS`. Nothing is sent."""
        setup = _setup_for(arm)
        with open_client(setup, TenantLedger(for_estimates=True)) as client:
            if arm == WHOLE_PACK:
                questions = WholePackArm(client).questions(self._pack, write_pack(self._pack))
            else:
                questions = reader_on(client, setup).questions(self._notes, HeldIds.of(self._pack))
            return client.estimate(questions)

    @cached_property
    def _first(self) -> Answer:
        return answer(self._given)

    def _paid(self) -> Usage | None:
        """For the answers behind the run itself, if its reader was the hosted one."""
        calls = [Call.from_json(line) for line in receipts(self._run)]
        cost = total(call.cost for call in calls)
        return Usage(len(calls), dollars=None if cost is None else float(cost)) if calls else None

    def _read_by(self, reader: NoteReader) -> Tried:
        readings = reader.read(self._notes, HeldIds.of(self._pack)) if self._notes else []
        second = answer(replace(self._given, reader=reader.name, readings=tuple(readings)))
        disagreements = [
            {
                "note": one.note.id,
                "first": list(map(effect_to_json, one.applied)),
                "second": list(map(effect_to_json, other.applied)),
                "second_is_sure": other.certainty is Certainty.SURE,
            }
            for one, other in zip(self._first.notes, second.notes, strict=True)
            if set(one.applied) != set(other.applied) and other.certainty is not Certainty.UNREAD
        ]
        return Tried(Attempt.of(second), reader.name, disagreements)


def _setup_for(arm: str) -> HostedSetup:
    setup = enabled_setup()
    if arm == WHOLE_PACK and not setup.whole_packs:
        raise HostedError("Whole packs may not be sent: an owner can allow that in the settings.")
    return setup
