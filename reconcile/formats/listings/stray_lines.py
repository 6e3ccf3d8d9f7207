"""Decides whether a line that could not be read was meant as a row."""

import re
from datetime import date
from functools import cached_property
from itertools import compress

from agreements.contract.procedures import Block
from reconcile.formats.listings.cells import Refusal
from reconcile.formats.listings.fields import USUAL_FIELDS, Field
from reconcile.formats.listings.grid import Grid
from reconcile.formats.listings.layout import (
    is_date,
    looks_like_id,
    looks_like_record,
    stated_total,
)

_DIGITS = re.compile(r"\d+")
_HINT = re.compile(r"[(\[（]\D*[)\]）]")  # under a form's heading: "(dd.mm.yyyy)"
_LETTERS = re.compile(r"[^\W\d]+")


class StrayLines:
    def __init__(self, grid: Grid) -> None:
        self._block = grid.block
        self._text = grid.written
        self._values = grid.values
        self._is_row = grid.is_row

    def is_a_row(self, place: int, filled: list[str], is_a_footer: bool) -> bool:
        """`is_a_footer`: the line opens with words such as "Total" or "No cases"."""
        if self._block is Block.NOTES:
            return self._is_a_note(place, filled, is_a_footer)
        if all(map(_HINT.fullmatch, filled)):
            return False
        signs = self._signs(place)
        if signs > 1 or self._names_a_case(place, is_a_footer):
            return True
        if is_a_footer:
            return False
        written = [name for name in USUAL_FIELDS[self._block] if self._text(name, place)]
        if written == [Field.PRODUCT]:
            # It may be a further product of the row above.
            is_a_sentence = ":" in filled[0] or len(filled[0].split()) > 4
            return not is_a_sentence
        # A count beside "Serious" is a subtotal. Any other value makes it a row left half done.
        is_begun = signs > 0 and sum(not self._text(name, place).isdigit() for name in written) > 1
        is_full = len(written) >= max(3, len(USUAL_FIELDS[self._block]) - 1)
        is_dated = self._has_a_date(place) or (Field.DATE in written and len(written) > 1)
        if is_full or ((is_begun or is_dated) and not filled[0].endswith(":")):
            return True
        return self._is_shifted(filled) or looks_like_record(filled)

    def _is_a_note(self, place: int, filled: list[str], is_a_footer: bool) -> bool:
        text = self._text(Field.TEXT, place)
        if text and is_a_footer and not self._text(Field.DATE, place):
            # "Checked TX-7" and "No acknowledgement came" open as footers do, but are notes.
            says_more = len(text.split()) > 2 or bool(_DIGITS.search(text))
            return says_more and stated_total(filled) is None
        return self._has_a_date(place) or (bool(text) and not is_a_footer)

    def _names_a_case(self, place: int, is_a_footer: bool) -> bool:
        if not is_a_footer and any(
            _shape(text) in self._shapes[name] and text.casefold() not in self._products
            for name in (Field.ID, Field.WORLDWIDE_ID)
            if (text := self._text(name, place)) and _DIGITS.search(text)
        ):
            return True
        case = self._text(Field.CASE, place)
        if not case or case.casefold() in self._products:
            return False
        if is_a_footer:
            return not case.isdigit() and _shape(case) in self._shapes[Field.CASE] - {"a"}
        return looks_like_id(case) or _shape(case) in self._shapes[Field.CASE]

    def _is_shifted(self, filled: list[str]) -> bool:
        """Whether a case number stands in some other column."""
        shapes = self._shapes[Field.CASE]
        return any(
            looks_like_id(text) and _shape(text) in shapes and text.casefold() not in self._products
            for text in filled
        )

    def _signs(self, place: int) -> int:
        """How many of a date, a version, a seriousness and a status stand in their places."""
        return self._has_a_date(place) + sum(
            not isinstance(self._values[name][place], Refusal)
            for name in (Field.VERSION, Field.SERIOUSNESS, Field.STATUS)
            # A bare number may be a count.
            if (text := self._text(name, place)) and not text.isdigit()
        )

    def _has_a_date(self, place: int) -> bool:
        return any(
            isinstance(self._values[name][place], date) or is_date(self._text(name, place))
            for name in (Field.DAY0, Field.DATE)
            if name in self._values
        )

    @cached_property
    def _shapes(self) -> dict[Field, set[str]]:
        return {
            # A sample is enough: a listing has few shapes of id.
            name: set(map(_shape, list(compress(self._values.get(name, ()), self._is_row))[-2000:]))
            for name in (Field.ID, Field.CASE, Field.WORLDWIDE_ID)
        }

    @cached_property
    def _products(self) -> set[str]:
        lists = set(compress(self._values.get(Field.PRODUCT, ()), self._is_row))
        return {product.casefold() for products in lists for product in products}


def _shape(text: str) -> str:
    """MAH-26-000123 has the shape a-9-9."""
    return _DIGITS.sub("9", _LETTERS.sub("a", text[:200]))
