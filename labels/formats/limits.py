"""Limits on a label, well above the longest real one. Those on any file are in cxr_site.files."""

from cxr_site.files.limits import MAX_DOCUMENT_TAGS
from cxr_site.files.problems import BadInputError, Problem

MAX_CHARACTERS = 3_000_000
MAX_LINES = 200_000
MAX_TAGS = MAX_DOCUMENT_TAGS
MAX_PAGES = 1_000
MAX_PIXELS = 60_000_000
MAX_SCANNED_PAGES = 10


def refusal(where: str, cause: str) -> BadInputError:
    return BadInputError([Problem(where, cause)])


def check_length(characters: int, name: str) -> None:
    if characters > MAX_CHARACTERS:
        raise refusal(name, f"has more than the limit of {MAX_CHARACTERS:,} characters")


def check_tags(tags: int, name: str) -> None:
    if tags > MAX_TAGS:
        raise refusal(name, f"has more than the limit of {MAX_TAGS:,} tags")


def check_scanned_pages(pages: int, name: str) -> None:
    if pages > MAX_SCANNED_PAGES:
        cause = f"has {pages} pages that are pictures, and the limit is {MAX_SCANNED_PAGES}"
        raise refusal(name, f"{cause}: give the Word file, or a PDF with text")
