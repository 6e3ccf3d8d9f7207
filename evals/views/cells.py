"""Rates, marks and answers, as the pages draw them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from operator import itemgetter
from typing import Any

from django.utils.html import format_html
from django.utils.safestring import SafeString

from cxr_site.desk.tables import Column, Table
from evals.reports import tables
from evals.result import LISTS, Result
from evals.statistics import NOT_MEASURED, Rate, percent

FIELD_NAMES = {
    "ack_pairs": "Acknowledgement pairs",
    "log_pairs": "Log pairs",
    "void": "Void rows",
    "amendments": "Amendments in force",
    "findings": "Findings",
    "exceptions": "Exceptions",
    "verdict": "Verdict",
}
ARM_NOTES = {
    "product": "The cycle's own reader, before anyone decided",
    "shadow": "A second reader",
    "local": "cxr with its own model",
    "hosted": "cxr with a hosted model",
    "whole-pack": "A hosted model reads the whole pack",
    "vocabulary": "Floor: cxr with a phrase list",
    "mention": "Floor: voids any row that a note names",
    "leftover": "Floor: pairs what is left by date",
    "columns": "Floor: ignores the notes",
    "literal": "Floor: a spreadsheet lookup",
    "constant": "Floor: always the same verdict",
}


def arm_name(arm: str, url: str = "") -> SafeString:
    name = format_html('<a href="{}">{}</a>', url, arm) if url else arm
    return format_html("<strong>{}</strong><small>{}</small>", name, ARM_NOTES.get(arm, ""))


def rate(of: Rate) -> str:
    """A share, never without its denominator."""
    if not of.total:
        return NOT_MEASURED
    return format_html("{}<small>{} of {}</small>", percent(of.value), of.count, of.total)


def interval(of: Rate) -> str:
    """The share as a dot, and its 95% interval as a bar, on a scale of 0 to 100%."""
    if of.interval is None or of.value is None:
        return NOT_MEASURED
    return format_html(
        '<svg class="interval" aria-hidden="true"><line x2="100%" y1="50%" y2="50%"/>'
        '<line class="span" x1="{}" x2="{}" y1="50%" y2="50%"/><circle cx="{}" cy="50%" r="3.5"/>'
        "</svg><small>{}</small>",
        *map(percent, (*of.interval, of.value)),
        of.interval_text,
    )


def rate_column(heading: str, of: Callable[[Any], Rate], **options: Any) -> Column:
    """In a CSV it reads "3 of 4", as a spreadsheet would take 3/4 for a date."""

    def in_words(row: Any) -> str:
        found = of(row)
        return f"{found.count} of {found.total}" if found.total else NOT_MEASURED

    return Column(heading, in_words, kind="number", html=lambda row: rate(of(row)), **options)


def interval_column(of: Callable[[Any], Rate]) -> Column:
    return Column("95% interval", lambda r: of(r).interval_text, html=lambda r: interval(of(r)))


def desk_table(table: tables.Table, empty: str = "Not measured.", prefix: str = "") -> Table:
    """One of the reports' tables, as it is."""

    def column(place: int, heading: str) -> Column:
        cells = [row[place] for row in table.rows]
        if cells and all(isinstance(cell, Rate) for cell in cells):
            return rate_column(heading, itemgetter(place))
        is_number = all(isinstance(cell, int) for cell in cells)
        return Column(heading, itemgetter(place), kind="number" if is_number else "text")

    columns = [column(place, heading) for place, heading in enumerate(table.headings)]
    return Table(table.title, columns, table.rows, empty=empty, prefix=prefix, exportable=False)


@dataclass(frozen=True, slots=True)
class FieldBeside:
    name: str
    both: list[str]
    only_answer: list[str]
    only_key: list[str]

    @property
    def is_right(self) -> bool:
        return not (self.only_answer or self.only_key)


def beside(answer: Result | None, key: Result) -> Iterator[FieldBeside]:
    for field, name in FIELD_NAMES.items():
        given, wanted = _values(answer, field), _values(key, field)
        yield FieldBeside(name, *map(sorted, (given & wanted, given - wanted, wanted - given)))


def _values(result: Result | None, field: str) -> set[str]:
    if result is None:
        return {"no answer"}
    return set(getattr(result, field)) if field in LISTS else {result.verdict}
