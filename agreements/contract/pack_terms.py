"""Section 1 of a pack: the agreement."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

from agreements.contract.calendars import parse_calendar
from agreements.contract.pack_amendments import (
    is_amendment_heading,
    looks_like_an_amendment,
    parse_amendment,
)
from agreements.contract.pack_lines import (
    EMPTY_CELL,
    NEEDS_EXTENDED,
    NONE,
    Line,
    Problems,
    holds_two_codes,
    lines_of,
    parse_country,
    parse_name,
    says_none,
)
from agreements.contract.pack_windows import (
    REQUIRED_WINDOWS,
    parse_limited_window,
    parse_optional_window,
    write_window,
)
from agreements.contract.procedures import EXTENDED
from agreements.contract.terms import (
    SEND_WINDOWS,
    Action,
    Amendment,
    LimitedWindow,
    Terms,
    Window,
    WindowName,
)
from cxr_site.files.dates import parse_date
from cxr_site.files.problems import quoted

NOT_ON_FILE = "NOT ON FILE"
LABEL_WIDTH = 18
_AGREEMENT = re.compile(r"(.+?)(?:,? version (.+?))?(?:,? effective (.+))?", re.I)
_REMARK_ON_THE_LIST = re.compile(r"^(?:to|of) (?:schedule a|the agreement)\b[:\s]*", re.I)
_WRAPPED_DATE = re.compile(r"\s+effective [0-9]{4}-[0-9]{2}-[0-9]{2}", re.I)
_RULE = re.compile(r"[-=_+| \t]{3,}")


def _parse_agreement(text: str) -> dict[str, Any]:
    match = _AGREEMENT.fullmatch(parse_name(" ".join(text.split())))
    name, version, effective = match.groups() if match else (text, None, None)
    return {
        "agreement": name,
        "version": version or "",
        "effective": effective and parse_date(effective),
    }


def _parse_list(text: str) -> tuple[str, ...]:
    if says_none(text) or text == EMPTY_CELL:
        return ()
    # Semicolons separate a list whose names have commas in them.
    names = re.split(r";" if ";" in text else r",|\t|  ", text)
    if not (found := tuple(parse_name(" ".join(name.split())) for name in names if name.strip())):
        raise ValueError(f"is empty: write {NONE} if that is meant")
    if any(map(holds_two_codes, found)):
        raise ValueError("separate the names with commas, or else all with semicolons")
    return found


def _parse_countries(text: str) -> tuple[str, ...]:
    return tuple(map(parse_country, _parse_list(text)))


# A line's label, the field of Terms that it fills, and its parser.
_LINES: dict[str, tuple[str, Callable[[str], Any]]] = {
    "agreement": ("agreement", _parse_agreement),
    "schedule a": ("products", _parse_list),
    **{str(n): (n.name.lower(), partial(parse_optional_window, name=n)) for n in WindowName},
    "formats": ("formats", _parse_list),
    "calendar": ("calendar", parse_calendar),
    "outbound countries": ("outbound_countries", _parse_countries),
    "inbound countries": ("inbound_countries", _parse_countries),
}
_BASE_WINDOWS = (*REQUIRED_WINDOWS, WindowName.ACKNOWLEDGEMENT)
_REQUIRED = ("agreement", "schedule a", *_BASE_WINDOWS)
_BASE_LABELS = (*_REQUIRED, "formats")
_SPELLINGS = {"acknowledgment": "acknowledgement", "non serious": "non-serious"}
_LABEL = re.compile(
    rf"\s*({'|'.join([*_LINES, *_SPELLINGS, 'amendments'])})(?:\s*:|\s|$)\s*(.*)",
    re.I | re.A | re.S,
)


def read_terms(data: bytes, name: str, procedure: str = EXTENDED) -> Terms | None:
    """An agreement from a file that holds only section 1, with or without its title."""
    lines = lines_of(data, name)
    has_title = bool(lines) and lines[0].text.startswith("== 1.")
    title = lines.pop(0) if has_title else Line(1, "")
    problems = Problems(name)
    terms = parse_terms(title, lines, procedure == EXTENDED, problems)
    problems.raise_any()
    return terms


def parse_terms(
    title: Line, lines: Sequence[Line], extended: bool, problems: Problems
) -> Terms | None:
    """None when no agreement is on file, and also when problems were found."""
    if NOT_ON_FILE in " ".join(" ".join(line.text for line in (title, *lines)).upper().split()):
        return None
    labelled, amendment_lines = _sorted_out(lines, problems)
    values: dict[str, Any] = {}
    failed = False
    for label in _REQUIRED:
        if label not in labelled:
            problems.add(title.number, f"section 1 has no '{label}' line, and is not {NOT_ON_FILE}")
            failed = True
    for label, (number, text) in labelled.items():
        field, parser = _LINES.get(label, ("limited_windows", parse_limited_window))
        try:
            value = parser(text)
            if not extended and (label not in _BASE_LABELS or _is_extended_window(label, value)):
                raise ValueError(f"{quoted(text)} {NEEDS_EXTENDED}")
        except ValueError as error:
            problems.add(number, str(error), label.partition(" window on")[0])
            failed = True
        else:
            if isinstance(value, LimitedWindow):
                earlier = values.get(field, ())
                if value.label.casefold() in (each.label.casefold() for each in earlier):
                    problems.add(number, "repeats an earlier line", value.label)
                value = (*earlier, value)
            values |= value if isinstance(value, dict) else {field: value}
    amendments = tuple(_amendments(amendment_lines, extended, problems))
    return None if failed else Terms(**values, amendments=amendments)


def _is_extended_window(label: str, value: object) -> bool:
    return label in _BASE_WINDOWS and not (
        isinstance(value, Window) and value == Window(value.days)
    )


def _sorted_out(lines: Sequence[Line], problems: Problems) -> tuple[dict[str, Line], list[Line]]:
    """Each label's value, with any wrapped part joined on, and the lines that are amendments."""
    labelled: dict[str, Line] = {}
    amendments: list[Line] = []
    label, list_opened_on, list_is_empty = "", 0, False
    for number, text in lines:
        match = _LABEL.fullmatch(text)
        if match and not (match[1].lower() in tuple(WindowName) and _is_window_amendment(text)):
            label = _SPELLINGS.get(match[1].lower(), match[1].lower())
            text = match[2]
            if label in SEND_WINDOWS and text.lower().startswith("for "):
                label, text = f"{label} window on line {number}", f"{label} {text}"
            if label in labelled:
                problems.add(number, f"repeats line {labelled[label].number}", label)
            if label != "amendments":
                labelled[label] = Line(number, text)
                continue
            list_opened_on = number
            text = _REMARK_ON_THE_LIST.sub("", text)
        if says_none(text):
            list_is_empty = True
        elif not text or is_amendment_heading(text) or _RULE.fullmatch(text):
            continue
        elif label == "amendments" and amendments and _WRAPPED_DATE.fullmatch(text):
            first = amendments.pop()
            amendments.append(Line(first.number, f"{first.text}{text}"))
        elif label == "amendments" or looks_like_an_amendment(text):
            amendments.append(Line(number, text))
        elif label and text[0].isspace():
            first = labelled[label]
            labelled[label] = Line(first.number, f"{first.text} {text.strip()}".strip())
        else:
            problems.add(number, f"{quoted(text)} is not a line of the agreement")
    if list_is_empty and amendments:
        problems.add(amendments[0].number, f"the list of amendments also reads {NONE}")
    if list_opened_on and not (list_is_empty or amendments):
        problems.add(list_opened_on, f"no amendment follows: write {NONE} if there are none")
    return labelled, amendments


