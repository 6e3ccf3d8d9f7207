"""Tells a note's language from its spelling, by a linear model of its words and their letters.

It learns from notes, since a detector that learnt from prose misplaces a desk's shorthand.
"""

import io
import re
import unicodedata
import zlib
from functools import cache
from pathlib import Path

import numpy as np

from reconcile.readers.language import ENGLISH, LANGUAGES, UNTESTED
from reconcile.readers.model_folder import SPELLING, read_checked

CLASSES = (*LANGUAGES, UNTESTED)
BUCKETS = 2**16
_LONGEST_RUN = 4
_WORD = re.compile(r"[^\W\d_]+")
_BREAK = re.compile(r"[.:;!?\"«»„「」()。]")
_KNOWN_SCRIPTS = ("LATIN", "CJK", "HIRAGANA", "KATAKANA", "IDEOGRAPHIC")
_LETTERS_THAT_MAKE_A_WORD = 3
# A part is weighed alone when it is long enough to be a quoted sentence, and clearly one.
_LETTERS_THAT_MAKE_A_SENTENCE, _CLEARLY = 12, 0.95


def features(wording: str) -> list[int]:
    runs = [
        spaced[start : start + length]
        for spaced in map(" {} ".format, _WORD.findall(wording))
        for length in (*range(1, _LONGEST_RUN + 1), max(len(spaced), _LONGEST_RUN + 1))
        for start in range(len(spaced) - length + 1)
    ]
    return [zlib.crc32(run.encode()) % BUCKETS for run in runs]


class Spelling:
    def __init__(self, folder: Path) -> None:
        (weights,), _, self.digest = read_checked(folder, SPELLING)
        self._weights = np.load(io.BytesIO(weights)).astype(np.float32)

    def language_of(self, wording: str) -> str:
        """One of `CLASSES`. A note counts as English only if every part of it is."""
        if _has_an_unknown_script(wording):
            return UNTESTED
        if not _WORD.search(wording):
            return ENGLISH
        whole = self._chances(wording)
        found = {max(whole, key=whole.__getitem__)}
        for part in _BREAK.split(wording):
            if len("".join(_WORD.findall(part)).encode()) >= _LETTERS_THAT_MAKE_A_SENTENCE:
                found |= {name for name, one in self._chances(part).items() if one > _CLEARLY}
        return max(found, key=CLASSES.index)

    def _chances(self, wording: str) -> dict[str, float]:
        found = features(wording)
        scores = self._weights[found].sum(axis=0) / len(found) ** 0.5
        weights = np.exp(scores - scores.max())
        return dict(zip(CLASSES, (weights / weights.sum()).tolist(), strict=True))


@cache
def spelling_in(folder: Path) -> Spelling:
    return Spelling(folder)


def _has_an_unknown_script(wording: str) -> bool:
    names = (unicodedata.name(letter, "") for letter in wording if letter.isalpha())
    return sum(not name.startswith(_KNOWN_SCRIPTS) for name in names) >= _LETTERS_THAT_MAKE_A_WORD
