"""What is wrong with a file, and where."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, slots=True)
class Problem:
    where: str  # "june.txt, line 14, SENT"
    message: str
    severity: Literal["error", "warning"] = "error"

    def __str__(self) -> str:
        return f"{self.where}: {self.message}"


class BadInputError(Exception):
    """A file was refused. Holds every problem that was found in it."""

    def __init__(self, problems: Iterable[Problem]) -> None:
        self.problems = tuple(problems)
        super().__init__(self.problems)

    def __str__(self) -> str:
        return "\n".join(map(str, self.problems))


def quoted(text: str) -> str:
    """A user's text, cut short and with control characters spelt out, to go in a message."""
    return repr(text if len(text) <= 60 else f"{text[:57]}...")
