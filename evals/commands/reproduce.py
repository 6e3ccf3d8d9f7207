"""Measure every free arm again, and rewrite the committed runs and the tables in the docs.

It works in a checkout of the source, needs no key, and leaves alone whatever has not changed.
"""

import sys
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path

from cxr_site.errors import ReaderError
from cxr_site.files.problems import BadInputError, Problem
from evals import committed
from evals.arms.free import FREE_ARMS, free_arm
from evals.corpus import wording
from evals.corpus.generator import generate
from evals.corpus.samples import Corpus
from evals.figures import with_figures
from evals.injection import injected
from evals.note_scores import commit_marks
from evals.run_log import RunLog
from evals.runner import CHECKOUT, run_arm
from reconcile.readers import reader_named

_SAMPLE_PACKS = CHECKOUT / "tests" / "data" / "packs"
_READERS = ("vocabulary", "local")


def add_arguments(parser: ArgumentParser) -> None:
    """It has no options: the figures in the docs have one method."""


def run(options: Namespace) -> int:
    if not _SAMPLE_PACKS.is_dir():
        raise BadInputError([Problem("reproduce", "needs a checkout of the source")])
    sample = _kept(committed.SAMPLE, Corpus.from_folder(_SAMPLE_PACKS))
    frozen, indirect = (
        _kept(name, generate(committed.FROZEN_PACKS, wording=wording.FROZEN, indirect_acks=hard))
        for name, hard in ((committed.FROZEN, False), (committed.INDIRECT, True))
    )
    unusable = [name for name in _READERS if not _mark_notes(name)]
    for corpus, arms in (
        (sample, FREE_ARMS),
        (frozen, FREE_ARMS),
        (indirect, ("columns", *_READERS)),
        (injected(sample), ("mention", *_READERS)),
    ):
        for arm in arms:
            if arm not in unusable:
                _measure(arm, corpus)
    for page in (CHECKOUT / "README.md", *sorted(CHECKOUT.glob("docs/**/*.md"))):
        _rewrite(page)
    return 1 if unusable else 0


def _mark_notes(reader: str) -> bool:
    try:
        commit_marks(reader_named(reader))
    except ReaderError as error:
        print(f"{reader} was not measured: {error}", file=sys.stderr)
        return False
    return True


def _kept(name: str, corpus: Corpus) -> Corpus:
    corpus, path = replace(corpus, name=name), committed.corpus_path(name)
    if not path.exists() or Corpus.load(path) != corpus:
        corpus.save(path)
        print(f"{name}: the corpus has changed")
    return corpus


def _measure(arm: str, corpus: Corpus) -> None:
    path = committed.run_path(corpus.name, arm)
    log = run_arm(free_arm(arm), corpus)
    old = RunLog.load(path) if path.exists() else None
    same = old is not None and (old.guards, old.outcomes) == (log.guards, log.outcomes)
    if not same:
        log.save(path)
    right = sum(outcome.all_right for outcome in log.outcomes)
    print(f"{corpus.name}, {arm}: {right}/{len(log.outcomes)}, {'same' if same else 'rewritten'}")


def _rewrite(page: Path) -> None:
    text = page.read_text(encoding="utf-8")
    if (rewritten := with_figures(text)) != text:
        page.write_text(rewritten, encoding="utf-8")
        print(f"{page.relative_to(CHECKOUT)}: rewritten")
