"""Holds keys against the second derivation.

A key's `effects` are taken on trust: this proves what follows from them, not what a note means.
"""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from evals.answer_keys.derivation import derive
from evals.answer_keys.parser import parse


@dataclass(frozen=True, slots=True)
class Disagreement:
    pack: str
    field: str
    key: Any
    derived: Any

    def __str__(self) -> str:
        key, derived = json.dumps(self.key), json.dumps(self.derived)
        return f"{self.pack}: {self.field} is {key} in the key, but {derived} when derived"


class UncheckableError(Exception):
    """A pack or key is beyond this checker. That is never counted as agreement."""


def check_labels(packs: Iterable[tuple[str, dict[str, Any]]]) -> Iterator[Disagreement]:
    """Takes the text of each pack, with its line of the key file."""
    for text, key in packs:
        try:
            derived = derive(parse(text), key.get("effects", []))
        except KeyError as error:
            raise UncheckableError(f"{key['pack']}: expected to find {error}") from error
        except ValueError as error:
            raise UncheckableError(f"{key['pack']}: {error}") from error
        for field, value in derived.items():
            if field == "days" and key.get(field) is None:
                continue  # optional in a key
            ordered = field not in ("exceptions", "days", "verdict")
            if (sorted(key[field]) if ordered else key[field]) != value:
                yield Disagreement(key["pack"], field, key[field], value)
