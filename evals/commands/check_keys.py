"""Derive every key again with independent code. The status is 1 if any disagrees."""

from argparse import ArgumentParser, Namespace

from evals.answer_keys.check import check_labels
from evals.committed import FROZEN
from evals.selection import add_corpus_arguments, chosen_corpus


def add_arguments(parser: ArgumentParser) -> None:
    add_corpus_arguments(parser, default=FROZEN)


def run(options: Namespace) -> int:
    samples = chosen_corpus(options).samples
    found = list(check_labels((s.text, {"pack": s.id} | s.key.as_json()) for s in samples))
    for disagreement in found:
        print(disagreement)
    packs = len({disagreement.pack for disagreement in found})
    print(f"{packs} of {len(samples)} keys disagree")
    return 1 if found else 0
