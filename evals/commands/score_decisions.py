"""Score a note reader against people's decisions, as `export-decisions` wrote them in JSONL."""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path

from evals.reports.tables import Table
from evals.terminal import print_tables
from evals.training.decisions import read_decisions
from evals.training.scoring import marked, rates_of
from reconcile.readers import DEFAULT_READER, reader_named


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("decisions", type=Path, metavar="FILE")
    parser.add_argument("--reader", choices=("local", "vocabulary"), default=DEFAULT_READER)
    parser.add_argument("--json", action="store_true")


def run(options: Namespace) -> int:
    marks = marked(reader_named(options.reader), read_decisions(options.decisions))
    rates = rates_of(marks)
    if options.json:
        print(json.dumps({name: rate.as_json() for name, rate in rates.items()}))
    else:
        rows = [(name.replace("_", " "), rate, rate.interval_text) for name, rate in rates.items()]
        print_tables([Table(options.reader, ("Notes", "Count", "95% interval"), rows)])
    return 0
