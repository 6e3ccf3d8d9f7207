"""The columns of a pack's tables: what each is called, and how its cells are read and written."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

from agreements.contract.pack_lines import (
    are_plain_names,
    holds_two_codes,
    parse_country,
    parse_name,
)
from agreements.contract.procedures import Block
from agreements.contract.terms import ReportKind
from cxr_site.files.dates import parse_date
from cxr_site.files.problems import quoted
from reconcile.engine.records import (
    FOLLOW_UP,
    ID_PREFIXES,
    OTHER_KIND,
    Acknowledgement,
    CaseRow,
    LogRow,
    Row,
    Unsent,
)
from reconcile.formats import values

BLOCK_TITLES = {
    Block.OUTBOUND: "OUTBOUND",
    Block.ACKS: "PARTNER ACKNOWLEDGEMENTS",
    Block.INBOUND: "INBOUND",
    Block.LOG: "INTAKE LOG",
    Block.NOTES: "NOTES",
    Block.PARTNER_SENT: "PARTNER SENT",
    Block.PARTNER_RECEIVED: "PARTNER RECEIVED",
    Block.ELIGIBLE: "ELIGIBLE CASES",
}
BLOCK_NUMBERS = {block: number for number, block in enumerate(BLOCK_TITLES, start=2)}
# Opens an optional block that holds carried rows, when the listing itself was not given.
NOT_GIVEN = "(not given)"
REQUIRED: Any = object()


@dataclass(frozen=True, slots=True)
class Column:
    heading: str
    field: str
    parse: Callable[[str], Any]
    write: Callable[[Any], str] = str
    empty: Any = REQUIRED  # what an empty cell stands for
    optional: bool = False  # the whole column may be left out
    extended: bool = False
    also_called: tuple[str, ...] = ()
    # A quick test that no cell needs parsing, for columns in which nearly all cells differ.
    needs_no_parsing: Callable[[Sequence[str]], bool] | None = None


def _parse_products(text: str) -> tuple[str, ...]:
    if not (products := values.parse_products(text)):
        raise ValueError("is empty")
    if any(map(holds_two_codes, map(parse_name, products))):
        raise ValueError("separate several products with ;")
    return products


def _parse_version(text: str) -> str:
    if re.fullmatch(r"f/?u|follow[- ]?up", text, re.I):
        return FOLLOW_UP
    return values.parse_version(text)


def _parse_unsent(text: str) -> Unsent | None:
    word = text.upper().replace("CANCELED", Unsent.CANCELLED)
    if word not in ("SENT", *Unsent):
        raise ValueError(f"{quoted(text)} is not a status: use SENT, {', '.join(Unsent)}")
    return None if word == "SENT" else Unsent(word)


def _parse_kind(text: str) -> str:
    if text.lower() not in (kinds := (*ReportKind, OTHER_KIND)):
        raise ValueError(f"{quoted(text)} is not a kind of report: use {', '.join(kinds).upper()}")
    return text.lower()


def _parse_carried(text: str) -> bool:
    if text.upper() != "YES":
        raise ValueError("must be YES or -")
    return True


def _parse_whole_date(text: str) -> date:
    if re.fullmatch(r"[0-9]{4}-[0-9]{2}-[0-9]", text):
        raise ValueError(f"{text!r} is not a whole date: the file may have been cut off")
    return parse_date(text)


def _upper(text: str) -> str:
    return parse_name(text).upper()


def _id(block: Block, heading: str = "") -> Column:
    own = ID_PREFIXES[block]
    foreign = tuple(f"{prefix}-" for prefix in ID_PREFIXES.values() if prefix != own)

    def parse(text: str) -> str:
        row_id = _upper(text)
        if row_id.startswith(foreign):
            raise ValueError(f"{row_id} belongs in another block: ids here start with {own}-")
        if "=" in row_id:
            raise ValueError("a row id cannot hold '='")
        return row_id

    def are_usual(cells: Sequence[str]) -> bool:
        joined = "\n" + "\n".join(cells)
        all_own = joined.count(f"\n{own}-") == len(cells)
        return all_own and joined.isupper() and "=" not in joined and are_plain_names(cells)

    names = ("ID", f"{own} ID")
    return Column(heading or names[1], "id", parse, also_called=names, needs_no_parsing=are_usual)


def _name(heading: str, field: str, also_called: str) -> Column:
    return Column(
        heading, field, parse_name, also_called=(also_called,), needs_no_parsing=are_plain_names
    )


def _date(heading: str, field: str = "date") -> Column:
    return Column(heading, field, _parse_whole_date)


def _text(heading: str, field: str) -> Column:
    return Column(
        heading, field, parse_name, empty="", optional=True, needs_no_parsing=are_plain_names
    )


def _case_columns(block: Block, case: str, dated: str = "") -> tuple[Column, ...]:
    is_ours = block in (Block.OUTBOUND, Block.INBOUND)
    is_theirs = block in (Block.PARTNER_SENT, Block.PARTNER_RECEIVED)
    absent = None if is_theirs else REQUIRED
    unsent = None if block is Block.OUTBOUND else REQUIRED
    products = REQUIRED if is_ours else ()
    return (
        _id(block),
        _name(case, "case", "CASE"),
        Column("VERSION", "version", _parse_version, empty="", optional=True)
        if is_theirs
        else _VERSION,
        Column(
            "PRODUCT",
            "products",
            _parse_products,
            "; ".join,
            products,
            is_theirs,
            also_called=_PLURAL,
        ),
        Column("SERIOUSNESS", "seriousness", values.parse_seriousness, str, absent, is_theirs),
        Column("DAY 0", "day0", _parse_whole_date, str, absent, is_theirs),
        *([Column(dated, "date", _parse_whole_date, str, unsent)] if dated else []),
        *([_STATUS] if block is Block.OUTBOUND else []),
        _text("FORMAT", "format"),
        Column("COUNTRY", "country", parse_country, empty="", optional=True, extended=True),
        Column("KIND", "report_kind", _parse_kind, str.upper, "", optional=True),
        _text("OTHER NUMBER", "other_case"),
        *_TRAILING,
    )


_PLURAL = ("PRODUCTS",)
_VERSION = Column("VERSION", "version", _parse_version)
_MAYBE_VERSION = Column("VERSION", "version", _parse_version, empty="")
_STATUS = Column("STATUS", "unsent", _parse_unsent, empty=None, optional=True)
_TRAILING = (
    _text("MESSAGE ID", "message_id"),
    _text("WORLDWIDE ID", "worldwide_id"),
    Column("CARRIED", "carried", _parse_carried, lambda _: "YES", False, True, extended=True),
)
COLUMNS: dict[Block, tuple[Column, ...]] = {
    Block.OUTBOUND: _case_columns(Block.OUTBOUND, "CASE", "SENT"),
    Block.ACKS: (
        _id(Block.ACKS),
        _name("REFERENCE AS RECORDED", "reference", "REFERENCE"),
        _MAYBE_VERSION,
        Column("PRODUCT", "products", _parse_products, "; ".join, (), also_called=_PLURAL),
        _date("DATE"),
        Column("STATUS", "accepted", values.parse_status, ("REJECTED", "ACCEPTED").__getitem__),
        *_TRAILING,
    ),
    Block.INBOUND: _case_columns(Block.INBOUND, "PARTNER CASE", "RECEIVED"),
    Block.LOG: (
        _id(Block.LOG, "LOG ID"),
        _name("PARTNER REFERENCE", "reference", "REFERENCE"),
        _MAYBE_VERSION,
        _date("LOGGED"),
        _text("LOCAL CASE", "local_case"),
        *_TRAILING,
    ),
    Block.PARTNER_SENT: _case_columns(Block.PARTNER_SENT, "PARTNER CASE", "SENT"),
    Block.PARTNER_RECEIVED: _case_columns(Block.PARTNER_RECEIVED, "CASE", "RECEIVED"),
    Block.ELIGIBLE: _case_columns(Block.ELIGIBLE, "CASE"),
}


def row_type(block: Block) -> type[Row]:
    return Acknowledgement if block is Block.ACKS else LogRow if block is Block.LOG else CaseRow
