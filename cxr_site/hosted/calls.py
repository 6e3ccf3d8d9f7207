"""What is asked of a hosted model, and the record that each call leaves."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from datetime import date, datetime
from decimal import Decimal
from enum import StrEnum
from typing import Any

from cxr_site.errors import ReaderError

FORMAT = 1
# Providers wrap a prompt in role markers and in their own wording of the schema.
_FRAMING_TOKENS = 1_000
_BYTES_PER_TOKEN = 3


class HostedError(ReaderError):
    """No call can be made as things are set up. The message names the way out."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Question:
    name: str  # of the schema, and of the purpose in the ledger
    prefix: str  # the same bytes in every call, so that the provider can cache it
    text: str
    schema: Mapping[str, Any]
    max_tokens: int  # of output, which includes a model's hidden reasoning
    max_characters: int  # of the reply itself
    usual_tokens: int  # of output, for estimates

    @property
    def size(self) -> int:
        return len(f"{self.prefix}{self.text}{json.dumps(self.schema)}".encode())


@dataclass(frozen=True, slots=True)
class Usage:
    input: int  # all of it: the two cache counts are parts of this one
    output: int
    cache_read: int = 0
    cache_write: int = 0

    @classmethod
    def likely(cls, question: Question) -> "Usage":
        return cls(question.size // _BYTES_PER_TOKEN, question.usual_tokens)

    @classmethod
    def at_most(cls, question: Question) -> "Usage":
        """No token is shorter than a byte."""
        return cls(question.size + _FRAMING_TOKENS, question.max_tokens)


class Outcome(StrEnum):
    ANSWERED = "answered"
    REFUSED = "refused"
    MALFORMED = "malformed"
    RUNAWAY = "runaway"
    FAILED = "failed"
    WITHHELD = "withheld"  # never sent: the cap was reached, or the client had given up

    @property
    def is_final(self) -> bool:
        """Whether the model had its say, so that asking again would be buying it twice."""
        return self not in (Outcome.FAILED, Outcome.WITHHELD)


@dataclass(frozen=True, slots=True, kw_only=True)
class Call:
    """One request and what came of it: a line of the ledger. It holds no prompt and no key."""

    question: str  # a digest of endpoint, model, prompt, schema and limits
    purpose: str
    provider: str
    url: str
    model: str
    at: datetime
    outcome: Outcome
    problem: str = ""  # in our words, fit to show in an answer
    detail: str = ""  # in the server's
    reply: str = ""  # JSON that fits the schema, if the outcome is ANSWERED
    attempt: int = 1
    request_id: str = ""
    seconds: float = 0.0
    usage: Usage | None = None  # None: the server did not say
    cost: Decimal | None = None  # US dollars; None: no price, or no usage
    price_date: date | None = None
    # What counts against the cap: the cost, or else the most that the call can have cost.
    charged: Decimal = Decimal(0)

    @property
    def answer(self) -> Any:
        return json.loads(self.reply)

    def as_json(self) -> dict[str, Any]:
        """Money is a string, so that it adds up exactly."""
        written = {
            "at": self.at.isoformat(),
            "outcome": self.outcome.value,
            "cost": None if self.cost is None else f"{self.cost:f}",
            "price_date": self.price_date and self.price_date.isoformat(),
            "charged": f"{self.charged:f}",
        }
        return {"format": FORMAT} | asdict(self) | written

    @classmethod
    def from_json(cls, data: Any) -> "Call":
        """Raises ValueError for anything but a call."""
        try:
            values = dict(data)
            if values.pop("format") != FORMAT:
                raise ValueError("its format needs another release of cxr")
            values.update(
                at=datetime.fromisoformat(data["at"]),
                outcome=Outcome(data["outcome"]),
                usage=data["usage"] and Usage(**data["usage"]),
                cost=None if data["cost"] is None else Decimal(data["cost"]),
                price_date=data["price_date"] and date.fromisoformat(data["price_date"]),
                charged=Decimal(data["charged"]),
            )
            return cls(**values)
        except (ArithmeticError, KeyError, TypeError) as error:
            raise ValueError("a field is missing or of the wrong type") from error
