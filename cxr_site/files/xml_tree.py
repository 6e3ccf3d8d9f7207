"""Parses XML without loading a DTD or expanding an entity, keeping only what is asked for."""

import re
from collections.abc import Container
from html.entities import entitydefs
from xml.etree.ElementTree import Element, ParseError, TreeBuilder
from xml.parsers.expat import ErrorString

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import DefusedXMLParser

from cxr_site.files.decoding import decode, decode_as
from cxr_site.files.limits import MAX_CELLS, MAX_XML_DEPTH
from cxr_site.files.problems import BadInputError, Problem

LINE = "#line"  # the attribute in which each element keeps its line; no real name can clash

_DECLARED_ENCODING = re.compile(
    rb"""<(?:\?xml|meta)\s[^<>]*?(?:encoding|charset)\s*=\s*["']?([\w.:-]{1,40})""", re.I
)
_DECLARATION = re.compile(r"\s*<\?xml\s[^>]*>")
_FIRST_TAG = re.compile(r"<!--.*?(?:-->|\Z)|<(?:[\w.-]{1,40}:)?([A-Za-z][\w.-]*)", re.S)


def decode_markup(data: bytes, name: str) -> str:
    """XML or HTML as text, by its byte order mark or else by its declaration."""
    declared = _DECLARED_ENCODING.search(data[:2000])
    text = decode_as(data, name, declared[1].decode()) if declared else decode(data, name)
    if text.count("<") > MAX_CELLS:
        raise BadInputError([Problem(name, f"has more than the limit of {MAX_CELLS:,} tags")])
    return text


def declares_its_encoding(data: bytes) -> bool:
    return bool(_DECLARED_ENCODING.search(data[:2000]))


def root_name(text: str) -> str:
    return next((match[1] for match in _FIRST_TAG.finditer(text) if match[1]), "")


def parse_xml(text: str, name: str, keep: Container[str] | None = None) -> Element:
    """The root, with namespaces dropped. An element not in `keep` goes, with all that it holds."""
    if declaration := _DECLARATION.match(text):
        text = "\n" * declaration[0].count("\n") + text[declaration.end() :]
    builder = _Builder(name, keep)
    parser = builder.parser
    # The DTD that is never loaded declares these.
    parser.entity.update(entitydefs)
    try:
        parser.feed(text)
        root: Element = parser.close()
    except DefusedXmlException:
        cause = "declares an XML entity, which is not allowed: export it without <!ENTITY>"
        raise BadInputError([Problem(name, cause)]) from None
    except ParseError as error:
        cause = f"is damaged or cut off: not well-formed XML ({ErrorString(error.code)})"
        raise BadInputError([Problem(f"{name}, line {error.position[0]}", cause)]) from None
    return root


class _Builder:
    def __init__(self, name: str, keep: Container[str] | None) -> None:
        self._name = name
        self._keep = keep
        self._tree = TreeBuilder()
        self._depth = 0
        self._dropped_at = 0  # the depth of the element being dropped, if any
        self.parser = DefusedXMLParser(target=self)

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        self._depth += 1
        if self._depth > MAX_XML_DEPTH:
            cause = f"nests elements deeper than the limit of {MAX_XML_DEPTH}"
            raise BadInputError([Problem(self._name, cause)])
        if self._dropped_at:
            return
        tag = _local(tag)
        if self._depth > 1 and self._keep is not None and tag not in self._keep:
            self._dropped_at = self._depth
            return
        kept = {_local(key): value for key, value in attributes.items()}
        kept[LINE] = str(self.parser.parser.CurrentLineNumber)
        self._tree.start(tag, kept)

    def end(self, tag: str) -> None:
        if not self._dropped_at:
            self._tree.end(_local(tag))
        elif self._dropped_at == self._depth:
            self._dropped_at = 0
        self._depth -= 1

    def data(self, text: str) -> None:
        if not self._dropped_at:
            self._tree.data(text)

    def close(self) -> Element:
        return self._tree.close()


def _local(name: str) -> str:
    return name.rpartition("}")[2]
