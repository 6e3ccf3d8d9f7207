"""Fail if the default arm does worse than its committed run, or passes a broken pack."""

import sys
from argparse import ArgumentParser, Namespace

from cxr_site.files.problems import BadInputError, Problem
from evals.arms.free import free_arm
from evals.committed import FROZEN, committed_corpus, run_path
from evals.regression import regressions
from evals.reports.summary import report
from evals.run_log import RunLog
from evals.runner import run_arm
from evals.terminal import print_headlines
from reconcile.readers import DEFAULT_READER


def add_arguments(parser: ArgumentParser) -> None:
    """It has no options, so that it cannot be made lenient."""


def run(options: Namespace) -> int:
    path = run_path(FROZEN, DEFAULT_READER)
    if not path.exists():
        message = "has no committed run: make one with `cxr evals reproduce`"
        raise BadInputError([Problem(DEFAULT_READER, message)])
    now = run_arm(free_arm(DEFAULT_READER), committed_corpus(FROZEN))
    print_headlines(report(now))
    faults = regressions(RunLog.load(path), now)
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0
