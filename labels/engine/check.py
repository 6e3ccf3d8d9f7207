"""Checks a set of labels."""

import re
from dataclasses import replace

from labels.engine.inputs import CheckInput, Progress
from labels.engine.pairs import pairs
from labels.engine.results import Compared, Flag, FlagType, Result, Side, Triage
from labels.engine.vectors import Vectors, digest


def check(given: CheckInput, vectors: Vectors, progress: Progress | None = None) -> Result:
    flags, compared = {}, []
    paired = list(pairs(given.label_set.documents))
    for done, pair in enumerate(paired):
        source, target = pair.source, pair.target
        if progress:
            progress(done, len(paired), f"{target.name} against {source.name}")
        ours = [(s, p) for s in source.sections for p in s.passages]
        theirs = [(s, p) for s in target.sections for p in s.passages]
        if not ours or not theirs:
            continue
        near = vectors.similarity([p.text for _, p in theirs], [p.text for _, p in ours])
        for (section, passage), at in zip(theirs, near.argmax(axis=1), strict=True):
            other_section, other = ours[at]
            if set(re.findall(r"\d+", passage.text)) - set(re.findall(r"\d+", other.text)):
                key = digest(f"{target.name}|{passage.text}|{other.text}")
                flags[key] = Flag(
                    key,
                    FlagType.NUMBER,
                    Triage.UNCLEAR,
                    "The numbers differ",
                    Side(source.stem, source.name, other_section.name, other.quote, other.index),
                    Side(target.stem, target.name, section.name, passage.quote, passage.index),
                )
        compared.append(Compared(source.stem, target.stem, source.name, target.name))
    decided = {decision.key: decision for decision in given.decisions}
    found = tuple(replace(flag, decision=decided.get(key)) for key, flag in flags.items())
    return Result(given.label_set.name, found, tuple(compared))
