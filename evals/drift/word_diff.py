"""The floor: compare each pair word by word, and call every difference an error."""

import re
from difflib import SequenceMatcher
from functools import lru_cache
from pathlib import Path

from evals.drift.invented import followed
from labels.engine.results import Compared, Flag, FlagType, Result, Side, Triage

_CONTEXT = 2  # words either side, as a diff shows them


def word_diff(folder: Path) -> Result:
    texts = {path.stem: path.read_text(encoding="utf-8") for path in sorted(folder.glob("*.txt"))}
    pairs = [(followed(stem), stem) for stem in texts if stem != "ccds" and followed(stem) in texts]
    flags = (flag for pair in pairs for flag in _flags(pair, tuple(texts[stem] for stem in pair)))
    return Result(folder.name, tuple(flags), tuple(Compared(*pair, *pair) for pair in pairs))


@lru_cache(maxsize=32)  # an edit leaves most pairs as they were
def _flags(stems: tuple[str, str], texts: tuple[str, ...]) -> tuple[Flag, ...]:
    words = [list(re.finditer(r"\S+", text)) for text in texts]

    def side(which: int, start: int, end: int) -> Side:
        shown = words[which][max(start - _CONTEXT, 0) : end + _CONTEXT]
        quote = texts[which][shown[0].start() : shown[-1].end()] if shown else None
        return Side(stems[which], stems[which], "", quote)

    source, target = ([word[0].lower() for word in one] for one in words)
    return tuple(
        Flag(f"{a} {c}", FlagType.MEANING, Triage.LIKELY_ERROR, tag, side(0, a, b), side(1, c, d))
        for tag, a, b, c, d in SequenceMatcher(None, source, target).get_opcodes()
        if tag != "equal"
    )
