"""The holidays that a pack's windows can meet."""

from datetime import date

from agreements.contract.calendars import holidays_in
from agreements.contract.terms import WindowName
from reconcile.engine.records import CaseRow, Pack

_FEWEST_BUSINESS_DAYS_IN_A_YEAR = 200


def holidays_for(pack: Pack) -> list[date]:
    """The holidays of every year in which one of the pack's windows can run."""
    terms = pack.terms
    if terms is None or not terms.calendar:
        return []
    rows = [row for row in pack.rows() if isinstance(row, CaseRow)]
    years = {row.day0.year for row in rows} | {row.date.year for row in rows}
    windows = [*map(terms.window, WindowName), *(change.window for change in terms.amendments)]
    longest = max(window.days for window in windows if window)
    reach = range(longest // _FEWEST_BUSINESS_DAYS_IN_A_YEAR + 2)
    return holidays_in(terms.calendar, {year + ahead for year in years for ahead in reach})
