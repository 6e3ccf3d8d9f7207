"""Asks a hosted model: once per question, within the cap, with every call written down."""

import json
import logging
import random
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict, dataclass, replace
from datetime import UTC, date, datetime
from decimal import Decimal
from typing import Any, Self

import jsonschema

from cxr_site.hosted.calls import Call, HostedError, Outcome, Question, Usage
from cxr_site.hosted.ledger import Ledger
from cxr_site.hosted.model import HostedModel, Provider, check_allowed
from cxr_site.hosted.prices import Price, dollars, total
from cxr_site.hosted.streaming import Adapter, CallError, Reply, RunawayError
from cxr_site.text import digest

logger = logging.getLogger(__name__)

ATTEMPTS = 4
DEFAULT_TIMEOUT = 120.0
LONGEST_WAIT = 60.0
FAILURES_IN_A_ROW = 3

_LONGEST_DETAIL = 300
_PROBLEMS = {
    Outcome.REFUSED: "the model refused",
    Outcome.MALFORMED: "the reply does not fit the schema",
    Outcome.RUNAWAY: "the reply ran on and was stopped",
}


@dataclass(frozen=True, slots=True)
class Estimate:
    calls: int
    already_bought: int
    usage: Usage
    cost: Decimal | None  # with no discount for the provider's cache
    ceiling: Decimal | None  # if every reply is as long as it may be; retries come on top
    price_date: date | None

    def __str__(self) -> str:
        prices = f"prices of {self.price_date}" if self.price_date else "the model has no price"
        return (
            f"Calls to make: {self.calls:,} (answers already bought: {self.already_bought:,}). "
            f"About {self.usage.input:,} tokens in and {self.usage.output:,} out. "
            f"Likely cost {dollars(self.cost)}, at most {dollars(self.ceiling)} ({prices})."
        )