def _is_window_amendment(text: str) -> bool:
    return Action.WINDOW in text.upper().split()


def _amendments(lines: Sequence[Line], extended: bool, problems: Problems) -> Iterator[Amendment]:
    """Under PXR-2026E an amendment may make several changes, one to a line."""
    seen: dict[tuple[str, str], int] = {}
    for number, text in lines:
        if amendment := problems.parse(parse_amendment, text, number, "amendment"):
            if amendment.action is Action.WINDOW and not extended:
                problems.add(number, f"a change of window {NEEDS_EXTENDED}", "amendment")
            change = amendment.id, amendment.subject.casefold() if extended else ""
            if (first := seen.setdefault(change, number)) != number:
                problems.add(number, f"{amendment.id} is already on line {first}", "amendment")
            yield amendment


def write_terms(terms: Terms | None) -> str:
    if terms is None:
        return labelled_line("agreement", NOT_ON_FILE)
    version = f" version {terms.version}" if terms.version else ""
    effective = f", effective {terms.effective}" if terms.effective else ""
    values = {
        "agreement": f"{terms.agreement}{version}{effective}",
        "schedule A": _write_list(terms.products) or NONE,
        **{
            str(name): write_window(terms.window(name), name)
            for name in WindowName
            if terms.window(name) or name in _BASE_WINDOWS
        },
        **{each.label: write_window(each.window, each.name) for each in terms.limited_windows},
        "calendar": terms.calendar,
        "outbound countries": _write_list(terms.outbound_countries),
        "inbound countries": _write_list(terms.inbound_countries),
        "formats": _write_list(terms.formats),
    }
    lines = [labelled_line(label, value) for label, value in values.items() if value]
    return "\n".join([*lines, "amendments", *(map(str, terms.amendments or [NONE]))])


def labelled_line(label: str, value: str) -> str:
    return f"{label + '  ':{LABEL_WIDTH}}{' '.join(value.split())}"


def _write_list(names: Sequence[str]) -> str:
    return f"{'; '.join(names)};" if any("," in name for name in names) else ", ".join(names)
