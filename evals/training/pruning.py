"""Shrinks the base model's vocabulary, whose embeddings are most of its size."""

import json
import re
from collections.abc import Iterable
from typing import Any

from tokenizers import Tokenizer

PIECES = 54_000
# Notes are read in lower case, but for the letters that stand for ids.
_USABLE = re.compile(r"▁?(?:[a-z]+|[0-9]{1,2}|[ -~à-ÿ£€§–—…→]?)|\[(?:PAD|CLS|SEP|UNK)\]")
_SPECIAL_TOKENS = 4
_SINGLE = re.compile(r"▁?(?:[0-9]{1,2}|[ -~¡-ÿœ€–—…→、。「」『』【】・※]?)")
_JAPANESE = re.compile("▁?[々ぁ-ヿ一-鿿]+")
# The noun that stands for every acknowledgement's id would otherwise take four tokens.
_BORROWED = {"▁acknowledgement": "▁confirmation"}
_RUN = 3


def pruned(tokenizer: Tokenizer) -> tuple[Tokenizer, list[int]]:
    """A tokenizer of the commonest usable pieces, and the number that each had before."""
    settings = json.loads(tokenizer.to_str())
    pieces = settings["model"]["vocab"]
    usable = [number for number, (piece, _) in enumerate(pieces) if _USABLE.fullmatch(piece)]
    usable.sort(key=lambda number: (len(pieces[number][0].lstrip("▁")) > 1, -pieces[number][1]))
    kept = sorted(usable[:PIECES])
    return _of_pieces(settings, [(pieces[number][0], number) for number in kept])


def pruned_to_languages(tokenizer: Tokenizer, texts: Iterable[str]) -> tuple[Tokenizer, list[int]]:
    """As `pruned`, keeping the pieces that are Japanese or are spelt as words in `texts` are.

    A piece that the base knows only with a capital, as it does German nouns, is put in lower case.
    """
    settings = json.loads(tokenizer.to_str())
    pieces = settings["model"]["vocab"]
    words = {word for text in texts for word in re.findall(r"[^\W\d_]+", text.lower())}
    runs = {run for word in words for run in _runs(f"▁{word}")}
    numbers: dict[str, int] = {}
    by_case_and_rank = sorted(
        range(_SPECIAL_TOKENS, len(pieces)),
        key=lambda number: (pieces[number][0] != pieces[number][0].lower(), -pieces[number][1]),
    )
    for number in by_case_and_rank:
        piece = pieces[number][0]
        if _SINGLE.fullmatch(piece) or _is_japanese(piece):
            numbers.setdefault(piece, number)
        elif (spelt := set(_runs(piece.lower()))) <= runs and (spelt or piece.isascii()):
            numbers.setdefault(piece.lower(), number)
    numbers |= {new: numbers[old] for new, old in _BORROWED.items() if old in numbers}
    special = [(pieces[number][0], number) for number in range(_SPECIAL_TOKENS)]
    return _of_pieces(settings, special + list(numbers.items()))


def _runs(piece: str) -> list[str]:
    return [piece[start : start + _RUN] for start in range(len(piece) - _RUN + 1)]


def _is_japanese(piece: str) -> bool:
    """Shift JIS lacks the characters that only Chinese uses."""
    return bool(_JAPANESE.fullmatch(piece)) and b"?" not in piece.lstrip("▁").encode(
        "shift_jis", "replace"
    )


def _of_pieces(
    settings: dict[str, Any], kept: list[tuple[str, int]]
) -> tuple[Tokenizer, list[int]]:
    pieces = settings["model"]["vocab"]
    settings["model"]["vocab"] = [(piece, pieces[number][1]) for piece, number in kept]
    # The special tokens come first, so they keep their numbers. Text must not be able to spell one.
    settings |= {"added_tokens": [], "padding": None, "truncation": None}
    return Tokenizer.from_str(json.dumps(settings)), [number for _, number in kept]
