"""Holiday calendars by name, from the `holidays` package."""

from collections.abc import Iterable
from datetime import date

from cxr_site.files.problems import quoted


def parse_calendar(text: str) -> str:
    name = text.strip().upper()
    holidays_in(name, years=())
    return name


def holidays_in(name: str, years: Iterable[int]) -> list[date]:
    import holidays  # slow to import, and most packs name no calendar

    country, _, subdivision = name.partition("-")
    refusal = ValueError(
        f"{quoted(name)} is not a holiday calendar: give an ISO 3166 country code, "
        "with a subdivision if need be, such as JP or GB-ENG"
    )
    if not (country.isalpha() and len(country) in (2, 3)):
        raise refusal
    try:
        return sorted(holidays.country_holidays(country, subdivision or None, years=list(years)))
    except NotImplementedError:
        raise refusal from None
