"""Countries as ISO 3166 codes of two letters, which is how agreements name them."""

from functools import cache

from cxr_site.text import heading_key

_OTHER_NAMES = {
    "uk": "GB",
    "greatbritain": "GB",
    "unitedstatesofamerica": "US",
    "korearepublicof": "KR",
    "republicofkorea": "KR",
    "czechrepublic": "CZ",
    "russianfederation": "RU",
    "thenetherlands": "NL",
    "türkiye": "TR",
}


def country_code(text: str) -> str | None:
    key = heading_key(text)
    if len(key) == 2 and key.isascii() and key.isalpha() and "/" not in text:
        return _OTHER_NAMES.get(key, key.upper())
    return _OTHER_NAMES.get(key) or _codes().get(key) or _foreign_names().get(key)


@cache
def _codes() -> dict[str, str]:
    from holidays.registry import COUNTRIES  # slow to import, and most listings give codes

    return {
        heading_key(spelling): spellings[1]
        for spellings in COUNTRIES.values()
        for spelling in spellings
    }


@cache
def _foreign_names() -> dict[str, str]:
    from babel import Locale

    return {
        heading_key(name): code
        for language in ("ja", "pt", "it", "es", "fr", "de", "en")
        for code, name in Locale(language).territories.items()
        if code.isalpha() and code != "ZZ"
    }
