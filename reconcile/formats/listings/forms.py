"""A form for each case, with labels beside values, is rewritten as a header and a row."""

from collections import Counter
from itertools import pairwise, zip_longest

from cxr_site.files.sheets.sheet import Sheet
from reconcile.formats.listings.fields import Field
from reconcile.formats.listings.headings import field_named, kind_of
from reconcile.formats.listings.layout import filled, is_date, looks_like_id
from reconcile.formats.vocabulary import meanings, word_key

Pairs = list[tuple[str, str]]

_OPENING_ROWS = 200
_MOST_ROWS = 20_000
_LONGEST_LABEL = 80
_FEWEST_FIELDS = 4
# A document's own reference, version and date are no case: only a case has one of these.
_OF_A_CASE = {Field.SERIOUSNESS, Field.DAY0}
_USUAL = {Field.CASE, Field.VERSION, Field.PRODUCT, Field.DATE, *_OF_A_CASE}


def rewrite_forms(sheet: Sheet) -> None:
    """Each form's first line becomes its header and the next its row, so that places hold."""
    if len(sheet.rows) > _MOST_ROWS:
        return
    opening = (pair for cells in sheet.rows[:_OPENING_ROWS] for pair in _pairs(cells, sheet))
    case = next((a for a, b in opening if field_named(a) is Field.CASE and looks_like_id(b)), "")
    if not case:
        return
    lines = {at: pairs for at, cells in enumerate(sheet.rows) if (pairs := _pairs(cells, sheet))}
    if any(map(_is_a_header, lines.values())):
        return
    if any(map(_has_several_cases, lines.values())):
        _turn(sheet, [pairs[0][0] for pairs in lines.values()])
        return
    for start, end in pairwise([*_starts(lines, case), len(sheet.rows)]):
        own = [at for at in range(start, end) if at in lines]
        pairs = [pair for at in own for pair in lines[at]]
        if len(own) > 1 and _describe_a_case([label for label, _ in pairs]):
            _rewrite(sheet, own, pairs)


def _pairs(cells: list[str], sheet: Sheet) -> Pairs:
    texts = filled(cells)
    if sheet.separator and texts and all(_split(texts[0])):
        texts = [sheet.separator.join(cells).strip(f"{sheet.separator} ")]
    pairs: Pairs = []
    awaits_a_value = False
    for text in texts:
        label, value = _split(text)
        is_a_label = text.endswith((":", "\uff1a")) or (field_named(label) and not meanings(text))
        if awaits_a_value and not is_a_label:
            pairs[-1], awaits_a_value = (pairs[-1][0], text), False
        elif len(texts) > 1 or label != text or is_a_label:
            pairs.append((label, value))
            awaits_a_value = not value
    # A bare "Date" is that of the signature.
    return [(a, b) for a, b in pairs if len(a) <= _LONGEST_LABEL and kind_of(a) != "date"]


def _split(text: str) -> tuple[str, str]:
    label, _, value = text.replace("\uff1a", ":").partition(":")
    return (text, "") if is_date(text) else (label.strip(), value.strip())


def _is_a_header(pairs: Pairs) -> bool:
    return sum(bool(field_named(label)) and not value for label, value in pairs) >= _FEWEST_FIELDS


def _has_several_cases(pairs: Pairs) -> bool:
    return field_named(pairs[0][0]) is Field.CASE and any(looks_like_id(a) for a, _ in pairs)


def _describe_a_case(labels: list[str]) -> bool:
    fields = set(map(field_named, labels)) & _USUAL
    return len(fields) >= _FEWEST_FIELDS and bool(fields & _OF_A_CASE)


def _turn(sheet: Sheet, labels: list[str]) -> None:
    """The labels run down the side, and each case has a column."""
    is_plain = not (sheet.pages or sheet.inherited or sheet.struck_rows)
    if is_plain and len(sheet.rows) <= _OPENING_ROWS and _describe_a_case(labels):
        sheet.rows = [list(cells) for cells in zip_longest(*sheet.rows, fillvalue="")]
        sheet.is_turned, sheet.lines, sheet.hidden_rows = True, None, set()
        sheet.ends_abruptly = False


def _starts(lines: dict[int, Pairs], case: str) -> list[int]:
    """A form begins with the first label that every form has."""
    counts = Counter(word_key(label) for pairs in lines.values() for label, _ in pairs)
    forms = counts[word_key(case)]
    labels = (label for pairs in lines.values() for label, _ in pairs)
    if forms == 1:
        labels = (label for label in labels if field_named(label) not in (None, Field.PARTNER))
    first = next(word_key(label) for label in labels if counts[word_key(label)] == forms)
    return [at for at, pairs in lines.items() if first in (word_key(label) for label, _ in pairs)]


def _rewrite(sheet: Sheet, own: list[int], pairs: Pairs) -> None:
    for at in own:
        sheet.rows[at] = []
        sheet.inherited.pop(at, None)
    sheet.rows[own[0]], sheet.rows[own[1]] = map(list, zip(*pairs, strict=True))
    if sheet.struck_rows & set(own):
        sheet.struck_rows.add(own[1])
