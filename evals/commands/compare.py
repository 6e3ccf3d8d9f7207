"""Compare two runs on the same packs with McNemar's exact test."""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path

from cxr_site.files.problems import BadInputError, Problem
from evals.arms.free import FREE_ARMS, free_arm
from evals.committed import FROZEN
from evals.reports.comparison import compare
from evals.reports.summary import report
from evals.run_log import RunLog
from evals.runner import run_arm
from evals.selection import add_corpus_arguments, chosen_corpus
from evals.terminal import print_headlines


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("runs", nargs=2, metavar="RUN", help="a log, or a free arm to run now")
    add_corpus_arguments(parser, default=FROZEN)
    parser.add_argument("--json", action="store_true")


def run(options: Namespace) -> int:
    first, second = (_log(name, options) for name in options.runs)
    found = compare(first, second)
    if options.json:
        sides = (
            (first, found.first, found.only_first),
            (second, found.second, found.only_second),
        )
        runs = [
            {"arm": log.arm, "all_right": rate.count, "alone_right": alone}
            for log, rate, alone in sides
        ]
        print(json.dumps({"packs": found.first.total, "p": found.p_value, "runs": runs}))
    else:
        print_headlines(report(first), report(second))
        print(found.sentence(first.arm, second.arm))
    return 0


def _log(name: str, options: Namespace) -> RunLog:
    if name in FREE_ARMS:
        return run_arm(free_arm(name), chosen_corpus(options))
    if not Path(name).exists():
        arms = ", ".join(FREE_ARMS)
        raise BadInputError([Problem(name, f"is neither a run log nor a free arm ({arms})")])
    return RunLog.load(Path(name))
