"""Uploading the right answers for a tenant's cycles."""

from collections import defaultdict
from dataclasses import dataclass

from cxr_site.audit import trail
from cxr_site.files.decoding import decode
from cxr_site.files.problems import BadInputError, Problem, quoted
from cxr_site.storage.lookups import AnyOf
from cxr_site.tenancy.actors import Actor
from cxr_site.tenancy.roles import Role
from cxr_site.tenancy.scope import tenant_transaction
from cxr_site.text import digest
from cxr_site.typed_text import file_name
from evals.corpus.keys import Key, read_keys
from evals.models import AnswerKey
from evals.services.marks import mark_again
from reconcile.models import Cycle


@dataclass(frozen=True, slots=True)
class Uploaded:
    keys: list[AnswerKey]
    unmatched: list[str]  # the packs that the file names and no cycle uses


def upload_keys(data: bytes, name: str, *, by: Actor, cycle: Cycle | None = None) -> Uploaded:
    """Each line goes to the cycle whose pack it names. `cycle` takes only its own line."""
    by.require(Role.ANALYST)
    name = file_name(name)
    lines = read_keys(decode(data, name), name)
    if unprintable := [pack for pack, key in lines.items() if not _is_printable(key.as_json())]:
        cause = f"the key of {quoted(unprintable[0])} holds something that is not text"
        raise BadInputError([Problem(name, cause)])
    with tenant_transaction():
        cycles = _by_own_line(cycle, lines, name) if cycle else _by_pack(lines, name)
        keys = [_store(each, lines[pack], by) for pack, each in cycles.items()]
    return Uploaded(keys, [pack for pack in lines if pack not in cycles])


def _is_printable(value: object) -> bool:
    match value:
        case dict():
            return all(map(_is_printable, (*value, *value.values())))
        case list():
            return all(map(_is_printable, value))
    return value.isprintable() if isinstance(value, str) else value is None or type(value) is int


def _by_own_line(cycle: Cycle, lines: dict[str, Key], name: str) -> dict[str, Cycle]:
    cycle.refresh_from_db()
    if cycle.pack and cycle.pack.reference:
        if cycle.pack.reference not in lines:
            cause = f"no line names this cycle's pack, {quoted(cycle.pack.reference)}"
            raise BadInputError([Problem(name, cause)])
        return {cycle.pack.reference: cycle}
    if len(lines) != 1:
        raise BadInputError([Problem(name, "this cycle has no named pack: give one key alone")])
    return dict.fromkeys(lines, cycle)


def _by_pack(lines: dict[str, Key], name: str) -> dict[str, Cycle]:
    using: dict[str, list[Cycle]] = defaultdict(list)
    named = Cycle.objects.filter(AnyOf("pack__reference", [p for p in lines if p.isprintable()]))
    for cycle in named.select_related("pack", "current_run"):
        if cycle.pack:
            using[cycle.pack.reference].append(cycle)
    problems = [
        Problem(name, f"{len(cycles)} cycles use a pack named {quoted(pack)}: give each its key")
        for pack, cycles in using.items()
        if len(cycles) > 1
    ]
    if problems or not using:
        raise BadInputError(problems or [Problem(name, "no cycle uses a pack that this names")])
    return {pack: cycles[0] for pack, cycles in using.items()}


def _store(cycle: Cycle, key: Key, by: Actor) -> AnswerKey:
    line = key.as_json()
    stored = AnswerKey.objects.filter(cycle=cycle, pack=cycle.pack_id).first()
    if stored is None or stored.line != line:
        stored = AnswerKey.objects.create(
            cycle=cycle, pack=cycle.pack, line=line, uploaded_by=by.label
        )
        after = {"verdict": key.result.verdict, "sha256": digest(line)}
        trail.record("answer_key.uploaded", stored, by=by, after=after, within=cycle)
        if cycle.current_run:
            mark_again(cycle.current_run)
    return stored
