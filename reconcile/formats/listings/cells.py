"""Reads the cells of one column. A cell that cannot be read gives a `Refusal` for its value."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any

from agreements.contract.pack_lines import holds_two_codes
from agreements.contract.procedures import Block
from cxr_site.files.countries import country_code
from cxr_site.files.dates import parse_date, slashed_date
from cxr_site.files.limits import MAX_NOTE_CHARACTERS
from cxr_site.files.problems import quoted
from cxr_site.files.sheets.sheet import EPOCH_1900
from reconcile.engine.records import FOLLOW_UP, ID_PREFIXES, Seriousness
from reconcile.formats.listings import statuses
from reconcile.formats.listings.cleaning import (
    NOTHING,
    WHOLE_NUMBER,
    as_marked,
    check_not_an_error,
    cleaned,
    one_line,
    parse_id,
    replacements,
)
from reconcile.formats.listings.fields import PARTNER_BLOCKS, Field, label
from reconcile.formats.listings.layout import is_date, is_label
from reconcile.formats.listings.mapping import SKIP, DateOrder, ListingMapping
from reconcile.formats.listings.row_ids import block_of_id
from reconcile.formats.values import (
    numbered_version,
    parse_products,
    parse_version,
)
from reconcile.formats.vocabulary import has_sign, meanings

_ID_FIELDS = (Field.ID, Field.CASE, Field.WORLDWIDE_ID, Field.LOCAL_CASE, Field.MESSAGE_ID)
_FREE_TEXT = (Field.TEXT, Field.AUTHOR)
_PLAIN_ID = re.compile(r"[0-9]{0,8}[A-Za-z][-A-Za-z0-9]{0,60}[0-9]")
_ISO_DATE = re.compile(r"(?:19|20)\d\d-[01]\d-[0-3]\d")
_BARE_VERSION = re.compile(r"(?:v|ver|version)?\.? ?(\d{1,4})(?:[.,]0+)?", re.I)
_SERIAL_DATE = re.compile(r"([3-6]\d{4})(?:[.,]\d+)?", re.A)
_EARLIEST_YEAR = 1971
_NOT_YET_LOGGED = re.compile(r"(?:pending|queued|awaiting)(?: (?:import|intake|book-?in))?", re.I)
# E-11: what a counterpart may leave blank.
_LEFT_OUT = {
    **dict.fromkeys((Block.ACKS, Block.LOG), (Field.VERSION,)),
    **dict.fromkeys(PARTNER_BLOCKS, (Field.VERSION, Field.PRODUCT, Field.SERIOUSNESS, Field.DAY0)),
}


@dataclass(frozen=True, slots=True)
class Refusal:
    message: str
    is_for_the_file: bool = False  # it is said once, however many cells it stops
    position: int | None = None  # of its column, where several feed the field


@dataclass(frozen=True, slots=True)
class Conventions:
    """What a cell cannot say for itself, settled once for its whole file."""

    dates: DateOrder | None = None
    date_doubt: str = ""  # why there is no order
    first_version: int = 1


class _DoubtError(ValueError):
    pass


def bare_version(text: str) -> int | None:
    number = _BARE_VERSION.fullmatch(one_line(text))
    return int(number[1]) if number else None


def parse_any_version(text: str) -> str:
    return FOLLOW_UP if "follow_up" in meanings(text) else parse_version(text)


def _is_blank(text: str) -> bool:
    return not text or "blank" in meanings(text)


class ColumnReader(dict[str, Any]):
    """Maps each cell to its value. Cells repeat, so each is read once."""

    def __init__(
        self,
        field: Field,
        block: Block,
        mapping: ListingMapping,
        conventions: Conventions,
        epoch: date | None,
        kind: str = "",
    ) -> None:
        super().__init__()
        self.warnings: dict[str, list[str]] = {}  # each with the cells that gave rise to it
        self._field = field
        self._block = block
        self._mapping = mapping
        self._conventions = conventions
        self._epoch = epoch
        self._text = replacements(mapping, field)
        self._cell = ""
        self._parse: Callable[[str], object] = {
            Field.ID: self._row_id,
            Field.CASE: self._case,
            Field.PARTNER: self._required_id,
            Field.VERSION: self._version,
            Field.FATAL: lambda text: self._criterion(text, kind, Seriousness.FATAL),
            Field.CRITERION: lambda text: self._criterion(text, kind, Seriousness.SERIOUS),
            Field.KIND: statuses.report_kind,
            Field.SEND_STATUS: lambda text: statuses.send_status(text, kind),
            Field.ACK_STATUS: lambda text: statuses.ack_status(text, kind),
            Field.LOG_STATUS: self._logged,
            Field.MESSAGE_TYPE: statuses.message_type,
            Field.DIRECTION: lambda text: "outbound" in meanings(text),
            Field.ACK_DATE: self._date_if_any,
            Field.LOG_DATE: self._date_if_any,
            Field.PRODUCT: self._products,
            Field.SERIOUSNESS: lambda text: statuses.seriousness(self._required(text)),
            Field.DAY0: self._date,
            Field.DATE: self._date_if_any if block is Block.OUTBOUND else self._date,
            Field.STATUS: self._logged if block is Block.LOG else self._status,
            Field.MESSAGE_ID: one_line,
            Field.COUNTRY: self._country,
            Field.AUTHOR: lambda text: " ".join(text.split()),
            Field.TEXT: self._note,
        }.get(field, parse_id)

    def read(self, cells: list[str]) -> list[Any]:
        # Ids seldom repeat, and nearly all need no work.
        if self._field in _ID_FIELDS and self._text is cleaned:
            own_id = re.compile(f"{ID_PREFIXES[self._block]}-[0-9A-Z]{{1,60}}")
            is_plain = (own_id if self._field is Field.ID else _PLAIN_ID).fullmatch
            return [cell if is_plain(cell) else self[cell] for cell in cells]
        return list(map(self.__getitem__, cells))

    def __missing__(self, cell: str) -> object:
        self._cell = cell
        try:
            text = self._text(cell)
            check_not_an_error(text)
            if self._field not in _FREE_TEXT and (marked := as_marked(text)) != text:
                text = self._text(marked)
            is_left_out = self._field in _LEFT_OUT.get(self._block, ()) and _is_blank(text)
            value = self._left_out() if is_left_out else self._parse(text)
        except ValueError as error:
            value = Refusal(str(error), isinstance(error, _DoubtError))
        self[cell] = value
        return value

    def _warn(self, message: str) -> None:
        self.warnings.setdefault(message, []).append(self._cell)

    def _left_out(self) -> object:
        self._warn(
            f"some rows have no {label(self._field, self._block)}, so theirs is not compared"
        )
        return {Field.VERSION: "", Field.PRODUCT: ()}.get(self._field)

    def _required(self, text: str) -> str:
        if not text:
            raise ValueError(f"is blank, and every row needs its {label(self._field, self._block)}")
        whole = WHOLE_NUMBER.fullmatch(text)
        return whole[1] if whole else text

    def _required_id(self, text: str) -> str:
        return self._required(parse_id(text))

    def _row_id(self, text: str) -> str:
        row_id = self._required_id(text).upper()
        if "=" in row_id:
            raise ValueError(f"{quoted(row_id)} is not a row id, since it holds '='")
        if (block := block_of_id(row_id)) not in (None, self._block):
            raise ValueError(f"{quoted(row_id)} is the id of a row of {block}, not {self._block}")
        return row_id

    def _case(self, text: str) -> str:
        case = self._required_id(text)
        if is_label(case):
            raise ValueError(f"{quoted(case)} is not a case number")
        if (" " in case or not case.isascii()) and has_sign("example", case):
            raise ValueError(f"{quoted(case)} is a form's example: set its row aside, or delete it")
        if self._epoch and _ISO_DATE.fullmatch(case):
            raise ValueError(
                f"{quoted(case)} is a date: if the spreadsheet made it of a case number, "
                "format the column as text and enter the number again"
            )
        return case

    def _version(self, text: str) -> str:
        number = bare_version(self._required(text))
        if number is None:
            return parse_any_version(text)
        first = self._conventions.first_version
        if number < first:
            raise ValueError("is 0, but the mapping says that versions count from 1")
        if self._mapping.first_version is None:
            self._warn(
                f"versions are bare numbers, taken to count from {first} ({first} is INITIAL, "
                f"{first + 1} is FU1): set first_version in a mapping to confirm or change that"
            )
        return numbered_version(number - first)

    def _products(self, text: str) -> tuple[str, ...]:
        names = parse_products(text.replace("\uff1b", ";").replace("、", ";"))
        products = tuple(
            product
            for name in names
            for product in (parse_products(self._text(name)) if len(names) > 1 else (name,))
            if product.lower() not in NOTHING - {"unknown"}
        )
        if any(map(holds_two_codes, products)):
            raise ValueError(f"{quoted(text)} looks like several products: separate them with ;")
        if not products and self._block is Block.ACKS:
            self._warn("some rows have no product, so theirs is not compared")
        elif not products:
            self._required("")
        return tuple(dict.fromkeys(products))

    def _date(self, text: str) -> date:
        day = self._any_date(one_line(self._required(text)))
        # Such a row would lie outside every cycle, and so carry no finding.
        if day.year < _EARLIEST_YEAR:
            raise ValueError(f"{quoted(text)} is how a database writes a missing date")
        return day

    def _date_if_any(self, text: str) -> date | None:
        is_awaited = _is_blank(text) or meanings(text) & {"pending", "unanswered"}
        return None if is_awaited else self._date(text)

    def _criterion(self, text: str, kind: str, yes: Seriousness) -> Seriousness | None:
        if text != as_marked(cleaned(self._cell)) and statuses.flag(text):
            return yes  # a person's answer, whatever the kind of column
        # A date of death, where a person has said that the column tells.
        return yes if is_date(text) else statuses.least_seriousness(text, kind, yes)

    def _any_date(self, text: str) -> date:
        if serial := _SERIAL_DATE.fullmatch(text):
            if self._epoch is None:
                self._warn("dates are spreadsheet serial numbers, taken to count from 1900")
            return (self._epoch or EPOCH_1900) + timedelta(int(serial[1]))
        readings = slashed_date(text)
        if readings is None:
            return parse_date(text)
        if not any(readings):
            raise ValueError(f"{quoted(text)} is not a date")
        order = self._conventions.dates
        if order is None and readings[0] != readings[1]:
            raise _DoubtError(self._conventions.date_doubt.replace("{}", quoted(text), 1))
        if day := readings[order == "mdy"]:
            return day
        first = "month" if order == "mdy" else "day"
        raise ValueError(f"{quoted(text)} is not a date with the {first} first ({order})")

    def _status(self, text: str) -> bool | None:
        """None sets the row aside."""
        text = self._required(text)
        if text.upper() == SKIP and Field.STATUS in self._mapping.values:
            return None
        return None if statuses.is_delivery_receipt(text) else statuses.acceptance(text)

    def _logged(self, text: str) -> bool | None:
        """A report that intake rejected, or has yet to take, was not logged."""
        is_rejected = text == "2" or statuses.known_status(text) is False
        is_unlogged = (
            is_rejected or statuses.tells_of_rejection(text) or statuses.is_delivery_receipt(text)
        )
        is_waiting = _NOT_YET_LOGGED.fullmatch(text) or meanings(text) & {"failed", "unanswered"}
        if is_unlogged or is_waiting or text.upper() == SKIP:
            return None
        if statuses.may_be_unlogged(text):
            raise ValueError(
                f"{quoted(text)} may mean that the report was not logged: "
                "map it to REJECTED if so, or else to ACCEPTED"
            )
        return True

    def _country(self, text: str) -> str:
        if text != "NA" and text.lower() in NOTHING:
            return ""
        if (code := country_code(text)) is None:
            self._warn(f"{quoted(text)} is not a known country, so its rows have none")
        return code or ""

    def _note(self, text: str) -> str:
        if len(text) > MAX_NOTE_CHARACTERS:
            raise ValueError(f"is longer than the limit of {MAX_NOTE_CHARACTERS:,} characters")
        return " ".join(self._required(text).split())
