"""The values of E2B elements. Each function raises ElementError, naming the element."""

import re
from collections.abc import Iterable
from datetime import date
from xml.etree.ElementTree import Element

from cxr_site.files.dates import parse_date
from cxr_site.files.problems import quoted
from cxr_site.files.xml_tree import LINE
from reconcile.engine.records import NULLIFICATION
from reconcile.formats.e2b.message import ElementError
from reconcile.formats.listings.cleaning import cleaned, parse_id
from reconcile.formats.values import parse_products

SUSPECT_ROLES = ("1", "3")  # suspect and interacting

_STAMP = re.compile(r"(\d{8})(?:\d{2}){0,3}(?:\.\d+)?(?:Z|[+-]\d{2}:?(?:\d{2})?)?", re.A)
_PARTIAL = re.compile(r"\d{4}(?:\d{2})?(?:[+-]\d{2,4})?", re.A)


def line_of(element: Element) -> int:
    return int(element.attrib[LINE])


def text_at(parent: Element, path: str) -> str:
    return cleaned(parent.findtext(path) or "")


def attribute_at(parent: Element, path: str, attribute: str) -> str:
    element = parent.find(path)
    return "" if element is None else cleaned(element.get(attribute, ""))


def required(text: str, element: str) -> str:
    if not text:
        raise ElementError(element, "is absent or empty")
    return text


def identifier(text: str, element: str) -> str:
    try:
        return parse_id(text)
    except ValueError as error:
        raise ElementError(element, str(error)) from None


def day_of(text: str, element: str) -> date:
    """The day as written, whatever the offset."""
    if _PARTIAL.fullmatch(required(text, element)):
        raise ElementError(element, f"{quoted(text)} has no day, and a full date is needed")
    stamp = _STAMP.fullmatch(text)
    try:
        return parse_date(stamp[1] if stamp else text)
    except ValueError:
        raise ElementError(element, f"{quoted(text)} is not a date such as 20260603") from None


def check_stamp(text: str, element: str) -> None:
    """Versions are ordered by their time stamps, so those must have the standard form."""
    day_of(text, element)
    if not _STAMP.fullmatch(text):
        raise ElementError(element, f"{quoted(text)} is not a time such as 20260603141500")


def products_named(names: Iterable[str], element: str, own_version: str = "") -> tuple[str, ...]:
    # A line break in a name is only the file's layout.
    products = parse_products(";".join(" ".join(name.split()) for name in names))
    if not products and own_version != NULLIFICATION:
        raise ElementError(element, "the report names no suspect product")
    return products


def country_of(code: str) -> str:
    if not (len(code) == 2 and code.isascii() and code.isalpha()):
        return ""
    return {"EL": "GR", "UK": "GB"}.get(code.upper(), code.upper())  # as the EU writes them
