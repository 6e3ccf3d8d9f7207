"""A person's choices for one kind of listing, where its headings and values leave a doubt."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from cxr_site.files.problems import quoted
from cxr_site.text import heading_key
from reconcile.formats.listings.fields import REPLIES, Field

DateOrder = Literal["dmy", "mdy"]
# What a status is mapped to when its rows are no acknowledgements, as delivery receipts are not.
SKIP = "SKIP"
# The reply that a column has no bearing on the answer. Any other reply is a field.
IGNORE = "ignore"
# The reply that a person has looked at one file. Its key is a code made from that file's bytes.
CHECKED = "checked"


@dataclass(frozen=True, slots=True, kw_only=True)
class ListingMapping:
    # A heading, or "#3" for the third column, or None to read no column for the field.
    columns: dict[Field, str | None] = field(default_factory=dict)
    # What a cell says, and what to read in its place. The key "" stands for a blank cell.
    values: dict[Field, dict[str, str]] = field(default_factory=dict)
    dates: DateOrder | None = None
    first_version: Literal[0, 1] | None = None  # the bare number that means INITIAL
    encoding: str | None = None  # of a CSV file that is not Unicode
    # By heading, what a column that was asked about holds. A file need not have the column.
    replies: dict[str, str] = field(default_factory=dict)
    sheets: tuple[str, ...] = ()  # that hold this listing, whatever their headings

    def reply_to(self, heading: str) -> str:
        key = heading_key(heading) if self.replies else ""
        found = (reply for asked, reply in self.replies.items() if heading_key(asked) == key)
        return next(found, "")

    def having_checked(self, codes: Iterable[str]) -> "ListingMapping":
        return replace(self, replies=self.replies | dict.fromkeys(codes, CHECKED))

    def to_json(self) -> dict[str, Any]:
        further = {"replies": dict(self.replies), "sheets": list(self.sheets)}
        return {
            "columns": {str(name): heading for name, heading in self.columns.items()},
            "values": {str(name): dict(values) for name, values in self.values.items()},
            "dates": self.dates,
            "first_version": self.first_version,
            "encoding": self.encoding,
        } | {key: said for key, said in further.items() if said}

    @classmethod
    def from_json(cls, data: object) -> "ListingMapping":
        """Raises ValueError with the cause. Every key is optional."""
        if not isinstance(data, dict):
            raise ValueError("a mapping must be a JSON object")
        keys = [*cls().to_json(), "replies", "sheets"]
        if unknown := [key for key in data if key not in keys]:
            raise ValueError(f"{quoted(str(unknown[0]))} is not one of {', '.join(keys)}")
        columns, values = _by_field(data, "columns"), _by_field(data, "values")
        if not all(heading is None or isinstance(heading, str) for heading in columns.values()):
            raise ValueError("each entry of columns must be a heading, or null")
        if not all(map(_is_text_to_text, values.values())):
            raise ValueError("each entry of values must be an object from text to text")
        dates, first_version = data.get("dates"), data.get("first_version")
        if dates not in (None, "dmy", "mdy"):
            raise ValueError("dates must be dmy, mdy or null")
        if first_version is not None and repr(first_version) not in ("0", "1"):
            raise ValueError("first_version must be 0, 1 or null")
        encoding = data.get("encoding")
        if not isinstance(encoding, str | None):
            raise ValueError("encoding must be a name such as cp932, or null")
        replies, allowed = data.get("replies", {}), (IGNORE, CHECKED, *REPLIES)
        if not (_is_text_to_text(replies) and all(each in allowed for each in replies.values())):
            raise ValueError(f"replies must give each heading one of {', '.join(allowed)}")
        sheets = data.get("sheets", [])
        if not (isinstance(sheets, list) and all(isinstance(s, str) and s for s in sheets)):
            raise ValueError("sheets must be a list of names")
        return cls(
            columns=columns,
            values=values,
            dates=dates,
            first_version=first_version,
            encoding=encoding,
            replies=replies,
            sheets=tuple(sheets),
        )


def _by_field(data: dict[str, Any], key: str) -> dict[Field, Any]:
    entries = data.get(key, {})
    if not isinstance(entries, dict):
        raise ValueError(f"{key} must be a JSON object")
    if unknown := [name for name in entries if name not in tuple(Field)]:
        raise ValueError(f"{key}: {quoted(str(unknown[0]))} is not one of {', '.join(Field)}")
    return {Field(name): entry for name, entry in entries.items()}


def _is_text_to_text(values: object) -> bool:
    return isinstance(values, dict) and all(
        isinstance(text, str) for pair in values.items() for text in pair
    )
