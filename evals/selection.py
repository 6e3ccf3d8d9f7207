"""The options by which a command chooses its packs and its arm."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path

from cxr_site.files.problems import BadInputError, Problem
from evals.arms import paid
from evals.arms.free import FREE_ARMS, free_arm
from evals.arms.protocol import Arm
from evals.committed import CORPORA, committed_corpus
from evals.corpus.samples import Corpus
from reconcile.readers import DEFAULT_READER


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def add_corpus_arguments(parser: ArgumentParser, default: str) -> None:
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--packs", type=Path, metavar="DIR", help="a folder of packs (*.txt)")
    source.add_argument(
        "--corpus", choices=CORPORA, default=default, help="a built-in one (default: %(default)s)"
    )
    parser.add_argument("--keys", type=Path, metavar="FILE", help="default: DIR/keys.jsonl")
    parser.add_argument("--limit", type=positive, metavar="N", help="only the first N packs")


def chosen_corpus(options: Namespace) -> Corpus:
    if options.packs:
        corpus = Corpus.from_folder(options.packs, options.keys)
    elif options.keys:
        raise BadInputError([Problem("--keys", "needs --packs, the folder that the keys are for")])
    else:
        corpus = committed_corpus(options.corpus)
    return corpus.first(options.limit) if options.limit else corpus


def add_arm_arguments(parser: ArgumentParser) -> None:
    arms = FREE_ARMS + paid.PAID_ARMS
    parser.add_argument("--arm", choices=arms, default=DEFAULT_READER, help="default: %(default)s")
    paid.add_arguments(parser)


def chosen_arm(options: Namespace, corpus: Corpus) -> Arm:
    """`corpus` is everything that the arm will be given, so that a paid one can quote for it."""
    if options.arm in paid.PAID_ARMS:
        return paid.open_arm(options.arm, corpus, options)
    return free_arm(options.arm)
