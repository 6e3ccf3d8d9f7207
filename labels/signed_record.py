"""Checking a signed record of labels, with nothing but the record. Free of Django."""

from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any

from cxr_site.signoff.verification import OpenRecord, RecordKind
from labels.engine.digest import engine_digest
from labels.engine.results import Result, Ruling, Triage, standing_of, verdict_of

if TYPE_CHECKING:
    from labels.pipeline import Check

CHECK = "check.json"
FLAGS = "flags.json"
UPTAKES = "changes.json"
DOCUMENTS = "documents.json"
REPORT = "report.pdf"


def standing_of_uptake(state: str, finding: str) -> Triage:
    """What a core change adds to the verdict, beyond the flags on its passage."""
    if state == "to_confirm":
        return Triage.UNCLEAR
    return Triage.LIKELY_ERROR if finding == "not_yet" else Triage.LIKELY_DELIBERATE


class _Record(OpenRecord):
    @cached_property
    def check(self) -> "Check":
        from labels.pipeline import Check  # slow to import

        return Check.load(self.read(CHECK))

    @cached_property
    def replays(self) -> bool:
        from labels.engine.vectors import ReplayError
        from labels.pipeline import replay

        try:
            return _triages(replay(self.check.input)) == _triages(self.check.result)
        except ReplayError:
            return False

    def reworded(self) -> list[str]:
        return (
            [] if self.replays else ["its flags, which were raised under another release's rules"]
        )

    def facts(self) -> Iterator[tuple[str, str]]:
        signed = self.manifest["sign_off"]
        yield "labels", "{medicine}, check {check}".format_map(signed)
        yield "verdict", str(signed["verdict"])


def _triages(result: Result) -> dict[str, Triage]:
    flags = {flag.key: flag.triage for flag in result.flags}
    return flags | {gap.key: gap.triage for gap in result.not_compared}


def _check(record: _Record) -> Iterator[str]:
    signed = record.manifest["sign_off"]
    if record.digest(CHECK) != signed["input"]:
        yield f"{CHECK} is not the check that was signed."
    elif signed["engine"] == engine_digest() and not record.replays:
        yield f"The result in {CHECK} is not what its input gives."


def _verdict(record: _Record) -> Iterator[str]:
    result = record.check.result
    listed: dict[str, Any] = {flag["key"]: flag for flag in record.json(FLAGS)}
    triages = {key: Triage(flag["triage"]) for key, flag in listed.items()} | _triages(result)
    if lacking := triages.keys() - listed.keys():
        yield f"{FLAGS} lacks {len(lacking)} of the flags in {CHECK}."
        return
    rulings = {key: Ruling(flag["ruling"]) for key, flag in listed.items() if flag["ruling"]}
    standings = [standing_of(triage, rulings.get(key)) for key, triage in triages.items()]
    standings += [standing_of_uptake(u["state"], u["finding"]) for u in record.json(UPTAKES)]
    verdict = verdict_of(standings, any_compared=bool(result.compared))
    if verdict != record.manifest["sign_off"]["verdict"]:
        yield f"The flags and decisions give {verdict}, which is not the verdict that was signed."


RECORD_KIND = RecordKind(
    name="cxr signed label record",
    format=1,
    signing_action="label_check.signed",
    required=(CHECK, FLAGS, UPTAKES, DOCUMENTS, REPORT, "audit.jsonl"),
    reader=_Record,
    checks={CHECK: _check, FLAGS: _verdict},
)
