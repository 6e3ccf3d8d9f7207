"""What a Word document keeps outside its text: styles, and automatic numbering."""

import re
from collections import defaultdict
from xml.etree.ElementTree import Element

_ROMAN = ((100, "c"), (90, "xc"), (50, "l"), (40, "xl"), (10, "x"), (9, "ix"), (5, "v"), (4, "iv"))
_LEVELS = 9


def value(parent: Element | None, path: str, default: str = "") -> str:
    found = None if parent is None else parent.find(path)
    return default if found is None else found.get("val", "on")


def integer(text: str, default: int = 0) -> int:
    return int(text) if re.fullmatch(r"-?[0-9]{1,9}", text) else default


def fill_of(shading: Element | None) -> str:
    if shading is None or shading.get("val") == "nil":
        return ""
    fill = shading.get("color" if shading.get("val") == "solid" else "fill", "")
    return (
        "000000" if fill == "auto" and shading.get("val") == "solid" else fill.replace("auto", "")
    )


def properties(element: Element | None) -> dict[str, str]:
    """A run's or paragraph's own properties. One that is switched off is empty."""
    found: dict[str, str] = {}
    for child in () if element is None else element:
        if child.tag == "numPr":
            found |= {each.tag: each.get("val", "") for each in child}
        elif child.tag == "shd":
            found["shd"] = fill_of(child)
        elif child.tag == "rFonts":
            found |= {"font": font} if (font := child.get("ascii")) else {}
        else:
            setting = child.get("val", "on")
            is_off = setting in ("false", "off", "none") or (
                setting == "0" and child.tag != "outlineLvl"
            )
            found[child.tag] = "" if is_off else setting
    return found


class Styles:
    def __init__(self, root: Element) -> None:
        self._styles = {style.get("styleId", ""): style for style in root.iter("style")}
        self._resolved: dict[str, dict[str, str]] = {"": {}}

    def of(self, style_id: str) -> dict[str, str]:
        """The properties that a style gives, with those that it inherits."""
        if style_id not in self._resolved:
            found: dict[str, str] = {}
            style = self._styles.get(style_id)
            for _ in range(20):  # a damaged file's styles may inherit in a circle
                if style is None:
                    break
                own = properties(style.find("pPr")) | properties(style.find("rPr"))
                if heading := re.fullmatch(r"heading ([1-9])", value(style, "name"), re.I):
                    own.setdefault("outlineLvl", str(int(heading[1]) - 1))
                found = own | found
                style = self._styles.get(value(style, "basedOn", "\0"))
            self._resolved[style_id] = found
        return self._resolved[style_id]

    def table_fills(self, style_id: str, *, is_first_row: bool) -> tuple[str, ...]:
        """The colours that a table's style may give a cell."""
        style = self._styles.get(style_id, Element(""))
        parts = (each for each in style if is_first_row or each.get("type") != "firstRow")
        return tuple(filter(None, (fill_of(shd) for each in parts for shd in each.iter("shd"))))


class Numbering:
    """Counts numbered paragraphs as Word does. Give it each one, in order."""

    def __init__(self, root: Element) -> None:
        self._lists = {each.get("numId", ""): each for each in root.iter("num")}
        self._kinds = {each.get("abstractNumId", ""): each for each in root.iter("abstractNum")}
        self._linked = {value(kind, "styleLink"): kind for kind in self._kinds.values()}
        self._counts: dict[Element, dict[int, int]] = defaultdict(dict)
        self._restarted: set[tuple[str, int]] = set()

    def next(self, paragraph: dict[str, str]) -> str:
        """The number or bullet that Word draws before a paragraph with these properties."""
        list_id = paragraph.get("numId", "")
        listed = self._lists.get(list_id)
        kind = self._kinds.get(value(listed, "abstractNumId"))
        if link := value(kind, "numStyleLink"):
            kind = self._linked.get(link)
        if listed is None or kind is None:
            return ""
        levels = {
            integer(each.get("ilvl", "")): each for each in (*kind.iter("lvl"), *listed.iter("lvl"))
        }
        style = paragraph.get("pStyle")
        by_style = next((n for n, each in levels.items() if value(each, "pStyle") == style), 0)
        depth = integer(paragraph.get("ilvl", ""), by_style)
        if depth not in levels or depth >= _LEVELS:
            return ""
        if value(levels[depth], "numFmt") == "bullet":
            return "•"
        starts = {n: integer(value(each, "start")) for n, each in levels.items()}
        counts = self._counts[kind]
        for override in listed.iter("lvlOverride"):
            level = integer(override.get("ilvl", ""))
            if start := value(override, "startOverride"):
                starts[level] = integer(start)
                if level <= depth and (list_id, level) not in self._restarted:
                    self._restarted.add((list_id, level))
                    counts.pop(level, None)
        counts[depth] = counts[depth] + 1 if depth in counts else starts[depth]
        for deeper in range(depth + 1, _LEVELS):
            counts.pop(deeper, None)

        def shown(match: re.Match[str]) -> str:
            level = int(match[1]) - 1
            count = counts.setdefault(level, starts.get(level, 1))
            is_legal = value(levels[depth], "isLgl") == "on"
            return _written(count, "" if is_legal else value(levels.get(level), "numFmt"))

        return re.sub(r"%([1-9])", shown, value(levels[depth], "lvlText")[:100])


def _written(count: int, form: str) -> str:
    if form == "none":
        return ""
    if form.endswith("Letter") and 0 < count < 200:
        text = chr(ord("a") + (count - 1) % 26) * ((count + 25) // 26)
    elif form.endswith("Roman") and 0 < count < 400:
        text = ""
        for amount, letters in (*_ROMAN, (1, "i")):
            times, count = divmod(count, amount)
            text += letters * times
    else:
        return str(count)
    return text.upper() if form.startswith("upper") else text
