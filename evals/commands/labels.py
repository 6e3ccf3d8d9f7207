"""Score the label check on planted drift, beside a plain word diff.

With no folder it takes the invented sets that ship with cxr, less the frozen ones.
"""

import json
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from cxr_site.files.problems import BadInputError, Problem
from evals.drift.invented import InventedSet, shipped_sets
from evals.drift.scoring import Checker, score
from evals.drift.tables import Figures, figure_table, set_faults, set_figures, type_table
from evals.drift.word_diff import word_diff
from evals.reports.tables import Table
from evals.statistics import Rate
from evals.terminal import print_tables


def add_arguments(parser: ArgumentParser) -> None:
    which = parser.add_mutually_exclusive_group()
    which.add_argument(
        "folders", nargs="*", default=[], type=Path, metavar="FOLDER", help="an invented set"
    )
    which.add_argument("--frozen", action="store_true", help="the sets kept for final figures")
    which.add_argument(
        "--approved", type=Path, metavar="DIR", help="approved translations, as Word files"
    )
    parser.add_argument(
        "--plant", type=int, default=10, metavar="N", help="drifts of each kind a translation"
    )
    parser.add_argument("--seed", type=int, default=0, help="chooses where they are planted")
    shown = parser.add_mutually_exclusive_group()
    shown.add_argument("--full", action="store_true", help="add each miss and needless flag")
    shown.add_argument("--json", action="store_true", help="print the figures as JSON")


def run(options: Namespace) -> int:
    from labels.model.files import ModelError

    if options.plant < 0:
        raise BadInputError([Problem("--plant", "cannot be negative")])
    try:
        (_approved if options.approved else _invented)(options)
    except ModelError as error:
        raise BadInputError([Problem("The label model", str(error))]) from error
    return 0


def _checker() -> Checker:
    from labels.formats.folders import FolderReader
    from labels.pipeline import check_set

    reader = FolderReader()
    return lambda folder: check_set(reader.read(folder)).result


def _invented(options: Namespace) -> None:
    folders = options.folders or shipped_sets(frozen=options.frozen)
    sets = [InventedSet.load(folder) for folder in folders]
    check = _checker()
    scores = [score(one, check) for one in sets]
    floor = [score(one, word_diff) for one in sets]
    totals = {"cxr": set_figures(scores), "Word diff": set_figures(floor)}
    each = {one.name: set_figures([one]) for one in scores}
    faults = (fault for one in scores for fault in set_faults(one))
    _print(options, totals, each, faults, [type_table(scores)])


def _approved(options: Namespace) -> None:
    from evals.drift import approved

    folders, check = approved.medicines(options.approved), _checker()
    scores = [
        one
        for folder in folders
        for one in approved.score_translations(folder, check, options.plant, options.seed)
    ]

    def grouped(by: str) -> dict[str, Figures]:
        return {
            name: approved.translation_figures([one for one in scores if getattr(one, by) == name])
            for name in (getattr(one, by) for one in scores)
        }

    totals = {"cxr": approved.translation_figures(scores), **grouped("language")}
    faults = (fault for one in scores for fault in approved.translation_faults(one))
    _print(options, totals, grouped("medicine"), faults)


def _print(
    options: Namespace,
    totals: Mapping[str, Figures],
    each: Mapping[str, Figures],
    faults: Iterable[str],
    detail: Sequence[Table] = (),
) -> None:
    if options.json:
        print(json.dumps({"totals": totals, "sets": each}, default=Rate.as_json))
        return
    if options.full:
        print(*faults, "", sep="\n")
        print_tables(detail)
    overall = figure_table("All sets, with 95% intervals", totals, intervals=True)
    print_tables([figure_table("Each set", each), overall])
