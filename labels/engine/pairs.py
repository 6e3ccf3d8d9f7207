"""Which document follows which."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from labels.engine.documents import Document, Role

_FOLLOWS = {
    Role.US_PI: Role.CCDS,
    Role.LOCAL: Role.CCDS,
    Role.SMPC: Role.CCDS,
    Role.LEAFLET: Role.SMPC,
    Role.CARTON: Role.SMPC,
}
_TRANSLATED = (Role.SMPC, Role.LEAFLET, Role.CARTON, Role.ANNEX)


@dataclass(frozen=True, slots=True)
class Pair:
    source: Document
    target: Document

    @property
    def is_translation(self) -> bool:
        return self.source.role == self.target.role


def pairs(documents: Sequence[Document]) -> Iterator[Pair]:
    for target in documents:
        translated = target.language != "en" and target.role in _TRANSLATED
        role = target.role if translated else _FOLLOWS.get(target.role)
        sources = [each for each in documents if each.role == role and each.language == "en"]
        if not translated and role == Role.CCDS:
            sources = [each for each in documents if each.role == role]
        for source in _followed(target, sources, documents):
            yield Pair(source, target)


def _followed(
    target: Document, sources: Sequence[Document], documents: Sequence[Document]
) -> Iterator[Document]:
    """One of each file's parts."""
    siblings = [each for each in documents if (each.stem, each.role) == (target.stem, target.role)]
    stems = dict.fromkeys(source.stem for source in sources)
    if _family(target.stem) in map(_family, stems):
        stems = {stem: None for stem in stems if _family(stem) == _family(target.stem)}
    for stem in stems:
        parts = [source for source in sources if source.stem == stem]
        if parts[0].role == target.role and len(parts) == len(siblings):
            yield parts[siblings.index(target)]
        else:
            yield max(
                parts,
                key=lambda part: (_likeness(part, target), -abs(part.part - target.part)),
            )


def _family(stem: str) -> str:
    return stem.rpartition("-")[0]


def _likeness(source: Document, target: Document) -> float:
    """By the strengths and the dosage form that their titles name."""
    theirs, ours = (
        set(re.findall(r"\d+|[^\W\d]{3,}", each.title.lower())) for each in (source, target)
    )
    return len(theirs & ours) - len(theirs - ours) / 100
