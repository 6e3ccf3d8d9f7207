"""The reference design: a hosted model gets the rulebook and the pack, and answers every field."""

from dataclasses import replace
from functools import cache
from pathlib import Path
from string import Template
from typing import Any

from cxr_site.text import digest
from evals.arms.hosted import Meter
from evals.arms.protocol import Attempt, Status
from evals.result import READINGS, Result
from reconcile.engine.records import Pack
from reconcile.engine.results import RECONCILED, UNSCOPED, Readings
from reconcile.engine.rulebook import rulebook_named
from reconcile.engine.run import answer_from_readings
from reconcile.engine.run_input import RunInput
from reconcile.pipeline import prepare
from reconcile.readers.hosted import HostedClient, Outcome, Question
from reconcile.readers.hosted.note_question import closed_object
from reconcile.readers.none import NoReader

_PROMPT = Path(__file__).with_name("whole_pack_prompt.txt").read_text(encoding="utf-8")
_STATUSES = {
    Outcome.REFUSED: Status.REFUSED,
    Outcome.MALFORMED: Status.MALFORMED,
    Outcome.RUNAWAY: Status.MALFORMED,
}


class WholePackArm:
    """Only the model's four readings reach the station. Its other fields are kept as claims."""

    name = "whole-pack"
    deterministic = False

    def __init__(self, client: HostedClient) -> None:
        self.client = client
        self._meter = Meter(client)

    @property
    def digest(self) -> str:
        """The rulebook has a guard of its own."""
        return digest([self.client.model.provider, self.client.model.name, _PROMPT, _schema(())])

    def questions(self, pack: Pack, text: str) -> list[Question]:
        rows = sum(1 for _ in pack.rows())
        question = Question(
            name="whole_pack",
            prefix=_prefix(pack.procedure),
            text=text,
            schema=_schema(rulebook_named(pack.procedure).verdict_order),
            max_tokens=8_000 + 40 * rows,
            max_characters=2_000 + 120 * rows,
            usual_tokens=100 + 10 * rows,
        )
        return [question]

    def attempt(self, pack: Pack, text: str) -> Attempt:
        return self.attempt_on(prepare(pack, NoReader()), text)

    def attempt_on(self, given: RunInput, text: str) -> Attempt:
        (question,) = self.questions(given.pack, text)
        call = self.client.ask(question)
        usage = self._meter.usage([call])
        if call.outcome is not Outcome.ANSWERED:
            status = _STATUSES.get(call.outcome, Status.FAILED)
            prose = (call.reply,) if call.reply else ()
            return Attempt(status, prose=prose, usage=usage, error=call.problem)
        said = call.answer
        claimed = Result.of(said)
        readings = Readings(**{name: getattr(claimed, name) for name in READINGS})
        attempt = Attempt.of(answer_from_readings(given.without_notes(), readings))
        return replace(
            attempt,
            confidence=said["confidence"] if 0 <= said["confidence"] <= 1 else None,
            prose=(said["why"], *attempt.prose),
            claimed=claimed,
            usage=usage,
        )


@cache
def _prefix(procedure: str) -> str:
    rulebook = rulebook_named(procedure)
    return Template(_PROMPT).substitute(
        procedure=procedure,
        order=", ".join(rulebook.verdict_order),
        rules="\n\n".join(f"{rule.id} {rule.title}. {rule.text}" for rule in rulebook.rules),
    )


def _schema(kinds: tuple[str, ...]) -> dict[str, Any]:
    ids = {"type": "array", "items": {"type": "string"}}
    return closed_object(
        **dict.fromkeys(READINGS, ids),
        findings=ids,
        exceptions={"type": "array", "items": {"type": "string", "enum": list(kinds)}},
        verdict={"type": "string", "enum": [*kinds, UNSCOPED, RECONCILED]},
        why={"type": "string"},
        confidence={"type": "number"},
    )
