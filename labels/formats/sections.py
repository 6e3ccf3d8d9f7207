"""Turns a document's blocks into sections and passages."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count

from labels.engine.documents import Kind, Passage, Section, Unread
from labels.formats.blocks import BULLET, NUMBERED, Block, plain
from labels.formats.headings import Heading
from labels.formats.sentences import sentence_spans

_LONGEST_LINE = 120
_UNKNOWN = re.compile("[\ufffd\ue000-\uf8ff]")
# Automatic numbering that says something, such as "Day 3" or "10 mg".
_WORDED_MARKER = re.compile(r"(?![ivxl]+\b)\b[^\W\d]{2,}", re.I)
_CLOSED = re.compile(r"""[.!?:;,][)\]"”“»*]*(?: \([\d., ]+\))?$""")


class Divider:
    """Counts passages and paragraphs through one file, whatever the number of its parts."""

    def __init__(self) -> None:
        self._indexes = count()
        self._paragraphs = count()

    def divide(
        self, blocks: Sequence[Block], headings: dict[int, Heading]
    ) -> tuple[tuple[Section, ...], tuple[Unread, ...]]:
        sections: list[Section] = []
        unread: list[Unread] = []
        above: list[Heading] = []
        starts = sorted({0, *headings})
        for start, end in zip(starts, [*starts[1:], len(blocks)], strict=True):
            within = blocks[start:end]
            faults = dict.fromkeys((block.place, _unread(block)) for block in within)
            unread += [Unread(place, why, len(sections)) for place, why in faults if why]
            if heading := headings.get(start):
                above = [each for each in above if _is_above(each, heading)]
                sections.append(self._section(heading, within, above))
                above.append(heading)
            else:
                place = within[0].place if within else ""
                sections.append(Section("", "", tuple(self._passages(within)), place))
        return tuple(sections), tuple(unread)

    def _section(self, heading: Heading, blocks: Sequence[Block], above: list[Heading]) -> Section:
        return Section(
            heading.number,
            heading.title,
            tuple(self._passages(blocks[1:])),
            place=blocks[0].place,
            quote=blocks[0].text.strip(),
            parents=tuple(each.title for each in above),
            code=blocks[0].code,
        )

    def _passages(self, blocks: Sequence[Block]) -> Iterator[Passage]:
        subheading = lead_in = spanning = ""
        columns: tuple[str, ...] = ()
        filled: tuple[str, ...] = ()
        since_row = 0
        for block in blocks:
            if not any(map(str.isalnum, block.text)):
                continue
            shared = Passage("", "", Kind.SENTENCE, 0, next(self._paragraphs), block.place)
            if block.cells:
                cells = tuple(map(plain, block.cells))
                # One line between two rows is a row that spans the table.
                is_another = since_row > 1 or (since_row and len(cells) != len(columns))
                if block.starts_table or is_another or not columns:
                    columns, filled, spanning = (), cells, ""
                elif cells == columns:  # repeated on a new page
                    since_row = 0
                    continue
                blank = next((at for at, cell in enumerate(cells) if cell), 0)
                carried = " | ".join(filter(None, filled[:blank]))
                filled = filled[:blank] + cells[blank:]
                yield replace(
                    shared,
                    text=" | ".join(filter(None, cells)),
                    quote=block.text.strip(),
                    kind=Kind.TABLE_ROW,
                    index=next(self._indexes),
                    subheading=subheading,
                    lead_in=carried or spanning,
                    cells=cells,
                    columns=columns,
                )
                columns, since_row = columns or cells, 0
                continue
            since_row += 1
            for text, quote, kind in _pieces(block):
                yield replace(
                    shared,
                    text=text,
                    quote=quote,
                    kind=kind,
                    index=next(self._indexes),
                    subheading="" if kind == Kind.LINE else subheading,
                    lead_in=lead_in if kind == Kind.LIST_ITEM else "",
                    is_footnote=block.is_footnote,
                )
                if kind == Kind.LINE:
                    subheading = text
                if kind != Kind.LIST_ITEM:
                    lead_in = spanning = text
            if block.words.endswith((".", "!")) and len(block.text) > _LONGEST_LINE:
                since_row += 1


def _unread(block: Block) -> str:
    if not block.unread and (unknown := _UNKNOWN.search(block.joined or block.text)):
        around = block.text[max(0, unknown.start() - 25) : unknown.end() + 25]
        return f"a character could not be read in “{plain(around)}”"
    return block.unread


def _is_above(outer: Heading, inner: Heading) -> bool:
    if outer.number and "." in inner.number:
        return inner.number.startswith(f"{outer.number}.")
    return outer.level < inner.level


def _pieces(block: Block) -> Iterator[tuple[str, str, Kind]]:
    read = block.joined or block.text
    marker = BULLET.match(read) or NUMBERED.match(read)
    offset = marker.end() if marker else 0
    spans = list(sentence_spans(read[offset:]))
    for start, end in spans:
        if not (text := plain(read[offset + start : offset + end])):
            continue
        if start == spans[0][0] and _WORDED_MARKER.search(block.marker):
            text = plain(f"{block.marker} {text}")
        if marker or block.marker:
            kind = Kind.LIST_ITEM
        elif len(spans) == 1 and len(text) <= _LONGEST_LINE and not _CLOSED.search(text):
            kind = Kind.LINE
        else:
            kind = Kind.SENTENCE
        yield text, block.text[offset + start : offset + end].strip(), kind
