"""The members of a record. Records are kept for years, so a name or a field is only ever added."""

from typing import Any

from agreements.contract.pack_terms import write_terms
from cxr_site.signoff.verification import AUDIT, as_json
from reconcile.engine.effects import effect_to_json
from reconcile.engine.run_input import RunInput
from reconcile.engine.serialisation import to_json
from reconcile.formats.pack_writer import write_pack

KIND = "cxr signed record"
FORMAT = 1

RUN_INPUT = "run-input.json"
ANSWER = "answer.json"
PACK = "pack.txt"
TERMS = "terms.txt"
RULEBOOK = "rulebook.json"
EFFECTS = "effects.json"
DECISIONS = "decisions.json"
FINDINGS = "findings.json"
FILES = "files.json"
RECEIPTS = "receipts.json"
REPORT = "report.pdf"
STATEMENT = "statement.json"  # not in records of release 0.1.0
UPLOADED_PACK = "uploaded-pack.txt"  # only where the cycle ran on one
CORRESPONDENCE = "correspondence.json"  # only where there was any
CORRESPONDENCE_FOLDER = "correspondence/"  # the files that it lists

REQUIRED = (
    *(RUN_INPUT, ANSWER, PACK, TERMS, RULEBOOK, EFFECTS),
    *(DECISIONS, FINDINGS, FILES, RECEIPTS, REPORT, AUDIT),
)

SIGNING_ACTION = "cycle.signed"


def readable_members(run_input: RunInput) -> dict[str, bytes]:
    """Parts of the input, laid out for people."""
    pack = run_input.pack
    return {
        PACK: write_pack(pack).encode(),
        TERMS: f"{write_terms(pack.terms)}\n".encode(),
        RULEBOOK: as_json(run_input.rulebook.as_json()),
        EFFECTS: as_json(effects_of(run_input)),
    }


def effects_of(run_input: RunInput) -> dict[str, Any]:
    """What the reader made of each note, what people decided, and what earlier cycles settled."""
    readings = {reading.note: reading for reading in run_input.readings}
    notes = [
        {
            "id": note.id,
            "date": note.date.isoformat(),
            "author": note.author,
            "text": note.text,
            "reading": {
                "effects": [effect_to_json(effect) for effect in reading.effects],
                "confidence": reading.confidence,
                "certainty": str(reading.certainty),
            }
            if (reading := readings.get(note.id))
            else None,
        }
        for note in run_input.pack.notes
    ]
    return {
        "reader": run_input.reader,
        "notes": notes,
        "decided": [to_json(decision) for decision in run_input.decisions],
        "from_earlier_cycles": [effect_to_json(effect) for effect in run_input.settled_effects],
    }
