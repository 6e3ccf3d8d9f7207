"""Train the local note reader on the development banks and any exported decisions.

It trains one of the reader's two networks, and copies the other from the model in use.
"""

import argparse
import os
import shutil
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from cxr_site.errors import ReaderError
from cxr_site.files.problems import BadInputError, Problem
from evals.banks import LabelledNote, Template, development_banks, unlabelled_notes
from evals.selection import positive
from evals.training.decisions import read_decisions, wording_of
from evals.training.scoring import marked, table_by_kind
from reconcile.readers.language import ENGLISH, LANGUAGES
from reconcile.readers.local import LocalReader
from reconcile.readers.model_folder import (
    MANIFEST,
    MULTILINGUAL,
    NETWORK,
    SHIPPED,
    SPELLING,
    TOKENIZER,
    configured_folder,
    read_folder,
)

BASE_MODEL = "cross-encoder/nli-deberta-v3-xsmall"
NOTES_SHOWN = 100_000


@dataclass(frozen=True, slots=True)
class _Recipe:
    base: str
    languages: tuple[str, ...]
    share_of_english: float
    notes: int


_RECIPES = {
    "english": _Recipe(BASE_MODEL, (ENGLISH,), 1.0, NOTES_SHOWN),
    MULTILINGUAL: _Recipe(
        "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
        tuple(LANGUAGES),
        0.3,
        130_000,
    ),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, help="a new folder for the model")
    parser.add_argument(
        "--network",
        choices=_RECIPES,
        default="english",
        help="which one to train (default: %(default)s)",
    )
    parser.add_argument(
        "--decisions",
        type=Path,
        action="append",
        default=[],
        metavar="FILE",
        help="people's decisions on notes, as JSON lines, less those held out (repeatable)",
    )
    parser.add_argument(
        "--hold-out",
        default="p",
        metavar="BANK",
        help="the bank to calibrate and score on, and not to train on (default: %(default)s)",
    )
    parser.add_argument(
        "--notes",
        type=positive,
        help="how many notes to show the model, repeats included",
    )
    parser.add_argument(
        "--base",
        help="another base model, by name or as a folder",
    )
    parser.add_argument("--seed", type=int, default=2026)
    parser.add_argument("--threads", type=positive, default=os.cpu_count() or 1)


def run(options: argparse.Namespace) -> int:
    recipe = _RECIPES[options.network]
    templates, held_out = [], []
    for language in recipe.languages:
        banks = development_banks(language)
        if options.hold_out not in banks:
            cause = f"there is no such bank in {LANGUAGES[language]}: use one of {', '.join(banks)}"
            raise _refusal("--hold-out", cause)
        kept_back = banks.pop(options.hold_out)
        templates += [template for bank in banks.values() for template in bank]
        # The multilingual network learns from English notes, but is not given them to read.
        if language != ENGLISH or options.network != MULTILINGUAL:
            held_out += [template.specimen() for template in kept_back]
    given = [note for path in options.decisions for note in read_decisions(path, held_out=False)]
    reader = LocalReader(SHIPPED)
    decisions = [one for one in given if reader.language_of(one.text, one.ids) in recipe.languages]
    if others := len(given) - len(decisions):
        print(f"Decisions left out, because this network does not read their language: {others}.")
    # Made beside its destination first, so that a run which fails leaves no half of a model.
    with _workshop_for(options.folder) as workshop:
        folder = Path(workshop) / "model"
        _train(options, templates, decisions, held_out, _place_in(folder, options.network))
        folder.rename(options.folder)
    print(f"Bank {options.hold_out}, which it was not trained on:\n")
    print(table_by_kind(marked(LocalReader(options.folder), held_out)))
    for path in options.decisions:
        print(f"\nBefore you switch: cxr evals compare-models {path} {options.folder}")
    print(f"\nTo read notes with this model, set CXR_MODEL_DIR={options.folder.resolve()}")
    return 0


def _place_in(folder: Path, network: str) -> Path:
    """Copies the other network into a new folder, and gives the place for this one."""
    in_use = configured_folder()
    (folder / MULTILINGUAL).mkdir(parents=True)
    if network == MULTILINGUAL:
        source, copy, place, more = in_use, folder, folder / MULTILINGUAL, []
    else:
        source = (in_use if (in_use / MULTILINGUAL).is_dir() else SHIPPED) / MULTILINGUAL
        copy, place, more = folder / MULTILINGUAL, folder, [SPELLING]
    read_folder(source)
    for name in (MANIFEST, NETWORK, TOKENIZER, *more):
        shutil.copyfile(source / name, copy / name)
    return place


def _train(
    options: argparse.Namespace,
    templates: list[Template],
    decisions: list[LabelledNote],
    held_out: list[LabelledNote],
    folder: Path,
) -> None:
    if not all(find_spec(name) for name in ("torch", "transformers", "onnx")):
        raise ReaderError("Training needs the train extra: in a checkout, pip install '.[train]'")
    from rich.console import Console
    from rich.progress import Progress

    from evals.training.fitting import Schedule
    from evals.training.recipe import save, trained
    from evals.training.spelling import fit_spelling

    recipe = _RECIPES[options.network]
    base, notes = options.base or recipe.base, options.notes or recipe.notes
    with Progress(console=Console(stderr=True)) as progress:
        task = progress.add_task("Training", total=notes)
        tagger, tokenizer = trained(
            base,
            [*templates, *decisions],
            Schedule(notes, share_of_english=recipe.share_of_english),
            seed=options.seed,
            threads=options.threads,
            report=lambda shown, loss: progress.update(
                task, completed=shown, description=f"Training, loss {loss:.2f}"
            ),
        )
    if options.network == MULTILINGUAL:
        fit_spelling(templates, unlabelled_notes(), folder / SPELLING, Random(options.seed))
    settings = {"base": base, "seed": options.seed, "notes": notes, "hold_out": options.hold_out}
    counts = {"templates": len(templates), "decisions": len(decisions)}
    wordings = sorted({wording_of(note.text) for note in decisions})
    save(
        tagger,
        tokenizer,
        folder,
        held_out,
        settings | counts | {"wordings": wordings},
    )


def _workshop_for(folder: Path) -> TemporaryDirectory[str]:
    if folder.exists():
        raise _refusal(str(folder), "it exists already: name a new folder")
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        return TemporaryDirectory(dir=folder.parent, prefix=".training-")
    except OSError as error:
        raise _refusal(str(folder), f"it cannot be made ({error.strerror})") from error


def _refusal(where: str, cause: str) -> BadInputError:
    return BadInputError([Problem(where, cause)])
