"""Checking that the members of a cycle's record agree with each other."""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from agreements.contract.pack_terms import read_terms, write_terms
from cxr_site.signoff.verification import OpenRecord, RecordKind
from reconcile.engine.rulebook import Rule, Rulebook
from reconcile.engine.run_input import RunInput
from reconcile.engine.serialisation import run_input_from_json
from reconcile.formats.pack_reader import read_pack
from reconcile.formats.pack_writer import write_pack
from reconcile.signed_record import members
from reconcile.signed_record.replay import RESULTS, differing_fields, holds


class _Record(OpenRecord):
    @cached_property
    def stored_input(self) -> Any:
        return self.json(members.RUN_INPUT)

    @cached_property
    def run_input(self) -> RunInput:
        return run_input_from_json(self.stored_input)

    @cached_property
    def answer(self) -> Any:
        return self.json(members.ANSWER)

    @cached_property
    def differing(self) -> list[str]:
        return differing_fields(self.answer, self.run_input)

    def reworded(self) -> list[str]:
        return self.differing

    def facts(self) -> Iterator[tuple[str, str]]:
        signed = self.manifest["sign_off"]
        yield "cycle", "{partner}, {start} to {end}, as at {as_at}, {procedure}".format_map(signed)
        yield "verdict", "{verdict}, gate {gate}".format_map(signed)


def _answer(record: _Record) -> Iterator[str]:
    if wrong := [name for name in record.differing if name in RESULTS]:
        yield f"{members.ANSWER} is not what {members.RUN_INPUT} gives: {', '.join(wrong)}."


def _pack(record: _Record) -> Iterator[str]:
    text, expected = record.read(members.PACK), write_pack(record.run_input.pack)
    # Read and written again, so that a later release may lay a pack out differently.
    if text != expected.encode() and write_pack(read_pack(text, members.PACK)) != expected:
        yield f"{members.PACK} is not the pack in {members.RUN_INPUT}."


def _terms(record: _Record) -> Iterator[str]:
    text, expected = record.read(members.TERMS), write_terms(record.run_input.pack.terms)
    if (
        text != f"{expected}\n".encode()
        and write_terms(read_terms(text, members.TERMS)) != expected
    ):
        yield f"{members.TERMS} is not the agreement in {members.RUN_INPUT}."


def _rulebook(record: _Record) -> Iterator[str]:
    data = record.json(members.RULEBOOK)
    rules = tuple(Rule(rule["id"], rule["title"], rule["text"]) for rule in data["rules"])
    rulebook = Rulebook(data["name"], tuple(data["verdict_order"]), rules)
    used = record.run_input.pack.procedure, record.stored_input["rulebook"]
    if (rulebook.name, rulebook.digest) != used:
        yield f"{members.RULEBOOK} is not the rulebook that the run used."


def _effects(record: _Record) -> Iterator[str]:
    stored, derived = record.json(members.EFFECTS), members.effects_of(record.run_input)
    if not holds(derived, stored) or not {"notes", "decided"} <= stored.keys():
        yield f"{members.EFFECTS} is not what {members.RUN_INPUT} holds."


def _decisions(record: _Record) -> Iterator[str]:
    # A decision keeps the row ids of its day, which a newer upload may have changed since.
    notes = {note.id for note in record.run_input.pack.notes}
    made = record.json(members.DECISIONS)
    kinds = {each["key"]: _kinds(each["effects"]) for each in made if not each["replaced"]}
    applied = members.effects_of(record.run_input)["decided"]
    if len(made) < len(applied) or any(
        kinds.get(each["key"]) != _kinds(each.get("effects", []))
        for each in applied
        if each["key"] in notes
    ):
        yield f"{members.DECISIONS} does not hold the decisions that the run applied."


def _kinds(effects: list[dict[str, Any]]) -> list[str]:
    return [effect["effect"] for effect in effects]


def _findings(record: _Record) -> Iterator[str]:
    stated = [each["id"] for each in record.json(members.FINDINGS) if each["in_answer"]]
    if sorted(stated) != sorted(record.answer["findings"]):
        yield f"{members.FINDINGS} does not list the findings of {members.ANSWER}."


def _statement(record: _Record) -> Iterator[str]:
    if members.STATEMENT in record.manifest["members"]:
        said, answer = record.json(members.STATEMENT), record.answer
        kinds = Counter(finding.rpartition(":")[2] for finding in answer["findings"])
        if (said["verdict"], said["findings"]) != (answer["verdict"], kinds):
            yield f"{members.STATEMENT} does not say what {members.ANSWER} does."


def _files(record: _Record) -> Iterator[str]:
    listed = [each["sha256"] for each in record.json(members.FILES) if each["kind"] == "pack"]
    is_held = members.UPLOADED_PACK in record.manifest["members"]
    if listed != ([record.digest(members.UPLOADED_PACK)] if is_held else []):
        yield f"{members.UPLOADED_PACK} is not the pack that {members.FILES} lists."


def _correspondence(record: _Record) -> Iterator[str]:
    names = record.manifest["members"]
    held = {n: record.digest(n) for n in names if n.startswith(members.CORRESPONDENCE_FOLDER)}
    index = record.json(members.CORRESPONDENCE) if members.CORRESPONDENCE in names else {}
    entries = (each for part in ("letters", "replies", "evidence") for each in index.get(part, []))
    if held != {each["member"]: each["member_sha256"] for each in entries if "member" in each}:
        yield f"{members.CORRESPONDENCE_FOLDER} does not hold what {members.CORRESPONDENCE} lists."


def _sign_off(record: _Record) -> Iterator[str]:
    signed, pack = record.manifest["sign_off"], record.run_input.pack
    held = {
        "start": pack.cycle_start.isoformat(),
        "end": pack.cycle_end.isoformat(),
        "as_at": pack.as_at.isoformat(),
        "partner": pack.partner,
        "procedure": pack.procedure,
        "verdict": record.answer["verdict"],
        "gate": record.answer["gate"],
        "input": record.digest(members.RUN_INPUT),
        "answer": record.digest(members.ANSWER),
    }
    if wrong := [name for name, value in held.items() if signed[name] != value]:
        yield f"The signature is not of the run that the record holds: {', '.join(wrong)}."
    if record.answer["review"]:
        yield "It was signed with its review unsettled."


_CHECKS = {
    members.ANSWER: _answer,
    members.PACK: _pack,
    members.TERMS: _terms,
    members.RULEBOOK: _rulebook,
    members.EFFECTS: _effects,
    members.DECISIONS: _decisions,
    members.FINDINGS: _findings,
    members.STATEMENT: _statement,
    members.FILES: _files,
    members.CORRESPONDENCE: _correspondence,
    "The signature": _sign_off,
}
RECORD_KIND = RecordKind(
    members.KIND, members.FORMAT, members.SIGNING_ACTION, members.REQUIRED, _Record, _CHECKS
)
