"""The model's whole contribution to a check: a vector for each text that was looked up."""

import hashlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

WIDTH = 384

Encode = Callable[[Sequence[str]], Sequence[bytes]]
Matrix = NDArray[Any]


class ReplayError(Exception):
    """A stored check lacks a vector that this version of the engine asks for."""


def digest(text: str) -> str:
    return hashlib.blake2b(text.encode(errors="replace"), digest_size=12).hexdigest()


class Vectors:
    """Gives the `stored` vectors, and asks `encode` for the rest."""

    def __init__(self, stored: Mapping[str, bytes], encode: Encode | None = None) -> None:
        self._stored = stored
        self._encode = encode
        self._by_text: dict[str, bytes] = {}

    def used(self) -> dict[str, bytes]:
        return {digest(text): vector for text, vector in self._by_text.items()}

    def fetch(self, texts: Iterable[str]) -> None:
        """Many at once is faster than a few at a time."""
        new = []
        for text in dict.fromkeys(text for text in texts if text not in self._by_text):
            if vector := self._stored.get(digest(text)):
                self._by_text[text] = vector
            else:
                new.append(text)
        if new and self._encode is None:
            raise ReplayError(f"The stored check has no vector for {new[0]!r}.")
        if new and self._encode:
            self._by_text.update(zip(new, self._encode(new), strict=True))

    def similarity(self, rows: Sequence[str], columns: Sequence[str]) -> Matrix:
        """Cosines. Sums of these small integers are exact, so every machine gets the same."""
        self.fetch([*rows, *columns])
        left, right = self._matrix(rows), self._matrix(columns)
        lengths = np.outer(np.linalg.norm(left, axis=1), np.linalg.norm(right, axis=1))
        cosines: Matrix = left @ right.T / lengths
        return cosines

    def directions(self, texts: Sequence[str]) -> Matrix:
        self.fetch(texts)
        matrix = self._matrix(texts)
        units: Matrix = matrix / np.linalg.norm(matrix, axis=1, keepdims=True)
        return units

    def _matrix(self, texts: Sequence[str]) -> Matrix:
        joined = b"".join(self._by_text[text] for text in texts)
        return np.frombuffer(joined, np.int8).reshape(-1, WIDTH).astype(np.float32)
