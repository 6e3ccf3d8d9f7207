"""The names of months and weekdays in the major languages, from Unicode's CLDR data."""

import unicodedata
from collections import defaultdict
from functools import cache
from typing import NamedTuple

from cxr_site.text import MONTHS

_LOCALES = """en en_GB de de_AT fr fr_CA es es_MX es_PE it pt pt_PT nl pl cs sk sl hr hu ro bg el ru
uk sr sr_Latn da sv nb fi et lv lt tr ca is ar ar_SY he hi th vi id ms ja ko zh zh_Hant"""
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
# Spellings of spreadsheet programs that CLDR lacks.
_OTHER_MONTHS = {"mrz": 3, "maerz": 3}
_OTHER_WEEKDAYS = {"tues": 1, "weds": 2, "thur": 3, "thurs": 3}


class Words(NamedTuple):
    """By `plain_word`, each reading that some language gives it."""

    months: dict[str, set[int]]
    weekdays: dict[str, set[int]]  # Monday is 0


def plain_word(word: str) -> str:
    """Without letter case, accents and dots."""
    letters = unicodedata.normalize("NFKD", word.casefold().replace("\u0131", "i"))
    kept = (c for c in letters if c != "." and not "\u0300" <= c <= "\u036f")
    return unicodedata.normalize("NFC", "".join(kept))


@cache
def english() -> Words:
    """Most files need no more, and CLDR is slow to load."""
    return Words(
        {name.lower()[:end]: {n} for n, name in enumerate(MONTHS, 1) for end in (3, None)},
        {name[:end]: {n} for n, name in enumerate(_WEEKDAYS) for end in (3, None)},
    )


@cache
def all_languages() -> Words:
    from babel import Locale

    found = Words(defaultdict(set), defaultdict(set))
    for locale in map(Locale.parse, _LOCALES.split()):
        for context in ("format", "stand-alone"):
            for own, names, widths in (
                (found.months, locale.months, ("wide", "abbreviated")),
                (found.weekdays, locale.days, ("wide", "abbreviated", "short")),
            ):
                for width in widths:
                    for number, name in names[context][width].items():
                        # Catalan has "de març" and "d'abril".
                        word = plain_word(name).removeprefix("de ").removeprefix("d\u2019")
                        own[word].add(number)
    for own, others in zip(found, (_OTHER_MONTHS, _OTHER_WEEKDAYS), strict=True):
        for word, number in others.items():
            own[word].add(number)
    return Words(dict(found.months), dict(found.weekdays))
