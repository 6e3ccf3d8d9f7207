"""A row with no id of its own gets one made from its content. Sentences say what it is instead."""

import re
from collections.abc import Mapping
from dataclasses import replace

from reconcile.engine.records import ID_PREFIXES, Row, number_of
from reconcile.engine.results import Answer, ReviewEntry

_MADE_ID = re.compile(
    rf"(?P<aside> as )?\b(?P<id>(?P<prefix>{'|'.join(ID_PREFIXES.values())})-[0-9A-F]{{12}}"
    r"(?:-[0-9]+)*)\b(?:(?P<kind>:[A-Z-]+)|(?P<described>(?=, for | quotes )))?"
)
_NOUNS = {
    "TX": "the report",
    "RX": "the report",
    "ACK": "the acknowledgement",
    "LG": "the log entry",
    "PS": "the partner's row",
    "PR": "the partner's row",
    "EC": "our database's row",
}


def made_ids(text: str) -> set[str]:
    return {found["id"] for found in _MADE_ID.finditer(text)}


def plainly(text: str, rows: Mapping[str, Row]) -> str:
    def name(found: re.Match[str]) -> str:
        row, noun = rows.get(found["id"]), _NOUNS[found["prefix"]]
        if row is None:
            return found[0]
        if found["aside"]:
            return ""
        if found["described"] is None:
            report = f"{number_of(row)} {row.version}".rstrip()
            if found["prefix"] in ("TX", "RX"):
                return report + (found["kind"] or "").replace(":", " ")
            noun = f"{noun} for {report}" + (found["kind"] or "").replace(":", " ")
        return noun if found.start() else noun[0].upper() + noun[1:]

    return _MADE_ID.sub(name, text)


def with_plain_names(answer: Answer, rows: Mapping[str, Row]) -> Answer:
    def told(text: str) -> str:
        return plainly(text, rows)

    def entry(asked: ReviewEntry) -> ReviewEntry:
        if not any(map(_MADE_ID.search, (asked.reason, *(c.label for c in asked.choices)))):
            return asked
        choices = tuple(replace(choice, label=told(choice.label)) for choice in asked.choices)
        return replace(asked, reason=told(asked.reason), choices=choices)

    return replace(
        answer,
        why=told(answer.why),
        findings=tuple(
            replace(each, arithmetic=told(each.arithmetic)) if each.other_rows else each
            for each in answer.findings
        ),
        review=tuple(map(entry, answer.review)),
        warnings=tuple(map(told, answer.warnings)),
    )
