"""A window as section 1 words it: "sent within 3 business days of day 0"."""

import re

from agreements.contract.pack_lines import parse_name
from agreements.contract.terms import (
    MAX_WINDOW_DAYS,
    MONTHS_IN,
    SEND_WINDOWS,
    LimitedWindow,
    ReportKind,
    Window,
    WindowName,
)
from cxr_site.files.problems import quoted

NOT_REQUIRED = "not required"
# Every window but these may be absent, or be taken away by an amendment.
REQUIRED_WINDOWS = (WindowName.SERIOUS, WindowName.NON_SERIOUS, WindowName.LOGGING)

_STARTS = {WindowName.ACKNOWLEDGEMENT: "sent", WindowName.LOGGING: "receipt"}
_START_SPELLINGS = {"day 0": "day 0", "day zero": "day 0", "sent": "sent", "sending": "sent"}
_START_SPELLINGS |= {"receipt": "receipt", "received": "receipt"}
_OF_START = f" of ({'|'.join(_START_SPELLINGS)})"
_WINDOW = re.compile(
    r"(?:(?:sent|received|acknowledged|logged) )?(?:within )?([0-9]{1,9}) "
    rf"(calendar|business|working) days?(?:{_OF_START})?"
    rf"(?:,? at most ([0-9]{{1,9}}) calendar days?(?:{_OF_START})?)?\.?"
)
_BY_DAY = re.compile(
    r"(?:(?:sent|received|acknowledged|logged) )?by (?:day |the )([0-9]{1,9})(?:st|nd|rd|th)? "
    rf"(?:day )?of the (?:following|next) ({'|'.join(MONTHS_IN)})\.?"
)
_LIMITED = re.compile(
    rf"({'|'.join(SEND_WINDOWS)}) for (?:({'|'.join(ReportKind)})(?: reports| cases)?(?: of (.+?))?"
    r"|(.+?)):? ((?:sent |within |by day |by the |[0-9]+ (?:calendar|business|working) ).*)",
    re.I,
)


def parse_window(text: str, name: WindowName | None = None) -> Window:
    """With a name, the day that the window is said to start from must be that window's."""
    words = " ".join(text.lower().split())
    if match := _BY_DAY.fullmatch(words):
        last = 31 * MONTHS_IN[match[2]]
        if not 1 <= int(match[1]) <= last:
            raise ValueError(f"a day of the following {match[2]} is from 1 to {last}")
        return Window(int(match[1]), following=match[2])
    if not (match := _WINDOW.fullmatch(words)):
        raise ValueError(
            f"{quoted(text)} is not a window, such as 'within 5 calendar days', "
            "'within 3 business days, at most 4 calendar days' "
            "or 'by day 15 of the following month'"
        )
    number, kind, start, cap, later_start = match.groups()
    if name and (said := start or later_start) and _START_SPELLINGS[said] != _start_of(name):
        raise ValueError(f"this window runs from {_start_of(name)}, not from {said}")
    if max(int(number), int(cap or 0)) > MAX_WINDOW_DAYS:
        raise ValueError(f"a window cannot be longer than {MAX_WINDOW_DAYS:,} days")
    if cap and kind == "calendar":
        raise ValueError("only a window in business days can have a cap")
    return Window(int(number), kind != "calendar", int(cap) if cap else None)


def parse_optional_window(text: str, name: WindowName) -> Window | None:
    if text.lower().rstrip(".").split() != NOT_REQUIRED.split():
        return parse_window(text, name)
    if name in REQUIRED_WINDOWS:
        raise ValueError(f"an agreement must have a {name} window")
    return None


def parse_limited_window(text: str) -> LimitedWindow:
    if not (match := _LIMITED.fullmatch(" ".join(text.split()))):
        raise ValueError(
            f"{quoted(text)} is not a window for a kind of report or a product, "
            "such as 'serious for study reports of PRD-1: 3 calendar days'"
        )
    name, product = WindowName(match[1].lower()), match[3] or match[4] or ""
    if product.lower().endswith((" reports", " cases")):
        raise ValueError(f"a kind of report is one of {', '.join(ReportKind)}")
    window = parse_window(match[5], name)
    return LimitedWindow(name, window, (match[2] or "").lower(), product and parse_name(product))


def write_window(window: Window | None, name: WindowName) -> str:
    if window is None:
        return NOT_REQUIRED
    length, comma, cap = str(window).partition(",")
    verb = "" if name in _STARTS else "sent "
    if window.following:
        return f"{verb}{window}"
    return f"{verb}within {length} of {_start_of(name)}{comma}{cap}"


def _start_of(name: WindowName) -> str:
    return _STARTS.get(name, "day 0")
