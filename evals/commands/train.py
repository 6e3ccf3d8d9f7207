"""Train the local note reader on the development banks and any exported decisions."""

import argparse
import os
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from cxr_site.errors import ReaderError
from cxr_site.files.problems import BadInputError, Problem
from evals.banks import LabelledNote, Template, development_banks
from evals.selection import positive
from evals.training.decisions import read_decisions, wording_of
from evals.training.scoring import marked, table_by_kind
from reconcile.readers.local import LocalReader

BASE_MODEL = "cross-encoder/nli-deberta-v3-xsmall"
NOTES_SHOWN = 58_000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, help="a new folder for the model")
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
        default=NOTES_SHOWN,
        help="how many notes to show the model, repeats included (default: %(default)s)",
    )
    parser.add_argument(
        "--base",
        default=BASE_MODEL,
        help="a DeBERTa-v3 model, by name or as a folder (default: %(default)s)",
    )
    parser.add_argument("--seed", type=int, default=2026)
    parser.add_argument("--threads", type=positive, default=os.cpu_count() or 1)


def run(options: argparse.Namespace) -> int:
    banks = development_banks()
    if options.hold_out not in banks:
        raise _refusal("--hold-out", f"there is no such bank: use one of {', '.join(banks)}")
    held_out = [template.specimen() for template in banks.pop(options.hold_out)]
    decisions = [
        note for path in options.decisions for note in read_decisions(path, held_out=False)
    ]
    templates = [template for bank in banks.values() for template in bank]
    # Made beside its destination first, so that a run which fails leaves no half of a model.
    with _workshop_for(options.folder) as workshop:
        folder = Path(workshop) / "model"
        folder.mkdir()
        _train(options, templates, decisions, held_out, folder)
        folder.rename(options.folder)
    print(f"Bank {options.hold_out}, which it was not trained on:\n")
    print(table_by_kind(marked(LocalReader(options.folder), held_out)))
    for path in options.decisions:
        print(f"\nBefore you switch: cxr evals compare-models {path} {options.folder}")
    print(f"\nTo read notes with this model, set CXR_MODEL_DIR={options.folder.resolve()}")
    return 0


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

    with Progress(console=Console(stderr=True)) as progress:
        task = progress.add_task("Training", total=options.notes)
        tagger, tokenizer = trained(
            options.base,
            [*templates, *decisions],
            Schedule(options.notes),
            seed=options.seed,
            threads=options.threads,
            report=lambda shown, loss: progress.update(
                task, completed=shown, description=f"Training, loss {loss:.2f}"
            ),
        )
    settings = {name: getattr(options, name) for name in ("base", "seed", "notes", "hold_out")}
    counts = {"templates": len(templates), "decisions": len(decisions)}
    wordings = sorted({wording_of(note.text) for note in decisions})
    save(tagger, tokenizer, folder, held_out, settings | counts | {"wordings": wordings})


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
