"""Holiday calendars by name, from the `holidays` package."""

from collections.abc import Collection, Iterable
from datetime import date
from typing import TYPE_CHECKING

from cxr_site.files.problems import quoted

if TYPE_CHECKING:
    from holidays import HolidayBase

# Countries in which nobody works by the national list alone.
_NEED_A_SUBDIVISION = {
    **dict.fromkeys(("AU", "AUS"), "AU-NSW or AU-VIC"),
    **dict.fromkeys(("CA", "CAN"), "CA-ON or CA-QC"),
    **dict.fromkeys(("CH", "CHE"), "CH-BS or CH-ZH"),
    **dict.fromkeys(("GB", "GBR", "UK"), "GB-ENG, GB-SCT, GB-WLS or GB-NIR"),
}


def parse_calendar(text: str) -> str:
    name = text.strip().upper()
    holidays_in(name, years=())
    return name


def why_a_subdivision_is_needed(name: str) -> str | None:
    if examples := _NEED_A_SUBDIVISION.get(name.strip().upper()):
        return f"The calendar {name} lacks regional holidays: name the region, as in {examples}"
    return None


def holidays_in(name: str, years: Iterable[int]) -> list[date]:
    return sorted(_calendar(name, years))


def working_days_in(name: str, years: Collection[int]) -> list[date]:
    """Saturdays and Sundays that are worked to make up for a holiday, as in China."""
    return sorted(day for day in _calendar(name, years).weekend_workdays if day.year in years)


def _calendar(name: str, years: Iterable[int]) -> "HolidayBase":
    import holidays  # slow to import, and most packs name no calendar

    country, _, subdivision = name.partition("-")
    refusal = ValueError(
        f"{quoted(name)} is not a holiday calendar: give an ISO 3166 country code, "
        "with a subdivision if need be, such as JP or GB-ENG"
    )
    if not (country.isalpha() and len(country) in (2, 3)):
        raise refusal
    try:
        return holidays.country_holidays(country, subdivision or None, years=list(years))
    except NotImplementedError:
        raise refusal from None
