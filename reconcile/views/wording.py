"""How the desk writes dates, periods, counts and the names of listings."""

from collections.abc import Iterable

from agreements.contract.procedures import BLOCK_NAMES, Block
from cxr_site.desk.wording import listed


def block_name(block: str) -> str:
    return BLOCK_NAMES[Block(block)]


def block_names(blocks: Iterable[str]) -> str:
    """In the middle of a sentence."""
    return listed([block_name(block).lower() for block in blocks])


def version_name(version: str) -> str:
    return version if version.startswith("FU") else version.capitalize()
