"""The XML parts of a Word document, and the way through their elements."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from xml.etree.ElementTree import Element

from cxr_site.files.archives import Archive
from cxr_site.files.decoding import check_size
from cxr_site.files.documents.word_styles import integer
from cxr_site.files.limits import MAX_DOCUMENT_TAGS
from cxr_site.files.problems import BadInputError, Problem
from cxr_site.files.xml_tree import decode_markup, parse_xml

CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "\u2011"}
DELETED = ("del", "moveFrom")
_EMU_PER_POINT = 12_700
_VML_SIZE = re.compile(r"\b(?:width|height):([0-9]{1,5}(?:\.[0-9]+)?)(pt|in)")


class _AllButLayout:
    """Most of a document's elements only say how it looks, and are not worth their memory."""

    _LAYOUT = frozenset(
        {"lang", "szCs", "spacing", "tabs", "ind", "b", "bCs", "i", "widowControl"}
        | {"keepNext", "noProof", "pBdr", "tcBorders", "tcW", "latentStyles"}
        | {"rPrChange", "pPrChange", "trPrChange", "tcPrChange", "sectPr"}
    )

    def __contains__(self, tag: object) -> bool:
        return tag not in self._LAYOUT


def related(archive: Archive, source: str, kind: str) -> list[str]:
    """The paths of the parts of one kind that a part links to. The package itself has no path."""
    folder, file = posixpath.split(source)
    return [
        posixpath.normpath(posixpath.join(folder, link.get("Target", ""))).lstrip("/")
        for link in part(archive, posixpath.join(folder, "_rels", f"{file}.rels"))
        if link.get("Type", "").endswith(f"/{kind}")
    ]


def part(archive: Archive, path: str) -> Element:
    if not (member := archive.members.get(path.lower())):
        return Element("")
    name = archive.name
    check_size(member.file_size, f"{name}, {path}")
    data = archive.read(member)
    if data.count(b"<") > MAX_DOCUMENT_TAGS:
        raise BadInputError(
            [Problem(name, f"has more than the limit of {MAX_DOCUMENT_TAGS:,} tags")]
        )
    return parse_xml(decode_markup(data, name), f"{name}, {path}", _AllButLayout())


def children(parent: Element, tags: Iterable[str]) -> Iterator[Element]:
    """Those with these tags, through any content control or tracked insertion around them."""
    for element in parent:
        if element.tag in tags:
            yield element
        elif element.tag == "AlternateContent":
            yield from children(chosen(element), tags)
        elif element.tag not in DELETED:
            yield from children(element, tags)


def chosen(alternatives: Element) -> Element:
    """A shape is stored twice, for new and old versions of Word."""
    return next(iter(alternatives), alternatives)


def size_of(drawing: Element) -> tuple[float, float]:
    """In points. A picture that states no size may be large."""
    if (extent := drawing.find(".//extent")) is not None:
        width, height = (integer(extent.get(side, "")) / _EMU_PER_POINT for side in ("cx", "cy"))
        return width, height
    styles = " ".join(element.get("style", "") for element in drawing.iter())
    sides = [float(n) * (72 if unit == "in" else 1) for n, unit in _VML_SIZE.findall(styles)]
    return (sides[0], sides[1]) if len(sides) > 1 else (500, 500)
