"""A partner's number rules (E-12): what it wraps around a case number, and is to be ignored."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from agreements.contract.pack_lines import parse_name
from cxr_site.files.problems import quoted

ANY_COUNTRY = "??"

_COUNTRY_AND_NAME = re.compile(r"[A-Z]{2}-[^\W\d].*-")
_SEPARATORS = str.maketrans("/._", "---")
_RULE = re.compile(r"(?:ignore )?(?:the )?(prefix|suffix) (.+)", re.I)


@dataclass(frozen=True, slots=True)
class NumberRule:
    text: str
    at_end: bool = False

    def __str__(self) -> str:
        return f"ignore the {'suffix' if self.at_end else 'prefix'} {self.text}"

    @property
    def in_any_country(self) -> "NumberRule":
        """E2B opens a number with the country of its case, which differs from case to case."""
        is_e2b = not self.at_end and _COUNTRY_AND_NAME.fullmatch(self.text)
        return NumberRule(ANY_COUNTRY + self.text[2:]) if is_e2b else self


def parse_number_rule(text: str) -> NumberRule:
    """Reads what `str(rule)` writes."""
    match = _RULE.fullmatch(" ".join(text.split()))
    if not match or ";" in text or not any(map(str.isalnum, match[2])):
        raise ValueError(
            f"{quoted(text)} is not a number rule, such as 'ignore the prefix GB-ACME-'"
        )
    return NumberRule(parse_name(match[2].strip("`'\"")).upper(), match[1].lower() == "suffix")


def plain_number(number: str, rules: Iterable[NumberRule] = ()) -> str:
    """The number less what the rules ignore, with hyphens for slashes, dots and underscores."""
    number = number.translate(_SEPARATORS)
    for rule in sorted(rules, key=lambda rule: -len(rule.text)):
        number = _pattern(rule).sub("", number) or number
    return number.strip("- ") or number


@lru_cache(maxsize=256)
def _pattern(rule: NumberRule) -> re.Pattern[str]:
    """It never cuts a run of digits: the prefix AB-1 is not the start of AB-12."""
    wrapping = r"\W*".join(re.escape(letter) for letter in rule.text if letter.isalnum())
    if rule.text.startswith(ANY_COUNTRY) and not rule.at_end:
        wrapping = rf"[A-Z]{{2}}\W*{wrapping}"
    cut = r"(?!(?<=\d)\d)"
    return re.compile(rf"{cut}{wrapping}\W*$" if rule.at_end else rf"^\W*{wrapping}{cut}", re.I)
