"""Checking a signed record of any kind, with nothing but the record. Free of Django."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from itertools import pairwise
from typing import IO, Any

from cxr_site.audit.chain import event_hash
from cxr_site.files.problems import BadInputError
from cxr_site.public_keys import fingerprint
from cxr_site.sealed_zip import BrokenSealError, Sealed, UnreadableError, unseal

# A manifest's kind, and the module whose `RECORD_KIND` checks it. No settings are loaded here.
VERIFIERS = {
    "cxr signed record": "reconcile.signed_record.verification",
    "cxr signed label record": "labels.signed_record",
}

AUDIT = "audit.jsonl"
MAX_RECORD_BYTES = 2 * 2**30
# Anyone can seal anything with a key of their own, so a member may have any shape at all.
MISSHAPEN = (
    *(ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError),
    BadInputError,
)


@dataclass(frozen=True, slots=True)
class Verified:
    manifest: dict[str, Any]
    key_fingerprint: str
    reworded: tuple[str, ...]  # fields of the answer that this release explains in other words
    facts: tuple[tuple[str, str], ...] = ()  # what was signed, for a person to read


class OpenRecord:
    def __init__(self, sealed: Sealed) -> None:
        self.read, self.manifest = sealed.archive.read, sealed.manifest

    def json(self, name: str) -> Any:
        return json.loads(self.read(name))

    def digest(self, name: str) -> Any:
        return self.manifest["members"][name]["sha256"]

    def reworded(self) -> Iterable[str]:
        return ()

    def facts(self) -> Iterable[tuple[str, str]]:
        return ()


@dataclass(frozen=True, slots=True)
class RecordKind:
    name: str
    format: int
    signing_action: str
    required: tuple[str, ...]  # members
    reader: type[OpenRecord]
    checks: Mapping[str, Callable[[Any], Iterable[str]]]  # by what each checks; gives problems


def verify(file: IO[bytes]) -> Verified:
    """Raises BrokenSealError with every problem, or UnreadableError if it cannot be checked."""
    sealed = unseal(file, max_bytes=MAX_RECORD_BYTES)
    manifest = sealed.manifest
    if not (verifier := VERIFIERS.get(str(manifest.get("kind")))):
        raise UnreadableError("It is not a signed record of a kind that this release knows.")
    kind: RecordKind = import_module(verifier).RECORD_KIND
    if manifest.get("format") != kind.format:
        raise UnreadableError("It is in a format that needs a later release of cxr.")
    if absent := [name for name in kind.required if name not in manifest["members"]]:
        raise BrokenSealError(*(f"{name} is missing." for name in absent))

    record, problems = kind.reader(sealed), list[str]()
    checks = dict(kind.checks)
    checks["The signers"], checks[AUDIT] = _signers, partial(_audit, kind=kind)
    for subject, check in checks.items():
        try:
            problems += check(record)
        except MISSHAPEN:
            problems.append(f"{subject} cannot be checked: the record is not as cxr writes one.")
    if problems:
        raise BrokenSealError(*problems)
    key = fingerprint(sealed.key)
    return Verified(manifest, key, tuple(record.reworded()), tuple(record.facts()))


def _signers(record: OpenRecord) -> Iterator[str]:
    signed = record.manifest["sign_off"]
    submitter, signer = (
        {field: signed[role][field] for field in ("name", "email", "at", "meaning")}
        for role in ("submitted", "signed")
    )
    if submitter["email"] == signer["email"]:
        yield "The same person submitted and signed it."


def _audit(record: OpenRecord, kind: RecordKind) -> Iterator[str]:
    events = [json.loads(line) for line in record.read(AUDIT).splitlines()]
    for event in events:
        if event["hash"] != event_hash(event):
            yield f"Audit event {event['sequence']:d} has changed since it was recorded."
    # Other cycles' events lie between these, so only neighbours can be checked against each other.
    for earlier, later in pairwise(events):
        step = later["sequence"] - earlier["sequence"]
        if step < 1 or (step == 1 and later["previous_hash"] != earlier["hash"]):
            yield f"Audit event {later['sequence']:d} does not follow from the one before it."
    last, manifest = events[-1], record.manifest
    if manifest["audit_heads"] != {
        manifest["tenant"]["slug"]: f"{last['sequence']}:{last['hash']}"
    }:
        yield f"{AUDIT} does not end at the signed head of the chain."
    elif (last["action"], last["after"]) != (kind.signing_action, manifest["sign_off"]):
        yield f"{AUDIT} does not end with this signature."


def as_json(data: Any) -> bytes:
    text = json.dumps(data, indent=2, ensure_ascii=False, default=str)
    return f"{text}\n".encode(errors="backslashreplace")


def as_json_lines(items: Iterable[Mapping[str, Any]]) -> bytes:
    return "".join(f"{json.dumps(item)}\n" for item in items).encode()
