"""What all parts of a pack's text share: numbered lines, cells, and the problems found so far."""

import re
from collections.abc import Callable, Sequence
from itertools import repeat
from operator import itemgetter
from typing import NamedTuple, TypeVar

from agreements.contract.procedures import BASE, EXTENDED
from cxr_site.files.decoding import decode, plain
from cxr_site.files.limits import MAX_ID_CHARACTERS, MAX_PROBLEMS, MAX_ROWS
from cxr_site.files.problems import BadInputError, Problem, quoted

T = TypeVar("T")

NONE = "(none)"
EMPTY_CELL = "-"
NEEDS_EXTENDED = f"needs procedure {EXTENDED}, and this is {BASE}"
_LINES_THAT_ARE_NOT_ROWS = 1_000
_SEPARATOR = re.compile(r"[ \t]{2,}|\t")
_TWO_CODES = re.compile(r"\b[a-z]+-[0-9]+(?:, ?|,? and | & | )[a-z]+-[0-9]+\b", re.I)


class Line(NamedTuple):
    number: int
    text: str  # never blank; it keeps its indent


def lines_of(data: bytes, name: str) -> list[Line]:
    # Not splitlines(): it also breaks at characters that editors do not count as line ends.
    text = decode(data, name).replace("\r\n", "\n").replace("\r", "\n")
    most = MAX_ROWS + _LINES_THAT_ARE_NOT_ROWS
    breaks = text.count("\n")
    if breaks > 3 * most or breaks - text.count("\n\n") > 2 * most:
        raise too_many_rows(name)
    texts = plain(text).replace("\f", "").split("\n")
    if len(texts) - texts.count("") > most:
        raise too_many_rows(name)
    numbered = enumerate(map(str.rstrip, texts), start=1)
    return list(map(tuple.__new__, repeat(Line), filter(itemgetter(1), numbered)))


def too_many_rows(name: str) -> BadInputError:
    return BadInputError([Problem(name, f"has more than the limit of {MAX_ROWS:,} rows")])


def cells_of(text: str) -> list[str]:
    return _SEPARATOR.split(text.strip())


def with_single_tabs(text: str) -> str:
    """Each separator as one tab: what `cells_of` splits on, for many lines at once."""
    text = text.replace("\t", "  ").replace("  ", "\t").replace("\t ", "\t")
    while "\t\t" in text:
        text = text.replace("\t\t", "\t")
    return text


def says_none(text: str) -> bool:
    return len(text) < 100 and text.strip().lower() == NONE


def parse_name(text: str) -> str:
    """An id or a name: anything of a sane length that can be printed."""
    if not text.strip(" -"):
        raise ValueError("is empty")
    if len(text) > MAX_ID_CHARACTERS:
        raise ValueError(f"is longer than the limit of {MAX_ID_CHARACTERS} characters")
    if not text.isprintable() or "\ufffd" in text:
        raise ValueError("holds a control character, or one that was damaged in saving")
    return text


def holds_two_codes(name: str) -> bool:
    """Whether a name is really a list. Taken for one name, it would be on no schedule."""
    return bool(_TWO_CODES.search(name))


def parse_country(text: str) -> str:
    from cxr_site.files.countries import country_code  # slow, and seldom needed

    if (code := country_code(parse_name(text))) is None:
        raise ValueError(f"{quoted(text)} is not a country: give its two-letter code, such as US")
    return code


def are_plain_names(cells: Sequence[str]) -> bool:
    """A quick test that `parse_name` would give each cell back as it is."""
    joined = "".join(cells)
    is_short = max(map(len, cells)) <= MAX_ID_CHARACTERS
    # No cell can start with a space or a dash if the least of them sorts after both.
    return is_short and min(cells) >= "0" and joined.isascii() and joined.isprintable()


class Problems:
    """Collects a file's errors, so that they are all reported at once."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._found: list[tuple[int, Problem]] = []

    def add(self, line: int, message: str, place: str = "") -> None:
        where = ", ".join(filter(None, [self._name, f"line {line}", place]))
        self._found.append((line, Problem(where, message)))
        if len(self._found) >= MAX_PROBLEMS:
            stop = Problem(self._name, f"reading stopped after {MAX_PROBLEMS:,} errors")
            raise BadInputError([*self._in_order(), stop])

    def parse(self, parser: Callable[[str], T], text: str, line: int, place: str) -> T | None:
        try:
            return parser(text)
        except ValueError as error:
            self.add(line, str(error), place)
            return None

    def raise_any(self) -> None:
        if self._found:
            raise BadInputError(self._in_order())

    def _in_order(self) -> list[Problem]:
        return [problem for _, problem in sorted(self._found, key=lambda found: found[0])]
