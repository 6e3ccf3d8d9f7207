"""Block 6 of a pack: dated notes, each of which may wrap onto indented lines."""

import re
from collections.abc import Iterator, Sequence

from agreements.contract.pack_lines import EMPTY_CELL, NONE, Line, Problems, cells_of, says_none
from cxr_site.files.dates import parse_date
from cxr_site.files.limits import MAX_NOTE_CHARACTERS
from cxr_site.files.problems import quoted
from reconcile.engine.records import Note

_AUTHOR = re.compile(r'"(.{1,200}?)":(?: |$)|([^:"]{1,80}):(?: |$)')
# What stands before a colon is not an author if it could be about a row.
_MAY_BE_AN_ID = re.compile(r"\w-[0-9]|[0-9]{3}")


def parse_notes(title: Line, lines: Sequence[Line], problems: Problems) -> tuple[Note, ...]:
    if not lines:
        problems.add(title.number, f"the block is cut off: an empty one reads {NONE}")
    if len(lines) == 1 and says_none(lines[0].text):
        return ()
    notes = (_parse_note(number, text, problems) for number, text in _unwrapped(lines))
    return tuple(filter(None, notes))


def _unwrapped(lines: Sequence[Line]) -> Iterator[tuple[int, str]]:
    notes: list[tuple[int, list[str]]] = []
    # A block that is indented as a whole still has one note to each of its shallowest lines.
    margin = _indent(lines[0].text) if lines else 0
    for number, text in lines:
        if notes and _indent(text) > margin:
            notes[-1][1].append(text.strip())
        else:
            notes.append((number, [text.strip()]))
    return ((number, " ".join(parts)) for number, parts in notes)


def _indent(text: str) -> int:
    return len(text) - len(text.lstrip())


def _parse_note(number: int, line: str, problems: Problems) -> Note | None:
    # The date is the first cell or, where only one space follows it, the first word.
    cell, word = cells_of(line)[0], line.split(maxsplit=1)[0]
    written_date = cell if _is_a_date(cell) else word
    if not (_is_a_date(written_date) or word[0].isdigit()):
        cause = "does not start with a date; indent it if it continues a note"
        problems.add(number, f"{quoted(line)} {cause}")
        return None
    if not (date := problems.parse(parse_date, written_date, number, "the note's date")):
        return None
    author, text = split_author(" ".join(line[len(written_date) :].split()))
    if not text:
        problems.add(number, "the note has no text")
    if len(text) > MAX_NOTE_CHARACTERS:
        problems.add(number, f"the note is over the limit of {MAX_NOTE_CHARACTERS:,} characters")
    return Note(date, author, text, f"line {number}")


def _is_a_date(text: str) -> bool:
    try:
        return bool(parse_date(text))
    except ValueError:
        return False


def split_author(text: str) -> tuple[str, str]:
    match = _AUTHOR.match(text)
    if not match or (match[2] and _MAY_BE_AN_ID.search(match[2])):
        return "", text
    author = match[1] or match[2].strip()
    return "" if match[2] == EMPTY_CELL else author, text[match.end() :]


def write_note(note: Note) -> str:
    author, text = " ".join(note.author.split()), " ".join(note.text.split())
    opening = f"{author or EMPTY_CELL}: "
    if split_author(opening + text) != (author, text):
        opening = f'"{author}": '
    return f"{note.date}  {opening}{text}"
