"""Plain text or Markdown, with one paragraph a line or wrapped at some width."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from cxr_site.files.decoding import decode
from labels.formats.blocks import BULLET, NUMBERED, Block, Content
from labels.formats.limits import MAX_LINES, check_length, refusal
from labels.formats.lines import Joiner, Line
from labels.formats.tables import typed_row

_LINE = re.compile(r"([^\r\n\f\v\x85\u2028\u2029]*)(\r*\n|[\r\f\v\x85\u2028\u2029]|\Z)")
# Text saved from a PDF has one before each form feed.
_PAGE_NUMBER = re.compile(r"(?<=\n) {0,200}\d{1,4}(?=\s{0,20}\f)")
_RULE = re.compile(r"(?=.*[-=_~*]{3})[-=_~*+|: \t]+")
_MARKDOWN_HEADING = re.compile(r"(#{1,6})\s+(.+)")
_BOLD_LINE = re.compile(r"\*\*([^*]+)\*\*")
_TAB_AFTER_A_MARKER = re.compile(r"(?:[\d.]{1,8}|[^\t]{1,30}:|\(?\w{1,3}[.)]|\W|o) *\t+[^\t]*")
_NARROWEST, _WIDEST = 30, 200


def read_text(data: bytes, name: str) -> Content:
    text = decode(data, name)
    check_length(len(text), name)
    if max(text.count("\n"), text.count("\r")) > MAX_LINES:
        raise refusal(name, f"has more than the limit of {MAX_LINES:,} lines")
    lines = _LINE.findall(_PAGE_NUMBER.sub("", text) if "\f" in text else text)
    texts = [line.rstrip() for line, _ in lines]
    width = _wrapping_width(texts)
    joiner = Joiner(texts)
    blocks: list[Block] = []
    for run in _runs(lines, width):
        for block in joiner.paragraphs(run):
            blocks.append(_as_row(block) or _as_heading(block) or typed_row(block))
    return Content(blocks)


def _wrapping_width(lines: list[str]) -> int | None:
    """The width at which lines break in mid-sentence, if they do."""
    prose = [line for line in lines if " " in line.strip() and not re.search(r"\||\S *\t", line)]
    lengths = sorted(map(len, prose))
    if not lengths:
        return None
    # A few lines may be longer: ones that were edited after the wrapping.
    for width in sorted({*lengths[-1 - len(lengths) // 30 :]}):
        full = [
            following.lstrip()
            for line, following in pairwise(lines)
            if len(line) <= width and line[-1:] not in ".:" and _is_full(line, following, width)
        ]
        run_on = sum(following[0].islower() for following in full)
        if _NARROWEST <= width <= _WIDEST and run_on >= max(1, len(lengths) / 25):
            return max(w for w in lengths if w == width or (w > width and lengths.count(w) > 1))
    return None


def _is_full(line: str, following: str, width: int) -> bool:
    words = following.split(None, 1)
    return bool(words) and len(line) + 1 + len(following.lstrip().split(" ", 1)[0]) >= width


def _runs(lines: list[tuple[str, str]], width: int | None) -> Iterator[list[Line]]:
    """The lines between one blank line and the next."""
    run: list[Line] = []
    item_indent: int | None = None
    for number, (line, end) in enumerate(lines, 1):
        text = line.strip()
        if not text or _RULE.fullmatch(text):
            if run:
                yield run
            run, item_indent = [], None
            continue
        following = lines[number][0] if number < len(lines) else ""
        indent = _indent(line)
        is_item = bool(BULLET.match(text) or NUMBERED.match(text))
        hangs = item_indent is not None and indent > item_indent and not is_item
        item_indent = indent if is_item else item_indent if hangs else None
        is_row = bool(_cells(text))
        run.append(
            Line(
                text,
                f"line {number}",
                is_full=width is not None
                and len(line.rstrip()) <= width
                and _is_full(line.rstrip(), following, width),
                is_apart=is_row or text.startswith("#"),
                hangs=hangs,
                end=line[len(line.rstrip()) :] + end + following[: _indent(following)],
            )
        )
    if run:
        yield run


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _cells(text: str) -> list[str]:
    """Of a row pasted from Word or a spreadsheet."""
    return text.split("\t") if "\t" in text and not _TAB_AFTER_A_MARKER.fullmatch(text) else []


def _as_row(block: Block) -> Block | None:
    cells = _cells(block.joined) if "\n" not in block.joined else []
    return replace(block, cells=tuple(cells)) if len(cells) > 1 else None


def _as_heading(block: Block) -> Block | None:
    if match := _MARKDOWN_HEADING.fullmatch(block.text):
        return Block(match[2].strip("#* "), block.place, level=len(match[1]))
    if match := _BOLD_LINE.fullmatch(block.text):
        return Block(match[1], block.place)
    return None
