"""Reads an E2B file of either release, by its root element."""

from xml.etree.ElementTree import Element

from cxr_site.files.problems import BadInputError, Problem, quoted
from cxr_site.files.xml_tree import parse_xml, root_name
from reconcile.formats.e2b import r2, r3
from reconcile.formats.e2b.elements import line_of
from reconcile.formats.e2b.message import ElementError, Message

_READERS = {
    "ichicsr": (r2.read_reports, False),
    "ichicsrack": (r2.read_acknowledgements, True),
    "MCCI_IN200100UV01": (r3.read_reports, False),
    "MCCI_IN200101UV01": (r3.read_acknowledgements, True),
}


def parse_message(text: str, name: str) -> Message:
    """Raises BadInputError if the file as a whole cannot be read."""
    root = _root(text, name)
    if root.tag not in _READERS:
        cause = f"is XML, but not E2B: its root is {quoted(root.tag)}, not {' or '.join(_READERS)}"
        raise BadInputError([Problem(name, cause)])
    read, is_acknowledgement = _READERS[root.tag]
    message = Message(name, is_acknowledgement)
    try:
        read(root, message)
    except ElementError as error:
        message.refuse(line_of(root), error)
    if not message.size:
        raise BadInputError([Problem(name, f"is an E2B message with no {message.kind} in it")])
    return message


def _root(text: str, name: str) -> Element:
    root = root_name(text)
    if not root.lower().startswith("ichicsr"):
        return parse_xml(text, name, r3.ELEMENTS)
    if text.lstrip().startswith("<?xml") and root.islower():
        return parse_xml(text, name, r2.ELEMENTS)
    return parse_xml(r2.sgml_as_xml(text), name, r2.ELEMENTS)
