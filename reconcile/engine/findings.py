"""One function for each way in which a row can be at fault, with the arithmetic that shows it."""

from collections.abc import Iterator
from datetime import date

from agreements.contract.terms import Window
from reconcile.engine.products import Products
from reconcile.engine.records import CaseRow, Row, Seriousness
from reconcile.engine.results import LATE_LOGGING, Finding, Kind
from reconcile.engine.terms_in_force import Deadline, TermsInForce
from reconcile.engine.wording import day, days

_HALF_A_YEAR = 182  # days


def duplicate(row: CaseRow, earlier: CaseRow, verb: str) -> Finding:
    arithmetic = (
        f"{row.case} {row.version} was {verb} on {day(earlier.date)} as {earlier.id}, "
        f"and again on {day(row.date)}"
    )
    return Finding(row, Kind.DUPLICATE, "XR-4", arithmetic, other_rows=(earlier,))


def logged_again(log_row: Row, first: Row, receipt: CaseRow) -> Finding:
    arithmetic = (
        f"{receipt.id} was logged on {day(first.date)} as {first.id}, "
        f"and again on {day(log_row.date)}"
    )
    return Finding(log_row, Kind.DUPLICATE, "XR-4", arithmetic, other_rows=(first, receipt))


def late(row: CaseRow, deadline: Deadline, verb: str, rule: str) -> Finding:
    over = (row.date - deadline.date).days
    then, now = _years(deadline.date, row.date)
    arithmetic = f"day 0 {deadline}{then}; {verb} {day(row.date)}{now}; {days(over)} over"
    return Finding(row, Kind.LATE, rule, arithmetic, over, deadline.date)


def logged_late(log_row: Row, receipt: CaseRow, deadline: Deadline) -> Finding:
    over = (log_row.date - deadline.date).days
    then, now = _years(deadline.date, log_row.date)
    arithmetic = f"received {deadline}{then}; logged {day(log_row.date)}{now}; {days(over)} over"
    return Finding(log_row, Kind.LATE, LATE_LOGGING, arithmetic, over, deadline.date, (receipt,))


def missing(
    row: CaseRow, deadline: Deadline, as_at: date, opening: str, rule: str, *others: Row
) -> Finding:
    over = (as_at - deadline.date).days
    then, now = _years(deadline.date, as_at)
    arithmetic = f"{opening} {deadline}{then}; AS AT {day(as_at)}{now}; {days(over)} over"
    return Finding(row, Kind.MISSING, rule, arithmetic, over, deadline.date, others)


def rejected(row: CaseRow, rejection: Row, as_at: date) -> Finding:
    """E-1: where acknowledgements are not required, days run from SENT."""
    since = (as_at - row.date).days
    arithmetic = (
        f"sent {day(row.date)}, rejected by {rejection.id}; AS AT {day(as_at)}; {days(since)} since"
    )
    return Finding(row, Kind.MISSING, "E-1", arithmetic, since, row.date, (rejection,))


def differences_from_eligible(row: CaseRow, listed: CaseRow) -> Iterator[str]:
    """E-6."""
    if row.day0 != listed.day0 and "day0" not in listed.lacks:
        yield f"day 0 is {row.day0} here and {listed.day0} in {listed.id}"
    if _is_serious(row) != _is_serious(listed) and "seriousness" not in listed.lacks:
        yield f"{row.seriousness} here and {listed.seriousness} in {listed.id}"


def differences_from_partner(
    row: CaseRow, listed: CaseRow, window: Window, terms: TermsInForce, products: Products
) -> Iterator[str]:
    """E-5."""
    yield from differences_from_eligible(row, listed)
    if not products.agree(row.products, listed.products):
        yield f"{'; '.join(row.products)} here and {'; '.join(listed.products)} in {listed.id}"
    earlier, later = sorted((row.date, listed.date))
    if later > terms.deadline(earlier, window).date:
        dates = f"{day(row.date)} here and {day(listed.date)} in {listed.id}"
        limit = f"the later is not {window}" if window.following else f"more than {window} apart"
        yield f"dated {dates}, {limit}"


def _years(earlier: date, later: date) -> tuple[str, str]:
    """Said only where a sum cannot be followed without them, as when one was mistyped."""
    is_far = earlier.year != later.year and (later - earlier).days > _HALF_A_YEAR
    return (f" {earlier.year}", f" {later.year}") if is_far else ("", "")


def _is_serious(row: CaseRow) -> bool:
    return row.seriousness is not Seriousness.NON_SERIOUS
