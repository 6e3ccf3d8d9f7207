"""Approved translations: how much is flagged in them, and how much planted drift is found."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random
from shutil import copyfile
from tempfile import TemporaryDirectory
from unicodedata import normalize

from cxr_site.files.problems import BadInputError, Problem
from evals.drift.planting import KINDS, LANGUAGES, Plant, planted
from evals.drift.scoring import Checker, new_flags, triaged
from evals.drift.tables import Figures, open_flags
from evals.statistics import Rate
from labels.engine.documents import LabelSet
from labels.engine.results import Flag, Result, Triage
from labels.formats.folders import read_folder

_ENGLISH = "pi-en.docx"


@dataclass(frozen=True, slots=True)
class TranslationScore:
    medicine: str
    language: str
    words: int
    flags: tuple[Flag, ...]
    plants: tuple[tuple[Plant, bool], ...]  # each with whether it was found


def medicines(folder: Path) -> list[Path]:
    """The folder itself, or those in it, that hold English product information and another."""
    english = sorted([*folder.glob(_ENGLISH), *folder.glob(f"*/{_ENGLISH}")])
    if not (found := [path.parent for path in english if _translations(path.parent)]):
        others = " or ".join(f"pi-{language}.docx" for language in LANGUAGES)
        raise BadInputError([Problem(str(folder), f"has no set of {_ENGLISH} with {others}")])
    return found


def score_translations(
    folder: Path, check: Checker, count: int, seed: int
) -> Iterator[TranslationScore]:
    """All of a medicine's drifts are planted at once, in a copy, so it is checked only twice."""
    base, labels, name = check(folder), read_folder(folder), folder.resolve().name
    plants = {}
    with TemporaryDirectory() as copy:
        copyfile(folder / _ENGLISH, Path(copy, _ENGLISH))
        for language, path in _translations(folder).items():
            random = Random(f"{seed} {name} {language}")
            data, plants[language] = planted(path.read_bytes(), language, count, random)
            Path(copy, path.name).write_bytes(data)
        drifted = check(Path(copy)) if count else base
    for language, own in plants.items():
        stem = f"pi-{language}"
        before = _open(base, stem)
        new = list(new_flags(_open(drifted, stem), before))
        marks = (
            _is_quoted(plant, new) if plant.after else _is_missed(plant, new, stem, base, labels)
            for plant in own
        )
        words = sum(pair.words for pair in base.compared if pair.target == stem)
        yield TranslationScore(name, language, words, before, tuple(zip(own, marks, strict=True)))


def translation_figures(scores: Sequence[TranslationScore]) -> Figures:
    words = sum(one.words for one in scores)
    flags = [flag for one in scores for flag in one.flags]
    plants = [plant for one in scores for plant in one.plants]
    figures: dict[str, Rate | float] = {"Words compared": words}
    for name, triage in (("Errors", Triage.LIKELY_ERROR), ("Unclear", Triage.UNCLEAR)):
        figures[name] = count = len(triaged(flags, triage))
        figures[f"{name} per 10,000"] = round(count * 10_000 / words, 1) if words else Rate(0, 0)
    for kind in KINDS:
        figures[f"{kind} found"] = Rate.of(found for plant, found in plants if plant.kind == kind)
    return {**figures, "All found": Rate.of(found for _, found in plants)}


def translation_faults(score: TranslationScore) -> Iterator[str]:
    where = f"{score.medicine} {score.language}"
    yield from open_flags(where, score.flags)
    for plant, found in score.plants:
        if not found:
            yield f"{where} MISSED {plant.kind}: {plant.before!r} to {plant.after!r}"


def _translations(folder: Path) -> dict[str, Path]:
    paths = {language: folder / f"pi-{language}.docx" for language in LANGUAGES}
    return {language: path for language, path in paths.items() if path.is_file()}


def _open(result: Result, stem: str) -> tuple[Flag, ...]:
    flags = (flag for flag in result.flags if flag.target.document == stem)
    return tuple(flag for flag in flags if flag.triage is not Triage.LIKELY_DELIBERATE)


def _is_quoted(plant: Plant, flags: Sequence[Flag]) -> bool:
    """Whether a flag quotes the paragraph, at the place where it was changed."""
    quotes = (_bare(flag.target.quote) for flag in flags)
    before, after = _bare(plant.before), _bare(plant.after)
    return any(after in quote or (quote in after and quote not in before) for quote in quotes)


def _is_missed(
    plant: Plant, flags: Sequence[Flag], stem: str, base: Result, labels: LabelSet
) -> bool:
    """Whether a flag quotes the English that the paragraph was aligned with before it went."""
    removed = _bare(plant.before)
    quotes = {
        (document.name, passage.index): _bare(passage.quote)
        for document in labels.documents
        if document.stem == stem
        for passage in document.passages()
    }
    gone = {
        place
        for place, quote in quotes.items()
        if removed in quote or (quote in removed and len(quote) >= min(20, len(removed) // 2))
    }
    english = {
        (pair.source_name, index)
        for pair in base.compared
        for link in pair.links
        if any((pair.target_name, index) in gone for index in link.target)
        for index in link.source
    }
    return any((flag.source.name, flag.source.passage) in english for flag in flags)


def _bare(text: str | None) -> str:
    """Plain letters and digits, which the XML and the reader give alike."""
    return "".join(c for c in normalize("NFKD", text or "") if c.isascii() and c.isalnum())
