"""Why a finding has gone, when no upload took it away.

Each thing that has changed since the last run is put back in turn. If the finding then returns,
that thing cleared it.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from reconcile.engine import run as engine
from reconcile.engine.results import Answer
from reconcile.engine.run_input import RunInput
from reconcile.models import Finding, Run
from reconcile.models.review import AT_THE_DESK

Outcome = Finding.Outcome
Key = tuple[str, str]  # the row's identity, and the kind

# Fields of a run's input, and of its pack, that no upload of listings changes.
_ON_FILE = {
    "the agreement on file was changed": ((), ("terms", "procedure")),
    "a closed day or holiday was changed": (("holidays", "working_days"), ()),
    "a product's names were changed": (("synonyms", "known_products"), ()),
    "the case numbers on file were changed": (("cross_references",), ("number_rules",)),
    "AS AT was moved": ((), ("as_at",)),
    "the procedure was revised": (("revision",), ()),
}
_READ_AGAIN = {
    "the notes were read again": "readings",
    "an earlier cycle settled a note otherwise": "settled_effects",
}
_PRINTED = {"terms", "procedure", "as_at"}


@dataclass(frozen=True, slots=True)
class Cause:
    outcome: Outcome
    words: str


def causes_of(
    gone: set[Key], run: Run, now: RunInput, keys_in: Callable[[Answer], set[Key]]
) -> dict[Key, Cause]:
    previous = run.cycle.current_run
    if not gone or previous is None:
        return {}
    causes: dict[Key, Cause] = {}
    is_new_pack = run.pack_id != previous.pack_id
    for cause, undone in _undoings(now, previous.read_input(), is_new_pack):
        if undone != now and (unexplained := gone - causes.keys()):
            causes |= dict.fromkeys(unexplained & keys_in(engine.answer(undone)), cause)
    return causes


def _undoings(now: RunInput, then: RunInput, is_new_pack: bool) -> Iterator[tuple[Cause, RunInput]]:
    def put_back(fields: tuple[str, ...], of_pack: tuple[str, ...]) -> RunInput:
        printed = _PRINTED if is_new_pack else ()
        earlier: dict[str, Any] = {n: getattr(then.pack, n) for n in of_pack if n not in printed}
        pack = replace(now.pack, **earlier)
        return replace(now, pack=pack, **{name: getattr(then, name) for name in fields})

    decided = Cause(Outcome.DECIDED, Outcome.DECIDED.label)
    # Decisions and readings name rows by id, so the earlier ones fit only the same rows.
    if list(now.pack.rows()) == list(then.pack.rows()):
        kept = {note.id for note in now.pack.notes}
        withdrawn = [n for n in then.pack.notes if n.id not in kept and n.source == AT_THE_DESK]
        readings = [each for each in then.readings if each.note not in kept]
        pack = replace(now.pack, notes=(*now.pack.notes, *withdrawn))
        undecided = replace(now, pack=pack, decisions=then.decisions)
        yield decided, replace(undecided, readings=(*now.readings, *readings))
        for words, name in _READ_AGAIN.items():
            yield Cause(Outcome.NEW_TERMS, f"Cleared when {words}"), put_back((name,), ())
    elif len(now.decisions) > len(then.decisions):
        yield decided, replace(now, decisions=())
    for words, names in _ON_FILE.items():
        yield Cause(Outcome.NEW_TERMS, f"Cleared when {words}"), put_back(*names)
    fields, of_pack = (sum(names, ()) for names in zip(*_ON_FILE.values(), strict=True))
    yield Cause(Outcome.NEW_TERMS, Outcome.NEW_TERMS.label), put_back(fields, of_pack)
