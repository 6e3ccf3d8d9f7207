"""Splits EU product information into its SmPCs, cartons, leaflets and other annexes."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from labels.engine.documents import Role
from labels.formats.blocks import Block
from labels.formats.headings import is_capitals

# "ANNEX II" in any of the EU's languages, some of which put the numeral first.
_ANNEX = re.compile(r"[^\W\d]{4,12} (I{1,3}|IV)|(I{1,3}|IV)\.? [^\W\d]{4,12}")
_ANNEX_WORD = re.compile(
    r"ANN?E[XK]|ANHANG|ALLEGATO|BIJLAGE|BILAG|LIITE|LISA|P[RŘ][IÍ]LO[GH]|PRIEDAS|PIELIKUMS"
    r"|MELLÉKLET|ZAŁĄCZNIK|ПРИЛОЖЕНИЕ|ΠΑΡΑΡΤΗΜΑ|ANNESS|VEDLEGG|VIÐAUKI"
)
CARTON_TITLE = re.compile(
    r"(?:MINIMUM )?PARTICULARS TO APPEAR|(?:MINDEST)?ANGABEN AUF (?:DE[MNR]|BLISTER|KLEINEN)"
    r"|MENTIONS (?:MINIMALES )?DEVANT FIGURER"
)
LEAFLET_TITLE = re.compile(
    r"(?:(?:Package|Patient) (?:information )?leaflet|Gebrauchsinformation|Notice) ?[:-] ?"
    r"Informations? (?:for|für|de|du|pour|destinée)",
    re.I,
)
_FIRST = re.compile(r"1\.? ?[^\W\d].{5,100}")
_SMPC_NUMBER = re.compile(r"4\.[1-9]\.? ?[^\W\d]")
_MONITORED = re.compile(
    r"additional monitoring|zusätzlichen Überwachung|surveillance supplémentaire"
)
_LONGEST_TITLE = 200

Start = tuple[int, Role]


def split(blocks: Sequence[Block]) -> list[tuple[Role, Sequence[Block]]]:
    """Every block goes to one part. With no part that it can find, the list is empty."""
    lines = [block.words if len(block.text) < 2 * _LONGEST_TITLE else "" for block in blocks]
    starts = dict(sorted([*_annexes(lines), *_smpcs_and_cartons(lines), *_leaflets(lines)]))
    if set(starts.values()) <= {Role.ANNEX}:
        return []
    starts.setdefault(0, Role.ANNEX)
    edges = [*sorted(starts), len(blocks)]
    parts: list[tuple[Role, Sequence[Block]]] = []
    for start, end in pairwise(edges):
        role, within = starts[start], blocks[start:end]
        if parts and parts[-1][0] == Role.ANNEX and _is_a_title_page(parts[-1][1]):
            within = [*parts.pop()[1], *within]
        parts.append((role, within))
    return parts


def _is_a_title_page(blocks: Sequence[Block]) -> bool:
    return len(blocks) < 7 and all(len(block.text) < _LONGEST_TITLE for block in blocks)


def _numeral(line: str) -> str:
    match = _ANNEX.fullmatch(line.upper()) if len(line) < 20 else None
    return (match[1] or match[2]) if match and _ANNEX_WORD.search(match[0]) else ""


def _annexes(lines: list[str]) -> Iterator[Start]:
    is_labelling = False
    for index, line in enumerate(lines):
        if numeral := _numeral(line):
            is_labelling = numeral == "III"
            yield index, Role.ANNEX
        elif is_labelling and _is_the_leaflets_page(line):
            is_labelling = False
            yield index, Role.ANNEX


def _is_the_leaflets_page(line: str) -> bool:
    return line.startswith(("B. ", "Б. ", "Β. ")) and len(line) < 40 and is_capitals(line)


def _smpcs_and_cartons(lines: list[str]) -> Iterator[Start]:
    """Each starts its numbers again from 1, and only an SmPC has a 4.1 and a 4.2."""
    titles = [i for i, line in enumerate(lines) if CARTON_TITLE.match(line.upper())]
    yield from ((index, Role.CARTON) for index in titles)
    firsts = [i for i, line in enumerate(lines) if _FIRST.fullmatch(line) and _opens_a_part(line)]
    labelling = next((i for i, line in enumerate(lines) if _numeral(line) == "III"), len(lines))
    leaflets = (i for i in range(labelling, len(lines)) if _is_the_leaflets_page(lines[i]))
    cartons = range(labelling, next(leaflets, len(lines)))
    for start, end in pairwise([*firsts, len(lines)]):
        if len({line[:3] for line in lines[start:end] if _SMPC_NUMBER.match(line)}) > 2:
            is_monitored = (
                i for i in range(max(0, start - 4), start) if _MONITORED.search(lines[i])
            )
            yield next(is_monitored, start), Role.SMPC
        elif start in cartons and not titles:
            above = range(start - 1, max(cartons.start + 2, start - 3), -1)
            yield (
                min((i for i in above if _is_a_cartons_title(lines[i])), default=start),
                Role.CARTON,
            )


def _opens_a_part(line: str) -> bool:
    return is_capitals(line) or bool(
        re.match(r"1\.? ?(?:Name of|Bezeichnung d|Dénomination d)", line)
    )


def _is_a_cartons_title(line: str) -> bool:
    return is_capitals(line) and not line[0].isdigit()


def _leaflets(lines: list[str]) -> Iterator[Start]:
    """In a language that has no pattern here, each starts as the first one after its page does."""
    titles = [index for index, line in enumerate(lines) if LEAFLET_TITLE.match(line)]
    page = next((i for i, _ in _annexes(lines) if _is_the_leaflets_page(lines[i])), None)
    if page is not None and page + 1 < len(lines) and not any(0 < i - page < 4 for i in titles):
        opening = lines[page + 1].partition(":")[0].lower()
        after = range(page + 1, len(lines))
        titles += [i for i in after if opening and lines[i].partition(":")[0].lower() == opening]
    return ((index, Role.LEAFLET) for index in titles)
