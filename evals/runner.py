"""Runs one arm over a corpus."""

import subprocess
from datetime import UTC, datetime
from pathlib import Path

from cxr_site.text import digest
from evals.arms.protocol import Arm, RunStoppedError
from evals.corpus.samples import Corpus
from evals.coverage import rules_exercised
from evals.graders import GRADERS_VERSION
from evals.run_log import Guards, Outcome, RunLog
from reconcile import __version__
from reconcile.engine.rulebook import rulebook_named

CHECKOUT = Path(__file__).resolve().parent.parent


def run_arm(arm: Arm, corpus: Corpus) -> RunLog:
    started = datetime.now(UTC).isoformat(timespec="seconds")
    outcomes = []
    stopped = ""
    try:
        for sample in corpus.samples:
            attempt = arm.attempt(sample.pack, sample.text)
            rules = rules_exercised(sample.pack, sample.key)
            outcomes.append(Outcome(sample.id, sample.key, attempt, rules))
    except RunStoppedError as error:
        stopped = str(error)
    return RunLog(
        arm=arm.name,
        deterministic=arm.deterministic,
        corpus=corpus.name,
        guards=_guards(arm, corpus.first(len(outcomes))),
        started=started,
        release=__version__,
        commit=_commit(),
        stopped=stopped,
        outcomes=tuple(outcomes),
    )


def _guards(arm: Arm, corpus: Corpus) -> Guards:
    procedures = sorted({sample.pack.procedure for sample in corpus.samples})
    rulebooks = digest([rulebook_named(procedure).digest for procedure in procedures])
    return Guards(corpus.digest, rulebooks, GRADERS_VERSION, arm.digest)


def _commit() -> str:
    if not (CHECKOUT / ".git").exists():
        return ""
    command = ["git", "-C", str(CHECKOUT), "rev-parse", "--short=12", "HEAD"]
    try:
        return subprocess.run(command, capture_output=True, text=True, check=False).stdout.strip()
    except FileNotFoundError:
        return ""
