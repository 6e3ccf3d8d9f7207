"""Finds the quantities in a text: value, unit and comparator."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cache

from labels.engine.language import Language
from labels.engine.units import Amount, dimension

_SYMBOLS = {
    "microgram": "[µμu]g|mcg",
    "micromol": "[µμu]mol",
    "microlitre": "[µμu]l|mcl|mi[ck]rolit(?:er|re)s?",
    "mmHg": "mm ?hg",
    "mm3": "mm[3³]",
    "m2": "m[2²]",
    "degC": "[°º˚⁰] ?c|℃",
    "degF": "[°º˚⁰] ?f|℉",
    "percent": "%",
    "IU": "iu|u",
    "mEq": "meq|mval",
    "lb": "lbs?",
    "ms": "ms(?:ec)?",
    "minute": "min",
    "hour": "h",
    "times": "[x×](?! ?\\d)",
    "count": "(?:cells ?)?(?=/ ?(?:[µμu]l|mcl|mi[ck]rol|mm[3³]|l\\b))",
} | {unit: unit for unit in ("mg", "kg", "ng", "g", "ml", "dl", "l", "mmol", "nmol", "cm", "mm")}
_SIGNS = {"<": "<(?! ?=)", "≤": "≤|< ?=|⩽", ">": ">(?! ?=)", "≥": "≥|> ?=|⩾"}
_FIGURES = r"\d{1,3}(?: \d{3})+(?![\d])(?:[.,]\d+)?|\d+(?:[.,]\d+)*"
_RAISED = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹", "0123456789")
_POWER = re.compile(r" ?[x×*·] ?10(?:\^?(\d\d?)(?= ?/)|([⁰¹²³⁴⁵⁶⁷⁸⁹]{1,2}))", re.I)
# A dash after a figure or a temperature makes a range.
_MINUS = re.compile(r"(?:(?<![\w°℃℉])(?<![\d°℃℉CF] )-(?P<gap> ?)|\b(?:[Mm]inus|moins) )$")
_TURNED = str.maketrans("<≤>≥", ">≥<≤")
_MOST_DIGITS = 30
_BASES = ("ml", "kg", "hour", "g")
_PERIODS = ("day", "week", "month")


class Weight(IntEnum):
    HINT = 0  # "a", "first": it may stand for a number
    SOFT = 1  # "daily", "two": it may be left out, but not contradicted
    FIRM = 2


@dataclass(frozen=True, slots=True)
class Quantity:
    amounts: tuple[Amount, ...]  # the first is the plain reading
    start: int
    end: int
    weight: Weight = Weight.FIRM
    comparator: str = ""  # one of < ≤ > ≥, or ↓ ↑ where the words leave the limit itself open

    @property
    def amount(self) -> Amount:
        return self.amounts[0]

    @property
    def dimension(self) -> str:
        return dimension(self.amount.unit)

    @property
    def direction(self) -> int:
        return 0 if not self.comparator else -1 if self.comparator in "<≤↓" else 1


def quantities_in(text: str, language: Language) -> tuple[Quantity, ...]:
    return _reader(language).read(text)


def _per(quantity: Quantity, bases: list[Amount]) -> Quantity:
    """ "Each 5 mL contains 100 mg" is also 20 mg/mL."""
    value, unit = quantity.amount.value, quantity.amount.unit
    if unit not in ("mg", "microgram", "g", "IU"):
        return quantity
    ratios = (
        Amount(value / base.value, f"{unit}/{base.unit}")
        for base in bases
        if base.unit != unit and (base.unit == "ml" or base.value == 1)
    )
    return replace(quantity, amounts=(*quantity.amounts, *ratios))


def _signed(text: str, quantity: Quantity) -> Quantity:
    """A temperature may be below zero. A dash that stands apart may be a minus, or not."""
    if not any(each.unit.startswith("deg") for each in quantity.amounts):
        return quantity
    if not (minus := _MINUS.search(text, max(0, quantity.start - 6), quantity.start)):
        return quantity
    below = tuple(replace(each, value=-each.value) for each in quantity.amounts)
    amounts = below + quantity.amounts if minus["gap"] else below
    return replace(quantity, amounts=amounts, start=minus.start())


class _Choice:
    """Patterns that each have a name. It tells which one matched."""

    def __init__(self, patterns: list[tuple[str, str]], template: str) -> None:
        self._names = [name for name, _ in patterns]
        either = "|".join(f"({pattern})" for _, pattern in patterns) or "(?!)"
        self.pattern = re.compile(template.replace("…", f"(?:{either})"), re.I)

    def name(self, match: re.Match[str]) -> str:
        return self._names[(match.lastindex or 1) - 1]


class _Reader:
    def __init__(self, language: Language) -> None:
        data = language.numbers
        self._decimal = data.get("decimal")
        self._words: dict[str, float] = data.get("words", {})
        self._half_more = re.compile(data.get("half_more", "(?!)"))
        self._hints: dict[str, float] = data.get("hints", {})
        self._compounds = data.get("compounds", False)
        words = "|".join(sorted(self._words | self._hints, key=len, reverse=True)) or "(?!)"
        tens = "|".join(w for w, value in self._words.items() if 20 <= value < 100) or "(?!)"
        self._word = re.compile(words)
        if joint := data.get("tens_first"):
            small = (w for w, value in self._words.items() if 1 <= value < 20)
            words = f"(?:{tens}){joint}(?:{'|'.join(small)}|une?)\\b|{words}"
        if joint := data.get("units_first"):
            words = f"(?:{words}){joint}(?:{tens})|{words}"
        end = "" if self._compounds else r"(?:\b|(?=fold))"
        self._number = re.compile(
            r"(?<![^\W_x×])(?<![^\W\d][x×])(?<!\bE )"
            rf"(?P<figures>{_FIGURES})?(?: ?(?P<part>[½¼¾]))?(?<=[\d½¼¾])"
            rf"|\b(?P<word>{words}){end}",
            re.I,
        )
        units = [*data.get("units", {}).items(), *_SYMBOLS.items()]
        between, per = data.get("between", "(?!)"), data.get("per", "(?!)")
        self._unit = _Choice(units, rf"(?:[ -]?(?:{between})\b)?[ -]{{0,2}}…(?![^\W\d]|'\w)")
        self._per = _Choice(units, rf"(?: ?/ ?| (?:{per}) )…(?![^\W\d])")
        bases = [(unit, words) for unit, words in units if unit in _BASES]
        self._each = _Choice(bases, rf"\b(?:{data.get('each', '(?!)')}|{per}) …\b")
        phrases = [(amount, words) for words, amount in data.get("phrases", {}).items()]
        self._phrase = _Choice(phrases, r"\b…(?!\w)")
        self._range = re.compile(rf" ?(?:[-–,/]|-? ?(?:{data.get('range', '-')})) ?[<>≤≥]? ?", re.I)
        before = [(sign, rf"\b(?:{words})") for sign, words in data.get("before", {}).items()]
        self._before = _Choice([*_SIGNS.items(), *before], "… ?(?:(?:the|das|dem|les|des) )?$")
        self._of_time = re.compile(data.get("of_time", "(?!)"), re.I)
        self._ahead = re.compile(rf" (?:{data.get('ahead', '(?!)')})\b", re.I)
        self._after = _Choice(list(data.get("after", {}).items()), r" …\b(?! \d)")

    def read(self, text: str) -> tuple[Quantity, ...]:
        phrases = list(self._phrases(text))
        found: list[Quantity] = []
        read_to = 0
        for match in self._number.finditer(text):
            is_taken = any(each.start <= match.start() < each.end for each in phrases)
            if match[0] and match.start() >= read_to and not is_taken:
                found += (each := list(self._quantity(text, match)))
                read_to = each[-1].end if each else read_to
        phrases = [p for p in phrases if not any(q.start <= p.start < q.end for q in found)]
        found = sorted(found + phrases, key=lambda each: each.start)
        for at in reversed(range(len(found))):
            if at + 1 < len(found):
                found[at] = self._joined(text, found[at], found[at + 1])
            found[at] = _signed(text, found[at])
        bases = [e.amount for e in found if e.amount.unit in _BASES and e.amount.value]
        bases += [Amount(1, self._each.name(match)) for match in self._each.pattern.finditer(text)]
        return tuple(self._with_comparator(text, _per(each, bases)) for each in found)

    def _phrases(self, text: str) -> Iterator[Quantity]:
        for match in self._phrase.pattern.finditer(text):
            value, unit = self._phrase.name(match).split()
            is_soft = value == "1" and unit in ("day", "times")
            weight = Weight.HINT if " " in match[0] and unit == "times" else Weight.FIRM
            weight = Weight.SOFT if is_soft else weight
            yield Quantity((Amount(float(value), unit),), *match.span(), weight)

    def _quantity(self, text: str, match: re.Match[str]) -> Iterator[Quantity]:
        start, end = match.span()
        word = (match["word"] or "").lower()
        if len(word) in (1, 2) and text[end : end + 1].isalpha():
            return  # the start of a longer word
        if word:
            known = self._words | self._hints
            value = known.get(word) or sum(known[part] for part in self._word.findall(word))
            amounts = [Amount(value)]
        elif end - start > _MOST_DIGITS:
            return
        else:
            part = unicodedata.numeric(match["part"]) if match["part"] else 0
            amounts = [replace(a, value=a.value + part) for a in self._figures(match["figures"])]
        if power := _POWER.match(text, end):
            scale = 10 ** int((power[1] or power[2]).translate(_RAISED))
            amounts = [Amount(each.value * scale, step=each.step * scale) for each in amounts]
            end = power.end()
        unit, period = "", None
        if named := self._unit.pattern.match(text, end):
            unit, end = self._unit.name(named), named.end()
            while not unit.startswith("deg") and (per := self._per.pattern.match(text, end)):
                name = self._per.name(per)
                if name in _PERIODS and "/" in per[0]:
                    period = Quantity((Amount(1, name),), end, per.end(), Weight.SOFT)
                if name in (*_PERIODS, "year", "piece", "degC", "degF") or unit == "times":
                    break
                if name == unit:
                    break
                unit, end = f"{unit}/{name}", per.end()
        if unit and (half := self._half_more.match(text, end)):
            amounts, end = [Amount(each.value + 0.5) for each in amounts], half.end()
        weight = Weight.FIRM
        if word:
            is_a_hint = word in self._hints or (not unit and text[end : end + 1].isalpha())
            is_plain = amounts[0].value > 1 and unit
            weight = Weight.FIRM if is_plain else Weight.SOFT
            if is_a_hint:
                weight = Weight.SOFT if unit and amounts[0].value == 1 else Weight.HINT
        yield Quantity(tuple(replace(each, unit=unit) for each in amounts), start, end, weight)
        if period:
            yield period

    def _figures(self, figures: str | None) -> list[Amount]:
        """`1,000` is read by the language's rule, or both ways if the language is unknown."""
        figures = (figures or "0").replace(" ", "")
        *groups, last = re.split("[.,]", figures)
        if not groups:
            return [Amount(float(last))]
        whole = Amount(float("".join(groups) + last))
        decimal = Amount(float(f"{''.join(groups)}.{last}"), step=10 ** -len(last))
        marks = re.findall("[.,]", figures)
        if len(last) != 3 or groups[0] == "0" or len(set(marks)) > 1:
            return [decimal]
        if len(marks) > 1:
            return [whole]
        if self._decimal is None:
            return [whole, decimal]
        return [decimal if marks[0] == self._decimal else whole]

    def _joined(self, text: str, one: Quantity, following: Quantity) -> Quantity:
        gap, unit = text[one.end : following.start], following.amount.unit
        if one.amount.unit == "times" and dimension(unit) == "[time]" and len(gap) < 3:
            # Twice daily is also every 12 hours.
            interval = Amount(following.amount.value / (one.amount.value or 1), unit)
            return replace(one, amounts=(*one.amounts, interval))
        if gap.strip() == "/" and unit == "ml" and one.amount.unit and following.amount.value:
            ratio = Amount(one.amount.value / following.amount.value, f"{one.amount.unit}/ml")
            return replace(one, amounts=(ratio, *one.amounts))
        if not one.amount.unit and one.weight and following.weight and self._range.fullmatch(gap):
            amounts = tuple(replace(each, unit=unit) for each in one.amounts)
            return replace(one, amounts=(*amounts, *one.amounts))
        return one

    def _with_comparator(self, text: str, quantity: Quantity) -> Quantity:
        if not quantity.weight:
            return quantity
        is_signed = text[: quantity.start].rstrip().endswith(tuple("<>≤≥"))
        if not is_signed and (after := self._after.pattern.match(text, quantity.end)):
            return replace(quantity, comparator=self._after.name(after))
        if before := self._before.pattern.search(text, max(0, quantity.start - 45), quantity.start):
            sign = self._before.name(before)
            if self._of_time.search(before[0]) and self._ahead.match(text, quantity.end):
                sign = sign.translate(_TURNED)
            return replace(quantity, comparator=sign)
        return quantity


@cache
def _reader(language: Language) -> _Reader:
    return _Reader(language)