class HostedClient:
    """Make one per command or job: once it has given up on its endpoint, it stays that way."""

    def __init__(
        self,
        model: HostedModel,
        *,
        allowed: Iterable[str],
        ledger: Ledger,
        prices: Mapping[str, Price],
        cap: Decimal | None = None,
        timeout: float = DEFAULT_TIMEOUT,
        sleep: Callable[[float], object] = time.sleep,
    ) -> None:
        check_allowed(model.url, allowed)
        self.model = model
        self.ledger = ledger
        self.price = prices.get(model.name)
        self.cap = cap
        if cap is not None and self.price is None:
            raise HostedError(
                f"{model.name} has no price, so the spending cap could not be kept: "
                "add it to a price file and name that in CXR_HOSTED_PRICES"
            )
        self.calls: list[Call] = []  # those that this client made, retries included
        self.halted = ""  # why it makes no more
        self._failures = 0
        self._sleep = sleep
        self._adapter = _adapter_for(model, timeout)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        self._adapter.close()

    def digest(self, question: Question) -> str:
        asked = asdict(question)
        del asked["usual_tokens"]
        return digest([self.model.provider, self.model.url, self.model.name, asked])

    def estimate(self, questions: Iterable[Question]) -> Estimate:
        distinct = {self.digest(question): question for question in questions}
        with self.ledger.turn():
            new = [asked for key, asked in distinct.items() if not self.ledger.bought(key)]
        likely = [Usage.likely(question) for question in new]
        return Estimate(
            calls=len(new),
            already_bought=len(distinct) - len(new),
            usage=Usage(sum(each.input for each in likely), sum(each.output for each in likely)),
            cost=total(map(self._cost, likely)),
            ceiling=total(map(self._ceiling, new)),
            price_date=self.price.date if self.price else None,
        )

    def ask(self, question: Question) -> Call:
        """The call that settled the question, now or earlier. A fault is an outcome, not raised."""
        attempt = 1
        while True:
            with self.ledger.turn():
                if bought := self.ledger.bought(self.digest(question)):
                    return bought
                self.halted = self.halted or self._against_the_cap(question)
                if self.halted:
                    return self._call(question, Outcome.WITHHELD, problem=self.halted)
                call, error = self._attempt(question, attempt)
                self.ledger.record(call)
            self.calls.append(call)
            if error is None:
                self._failures = 0
                return call
            cause = f"{call.problem}: {call.detail}" if call.detail else call.problem
            logger.warning("%s, attempt %d: %s", call.model, attempt, cause)
            if not error.retry or attempt == ATTEMPTS or error.wait > LONGEST_WAIT:
                self._note_failure(error)
                return call
            self._sleep(max(error.wait, 2 ** (attempt - 1) * random.uniform(0.5, 1)))
            attempt += 1

    def _note_failure(self, error: CallError) -> None:
        self._failures += 1
        if error.wait > LONGEST_WAIT:
            self.halted = f"the server asked for a wait of over {LONGEST_WAIT:.0f} seconds"
        elif error.halt or self._failures >= FAILURES_IN_A_ROW:
            self.halted = error.problem

    def _against_the_cap(self, question: Question) -> str:
        if self.cap is None:
            return ""
        ceiling, spent = self._ceiling(question), self.ledger.spent()
        if ceiling is None:
            return "the price file does not cover so long a prompt, so the cap could not be kept"
        if spent + ceiling > self.cap:
            return (
                f"the next call could pass the spending cap of {dollars(self.cap)}, "
                f"of which {dollars(spent)} is spent"
            )
        return ""

    def _attempt(self, question: Question, attempt: int) -> tuple[Call, CallError | None]:
        reply = Reply(question.max_characters)
        started = time.monotonic()
        error = self._stream(question, reply)
        text = self.model.key.removed_from(reply.text)[: question.max_characters]
        outcome = reply.ending or Outcome.FAILED
        if outcome is Outcome.ANSWERED and not _fits(text, question.schema):
            outcome = Outcome.MALFORMED
        cost = self._cost(reply.usage) if not error or error.billable else Decimal(0)
        call = self._call(
            question,
            outcome,
            problem=error.problem if error else _PROBLEMS.get(outcome, ""),
            detail=self._printable(error.detail if error else ""),
            reply=text,
            attempt=attempt,
            request_id=self._printable(reply.request_id),
            seconds=round(time.monotonic() - started, 3),
            usage=reply.usage,
            cost=cost,
            price_date=self.price.date if self.price else None,
        )
        charged = self._ceiling(question) if cost is None else cost
        return replace(call, charged=charged or Decimal(0)), error

    def _stream(self, question: Question, reply: Reply) -> CallError | None:
        try:
            self._adapter.stream(question, reply)
        except RunawayError:
            reply.ending = Outcome.RUNAWAY
        except CallError as error:
            # After the model has finished, a fault costs only the token counts.
            return None if reply.ending else error
        return None if reply.ending else CallError("the reply was cut off", retry=True)

    def _call(self, question: Question, outcome: Outcome, **fields: Any) -> Call:
        return Call(
            question=self.digest(question),
            purpose=question.name,
            provider=self.model.provider.value,
            url=self.model.url,
            model=self.model.name,
            at=datetime.now(UTC),
            outcome=outcome,
            **fields,
        )

    def _printable(self, said: str) -> str:
        shown = self.model.key.removed_from(said)[:_LONGEST_DETAIL]
        return "".join(letter if letter.isprintable() else " " for letter in shown)

    def _cost(self, usage: Usage | None) -> Decimal | None:
        return self.price.cost(usage) if self.price and usage else None

    def _ceiling(self, question: Question) -> Decimal | None:
        return self.price.ceiling(Usage.at_most(question)) if self.price else None


def _fits(text: str, schema: Mapping[str, Any]) -> bool:
    """A server may take the schema and ignore it."""
    try:
        answer = json.loads(text, object_pairs_hook=_without_repeats)
    except (RecursionError, ValueError):
        return False
    return bool(jsonschema.Draft202012Validator(schema).is_valid(answer))


def _without_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    if len(fields := dict(pairs)) < len(pairs):
        raise ValueError("a field is answered twice")
    return fields


def _adapter_for(model: HostedModel, timeout: float) -> Adapter:
    try:
        if model.provider is Provider.ANTHROPIC:
            from cxr_site.hosted.anthropic_adapter import AnthropicAdapter

            return AnthropicAdapter(model, timeout)
        from cxr_site.hosted.openai_adapter import OpenAIAdapter

        return OpenAIAdapter(model, timeout)
    except ImportError as error:
        raise HostedError(
            f"the {model.provider} SDK is not installed: "
            f"in cxr's folder, run pip install '.[{model.provider}]'"
        ) from error
