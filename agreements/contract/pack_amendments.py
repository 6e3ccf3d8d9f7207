"""An amendment's line. Producers lay it out differently, so its parts are taken in any order."""

import re
from datetime import date

from agreements.contract.pack_lines import cells_of, parse_name
from agreements.contract.pack_windows import parse_limited_window, parse_optional_window
from agreements.contract.terms import Action, Amendment, WindowName
from cxr_site.files.dates import parse_date
from cxr_site.files.problems import quoted

_ACTION = re.compile(r"(?<![\w-])(add|remove|window)(?:s|ed|d)?(?![\w-])", re.I)
_ID = re.compile(r"(?<![\w-])(?:amd|amend(?:ment)?)[-_ ]?(?:[0-9]|(?<=-)\w)(?:[\w/.-]*\w)?", re.I)
_DATE = re.compile(
    r"(?<![\w-])(?:[0-9]{4}[-/.][0-9]{1,2}[-/.][0-9]{1,2}|[0-9]{1,2}[./][0-9]{1,2}[./][0-9]{4}"
    r"|[0-9]{1,2}[- ]?[a-z]{3,9}[- ]?[0-9]{2,4}|[a-z]{3,9} [0-9]{1,2}, [0-9]{4})(?![\w-])",
    re.I,
)
_FILLER = re.compile(
    r"(?<![\w-])(?:(?:to|from) schedule a|with effect|in force|effective|eff\.|date|as of|from"
    r"|on|product|amendment|id|action|change)(?![\w-])|[|:,;()=]|(?<!\S)[-*.](?!\S)|\.$",
    re.I,
)
_WINDOW_NAME = re.compile("|".join(sorted(WindowName, key=len, reverse=True)), re.I)
_LIMIT = re.compile(r"\s*(for .*?)( not required)?(?:[ ,:]|effective|from)*", re.I)
_SEVERAL_CODES = re.compile(r";|\b[a-z]+-[0-9]+\b.*\b[a-z]+-[0-9]+\b", re.I)
_CODE = re.compile(r"[a-z]+-[0-9]+", re.I)
_AFTER_A_NAME = re.compile(r"(?: (?:to|from) schedule a)?[ ,:|]*(?: effective[ :]*)?$", re.I)
_HEADING_WORDS = {"action", "amd", "amendment", "change", "date", "effective", "id", "product"}
_OTHER_HEADING_WORDS = {"add", "remove", "or", "window", "effect", "from", "kind", "no", "on"}
_OTHER_HEADING_WORDS |= {"ref", "type"}
_EXAMPLE = "AMD-01  ADD  PRD-1  effective 2026-06-10"
_LONGEST_LINE = 1_000


def looks_like_an_amendment(text: str) -> bool:
    return bool(_ACTION.search(text) or _ID.search(text))


def is_amendment_heading(text: str) -> bool:
    words = set(re.findall(r"\w+", text.lower()))
    if len(words & _HEADING_WORDS) < 2:
        return False
    if words <= _HEADING_WORDS | _OTHER_HEADING_WORDS:
        return True
    # Columns under other names. An amendment, however damaged, keeps a digit or its action.
    cells = cells_of(text)
    return (
        len(cells) > 3 and not re.search("[0-9]", text) and not any(map(_ACTION.fullmatch, cells))
    )


def parse_amendment(text: str) -> Amendment:
    if len(text) > _LONGEST_LINE:
        raise ValueError(f"{quoted(text)} is too long to be an amendment")
    return _in_cells(cells_of(text)) or _in_words(text)


def _in_cells(cells: list[str]) -> Amendment | None:
    """Four cells, the one way to print a product whose name has spaces or words like "add"."""
    actions = [cell for cell in cells if _ACTION.fullmatch(cell)]
    dates = [cell for cell in cells if _DATE.fullmatch(_undressed(cell))]
    rest = [_bare(cell) for cell in cells if cell not in actions + dates]
    if (len(actions), len(dates), len(rest)) != (1, 1, 2) or _action(actions[0]) is Action.WINDOW:
        return None
    ids = [cell for cell in rest if _ID.fullmatch(cell)]
    if len(ids) != 1 and cells[1] != actions[0]:
        return None
    amendment_id = ids[0] if len(ids) == 1 else _bare(cells[0])
    product = rest[1] if rest[0] == amendment_id else rest[0]
    if amendment_id not in rest or _SEVERAL_CODES.search(product):
        return None
    effective = parse_date(_undressed(dates[0]))
    return Amendment(_id(amendment_id), _action(actions[0]), effective, parse_name(product))


def _in_words(text: str) -> Amendment:
    first, *others = cells_of(text)
    if others and _ACTION.fullmatch(others[0]) and not _ID.search(text):
        amendment_id, rest = first, "  ".join(others)
    else:
        amendment_id, rest = _take(_ID, text, "id such as AMD-01")
    written_action, rest = _take(_ACTION, rest, "ADD, REMOVE or WINDOW")
    written_date, rest = _take(_DATE, rest, "effective date")
    action, effective = _action(written_action), parse_date(written_date)
    if action is Action.WINDOW:
        return _window_amendment(_id(amendment_id), effective, rest)
    words = _FILLER.sub(" ", rest).split()
    if len(words) != 1:
        raise ValueError(f"an amendment names one product and nothing else, as in '{_EXAMPLE}'")
    return Amendment(_id(amendment_id), action, effective, parse_name(words[0]))


def _window_amendment(amendment_id: str, effective: date, rest: str) -> Amendment:
    written_name, rest = _take(_WINDOW_NAME, " ".join(rest.split()), "window's name")
    name = WindowName(written_name.lower())
    if limit := _LIMIT.fullmatch(rest):
        # "Not required" leaves the rows that it was for to the general window.
        limited = parse_limited_window(f"{name} {limit[1]}{' 0 calendar days' * bool(limit[2])}")
        change = limited.product, name, None if limit[2] else limited.window, limited.report_kind
        return Amendment(amendment_id, Action.WINDOW, effective, *change)
    window = parse_optional_window(_FILLER.sub(" ", rest).strip(), name)
    return Amendment(amendment_id, Action.WINDOW, effective, window_name=name, window=window)


def _take(pattern: re.Pattern[str], text: str, what: str) -> tuple[str, str]:
    found = list(pattern.finditer(text))
    if len(found) != 1:
        raise ValueError(f"an amendment needs one {what}, as in '{_EXAMPLE}'")
    return found[0][0], f"{text[: found[0].start()]} {text[found[0].end() :]}"


def _bare(cell: str) -> str:
    """An id or a product without the words around it, with which it would match nothing."""
    words = _FILLER.sub(" ", cell).strip()
    if not words or _CODE.fullmatch(words):
        return words
    return _AFTER_A_NAME.sub("", cell)


def _undressed(cell: str) -> str:
    return re.sub(r"^(?:effective|from|on|[: ])+", "", cell, flags=re.I)


def _action(word: str) -> Action:
    return next(action for action in Action if word.casefold().startswith(action.casefold()[:2]))


def _id(text: str) -> str:
    return parse_name(text).upper()
