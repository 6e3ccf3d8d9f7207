"""The stored form of what a file was read as. It holds no column that feeds no field."""

from collections.abc import Iterable
from dataclasses import asdict
from datetime import date
from typing import Any

from agreements.contract.procedures import Block
from reconcile.engine.records import Acknowledgement, CaseRow, LogRow, Note
from reconcile.engine.serialisation import from_json, to_json
from reconcile.formats.listings.fields import Field
from reconcile.formats.listings.listing import (
    Account,
    Column,
    Entry,
    Envelope,
    Listing,
    ListingProblem,
    Question,
    RefusedLine,
    SetAside,
)

FORMAT = 1

_PLAIN = ("title", "part_of", "whose", "whose_because", "named_partner", "date_order", "encoding")
_KINDS: dict[Block | None, Any] = {
    Block.ACKS: Acknowledgement,
    Block.LOG: LogRow,
    Block.NOTES: Note,
}


def listings_to_json(listings: Iterable[Listing]) -> dict[str, Any]:
    return {"format": FORMAT, "listings": [_listing_to_json(listing) for listing in listings]}


def listings_from_json(data: dict[str, Any]) -> tuple[Listing, ...]:
    if data.get("format") != FORMAT:
        raise ValueError(f"listing format {data.get('format')!r} needs another release of cxr")
    return tuple(map(_listing_from_json, data["listings"]))


def _listing_to_json(listing: Listing) -> dict[str, Any]:
    return {
        "file": listing.file,
        "digest": listing.digest,
        "sheet": listing.sheet,
        "block": listing.block,
        "columns": [to_json(column) for column in listing.columns],
        "entries": [_entry_to_json(entry) for entry in listing.entries],
        "refused_lines": [
            {"line": refused.line, "cells": dict(refused.cells)}
            for refused in listing.refused_lines
        ],
        "problems": [asdict(problem) for problem in listing.problems],
        "stated_empty": listing.stated_empty,
        "account": asdict(listing.account),
        "set_aside": [to_json(rows) for rows in listing.set_aside],
        "questions": [to_json(question) for question in listing.questions],
        "period": listing.period and [day.isoformat() for day in listing.period],
        **{name: getattr(listing, name) for name in _PLAIN},
    }


def _entry_to_json(entry: Entry) -> dict[str, Any]:
    envelope = entry.envelope and to_json(entry.envelope)
    more = {"partner": entry.partner, "has_own_id": entry.has_own_id, "envelope": envelope}
    return {"row": to_json(entry.row), "line": entry.line} | {k: v for k, v in more.items() if v}


def _listing_from_json(data: dict[str, Any]) -> Listing:
    block = data["block"] and Block(data["block"])
    kind = _KINDS.get(block, CaseRow)
    period = [date.fromisoformat(day) for day in data.get("period") or ()]
    return Listing(
        file=data["file"],
        digest=data["digest"],
        sheet=data["sheet"],
        block=block,
        columns=tuple(from_json(Column, column) for column in data["columns"]),
        entries=tuple(
            Entry(
                from_json(kind, entry["row"]),
                entry["line"],
                entry.get("partner", ""),
                entry.get("has_own_id", False),
                from_json(Envelope, entry["envelope"]) if "envelope" in entry else None,
            )
            for entry in data["entries"]
        ),
        refused_lines=tuple(
            RefusedLine(line["line"], tuple((Field(n), text) for n, text in line["cells"].items()))
            for line in data["refused_lines"]
        ),
        problems=tuple(
            ListingProblem(**problem | {"field": problem["field"] and Field(problem["field"])})
            for problem in data["problems"]
        ),
        stated_empty=data["stated_empty"],
        account=Account(**data["account"]),
        set_aside=tuple(from_json(SetAside, rows) for rows in data.get("set_aside", ())),
        questions=tuple(from_json(Question, each) for each in data.get("questions", ())),
        period=(period[0], period[1]) if period else None,
        part_of=Block(data["part_of"]) if data.get("part_of") else None,
        **{name: data[name] for name in _PLAIN if name in data and name != "part_of"},
    )
