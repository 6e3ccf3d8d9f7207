"""The holidays that a pack's windows can meet."""

from datetime import date

from agreements.contract.calendars import holidays_in, working_days_in
from agreements.contract.terms import Terms, WindowName
from reconcile.engine.records import CaseRow, Pack

_FEWEST_BUSINESS_DAYS_IN_A_YEAR = 200


def holidays_for(pack: Pack) -> list[date]:
    """The holidays of every year in which one of the pack's windows can run."""
    if pack.terms is None or not pack.terms.calendar:
        return []
    return holidays_in(pack.terms.calendar, _years(pack, pack.terms))


def working_days_for(pack: Pack) -> list[date]:
    if pack.terms is None or not pack.terms.calendar:
        return []
    return working_days_in(pack.terms.calendar, _years(pack, pack.terms))


def _years(pack: Pack, terms: Terms) -> set[int]:
    rows = [row for row in pack.rows() if isinstance(row, CaseRow)]
    years = {row.day0.year for row in rows} | {row.date.year for row in rows}
    windows = [*map(terms.window, WindowName), *(change.window for change in terms.amendments)]
    windows += [each.window for each in terms.limited_windows]
    longest = max(window.days for window in windows if window)
    reach = range(longest // _FEWEST_BUSINESS_DAYS_IN_A_YEAR + 2)
    return {year + ahead for year in years for ahead in reach}
