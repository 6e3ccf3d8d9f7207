"""Tells whether a reader of the page can see a run of text in a Word document."""

import re
from xml.etree.ElementTree import Element

from cxr_site.files.documents.word_styles import fill_of, integer

# A backdrop is each colour that may lie behind the text.
Backdrop = tuple[str, ...]
PAPER: Backdrop = ("FFFFFF",)

_NAMED = {"white": "FFFFFF", "bg1": "FFFFFF", "lt1": "FFFFFF", "black": "000000"}
_COLOUR = re.compile(r"[0-9a-fA-F]{6}")
_LEAST_CONTRAST = 24  # of 255
_LEAST_SIZE = 5  # in half points


def is_unseen(look: dict[str, str], backdrop: Backdrop) -> bool:
    if 0 < integer(look.get("sz", "")) < _LEAST_SIZE:
        return True
    colour = look.get("color", "")
    if not _COLOUR.fullmatch(colour):  # Word then picks one that shows, except on a highlight
        return look.get("highlight") == "black"
    own = look.get("highlight") or look.get("shd")
    return all(_are_alike(colour, each) for each in ((own,) if own else backdrop))


def shaded(holder: Element | None, backdrop: Backdrop) -> Backdrop:
    """Given the properties of a paragraph, cell or table."""
    fill = fill_of(None if holder is None else holder.find("shd"))
    return (fill,) if fill else backdrop


def in_shape(drawing: Element) -> Backdrop:
    """Any shape of a drawing may lie behind its text boxes."""
    fills = [each.get("val", "") for each in drawing.iterfind(".//spPr/solidFill/*")]
    fills += [
        each.get("fillcolor", "").lstrip("#") for each in drawing.iterfind(".//*[@fillcolor]")
    ]
    if not fills and drawing.find(".//spPr/noFill") is None:
        fills = [each.get("val", "") for each in drawing.iterfind(".//fillRef/*")]
    return tuple(fills) or PAPER


def _are_alike(colour: str, other: str) -> bool:
    other = _NAMED.get(other, other)
    if not _COLOUR.fullmatch(other):
        return False
    channels = zip(bytes.fromhex(colour), bytes.fromhex(other), strict=True)
    return all(abs(one - two) < _LEAST_CONTRAST for one, two in channels)
