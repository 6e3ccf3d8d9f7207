"""Compare a newly trained note model with the one in use, on decisions held out of training.

Exits with 0 only if the new one is shown to be right more often, and no more often sure and wrong.
"""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path

from cxr_site.files.problems import BadInputError, Problem
from evals.reports.tables import Table
from evals.statistics import mcnemar
from evals.terminal import print_tables
from evals.training.decisions import read_decisions, trained_on, wording_of
from evals.training.scoring import marked, rates_of
from reconcile.readers.local import LocalReader
from reconcile.readers.model_folder import configured_folder

_BY_CHANCE = 0.05


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("decisions", type=Path, metavar="FILE", help="from export-decisions")
    parser.add_argument("new", type=Path, metavar="FOLDER", help="made by train")
    parser.add_argument("--old", type=Path, metavar="FOLDER", help="default: the model in use")
    parser.add_argument("--json", action="store_true")


def run(options: Namespace) -> int:
    folders = {"old": options.old or configured_folder(), "new": options.new}
    held_out = read_decisions(options.decisions, held_out=True)
    seen = set().union(*map(trained_on, folders.values()))
    # One of each wording, or a routine note that comes every month would pass for many.
    notes = list({wording_of(note.text): note for note in held_out}.items())
    if not (unseen := [note for wording, note in notes if wording not in seen]):
        cause = "it has no held-out decision that is new to both models: export more decisions"
        raise BadInputError([Problem(options.decisions.name, cause)])
    marks = {name: marked(LocalReader(folder), unseen) for name, folder in folders.items()}
    old, new = rates_of(marks["old"]), rates_of(marks["new"])
    pairs = [(a.right, b.right) for a, b in zip(marks["old"], marks["new"], strict=True)]
    lost, gained = pairs.count((True, False)), pairs.count((False, True))
    chance = mcnemar(lost, gained)
    is_riskier = new["wrong_when_sure"].count > old["wrong_when_sure"].count
    switch = gained > lost and chance < _BY_CHANCE and not is_riskier
    if options.json:
        both = {"old": old, "new": new}
        shown = {model: {n: r.as_json() for n, r in rates.items()} for model, rates in both.items()}
        print(
            json.dumps(
                shown | {"only_old": lost, "only_new": gained, "p": chance, "switch": switch}
            )
        )
        return int(not switch)
    rows = [(name.replace("_", " "), old[name], new[name]) for name in old]
    print_tables([Table("Held-out decisions", ("Notes", "Old model", "New model"), rows)])
    if trained := len(notes) - len(unseen):
        print(f"Left out, because one of the models was trained on them: {trained}.")
    print(f"Only the new model is right on {gained}, only the old on {lost} (p = {chance:.3f}).")
    if switch:
        print(f"The new model is better. Set CXR_MODEL_DIR={options.new.resolve()}, and restart.")
    elif is_riskier:
        print("Keep the old model: the new one is more often sure and wrong.")
    else:
        print("Keep the old model: these decisions do not show that the new one is better.")
    return int(not switch)
