"""An agreement on a given day: its scope (R-8) and its deadlines (E-1)."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection
from datetime import date, timedelta
from functools import cache
from typing import NamedTuple

from agreements.contract.terms import (
    MONTHS_IN,
    Action,
    Amendment,
    ReportKind,
    Terms,
    Window,
    WindowName,
)
from agreements.contract.territories import may_lie_in
from cxr_site.text import id_order
from reconcile.engine.products import Products
from reconcile.engine.records import CaseRow, Seriousness
from reconcile.engine.wording import day, days

_SATURDAY = 5
# By (inbound, seriousness): the windows to try, of which the agreement always has the last.
_SEND_WINDOWS = {
    (False, Seriousness.NON_SERIOUS): (WindowName.NON_SERIOUS,),
    (False, Seriousness.SERIOUS): (WindowName.SERIOUS,),
    (False, Seriousness.FATAL): (WindowName.FATAL, WindowName.SERIOUS),
    (True, Seriousness.NON_SERIOUS): (WindowName.INBOUND_NON_SERIOUS, WindowName.NON_SERIOUS),
    (True, Seriousness.SERIOUS): (WindowName.INBOUND_SERIOUS, WindowName.SERIOUS),
    (True, Seriousness.FATAL): (
        WindowName.INBOUND_FATAL,
        WindowName.FATAL,
        WindowName.INBOUND_SERIOUS,
        WindowName.SERIOUS,
    ),
}


class Deadline(NamedTuple):
    start: date
    window: Window
    date: date  # the last day that is in time

    def __str__(self) -> str:
        if self.window.following:
            return f"{day(self.start)}, due {self.window} = {day(self.date)}"
        length = self.window if self.window.business else days(self.window.days)
        return f"{day(self.start)} + {length} = {day(self.date)}"


_Limit = tuple[WindowName, str, str]  # with a kind of report and a product


def _limit(name: WindowName, kind: str, product: str, products: Products) -> _Limit:
    return name, kind, product and min(products.named((product,)))


def _last_day(deadline: Deadline) -> tuple[date, str]:
    return deadline.date, str(deadline.window)


class TermsInForce:
    def __init__(
        self,
        terms: Terms,
        taken_out: Collection[str],
        holidays: Collection[date],
        products: Products,
        working_days: Collection[date] = (),
        *,
        knows_the_eu: bool = False,  # runs of revision 1 replay without
    ) -> None:
        self._knows_the_eu = knows_the_eu
        self._working_days = working_days
        self.terms = terms
        self._holidays = holidays
        self._products = products
        self._schedule = products.named(terms.products)
        self._history: dict[object, list[Amendment]] = defaultdict(list)
        self._limited: dict[_Limit, Window | None] = {
            _limit(each.name, each.report_kind, each.product, products): each.window
            for each in terms.limited_windows
        }
        for amendment in sorted(terms.amendments, key=lambda a: (a.effective, id_order(a.id))):
            if amendment.id not in taken_out:
                name, kind = amendment.window_name, amendment.report_kind
                subject: object = name or products.named((amendment.product,))
                if name and (kind or amendment.product):
                    subject = limit = _limit(name, kind, amendment.product, products)
                    self._limited.setdefault(limit, None)
                self._history[subject].append(amendment)
        # A month of rows has few distinct dates.
        self.deadline = cache(self._deadline)
        self.send_deadline = cache(self._send_deadline)
        self.acknowledgement_deadline = cache(self._acknowledgement_deadline)
        self.logging_deadline = cache(self._logging_deadline)
        self._covers = cache(self._covers_any)
        self._limited_deadline = cache(self._most_specific_deadline)

    def deadline_to_send(self, row: CaseRow, day0: date, *, inbound: bool) -> Deadline:
        """E-14: the shortest of the windows that could be the row's."""
        if not self._limited:
            return self.send_deadline(inbound, row.seriousness, day0)
        names = _SEND_WINDOWS[inbound, row.seriousness]
        covered = tuple(name for name in row.products if self._covers((name,), row.day0))
        deadlines = (
            self._limited_deadline(names, kind, product, day0)
            for kind in ([row.report_kind] if row.report_kind else ["", *ReportKind])
            for product in sorted(
                self._products.named(covered or row.products or self.terms.products)
            )
            or [""]
        )
        return min(deadlines, key=_last_day)

    def has_a_fatal_window(self, on: date, *, inbound: bool) -> bool:
        names = {WindowName.FATAL, WindowName.INBOUND_FATAL} if inbound else {WindowName.FATAL}
        is_limited = any(name in names for name, _, _ in self._limited)
        return is_limited or any(self._window(name, on) for name in names)

    def covers_a_product_of(self, row: CaseRow) -> bool:
        return not row.products or self._covers(row.products, row.day0)

    def why_out_of_scope(self, row: CaseRow, *, inbound: bool) -> tuple[str, str] | None:
        """The rule and the reason, or None for a row in scope."""
        if row.products and not self._covers(row.products, row.day0):
            return "XR-3", f"{'; '.join(row.products)} is not in scope on day 0, {day(row.day0)}"
        countries = self.countries(inbound=inbound)
        is_in = row.country in countries or (
            self._knows_the_eu and may_lie_in(row.country, countries)
        )
        if countries and row.country and not is_in:
            return "E-1", f"{row.country} is not one of the countries {', '.join(countries)}"
        return None

    def countries(self, *, inbound: bool) -> tuple[str, ...]:
        return self.terms.inbound_countries if inbound else self.terms.outbound_countries

    def listing_deadline(self, sent: date) -> Deadline:
        """When the partner should have a transmission on its books (E-5)."""
        return self.acknowledgement_deadline(sent) or self.logging_deadline(sent)

    def _covers_any(self, names: tuple[str, ...], on: date) -> bool:
        for product in self._products.named(names):
            latest = self._latest_amendment(frozenset({product}), on)
            if latest.action is Action.ADD if latest else product in self._schedule:
                return True
        return False

    def _send_deadline(self, inbound: bool, seriousness: Seriousness, day0: date) -> Deadline:
        return self._first_deadline(_SEND_WINDOWS[inbound, seriousness], day0)

    def _most_specific_deadline(
        self, names: tuple[WindowName, ...], kind: str, product: str, day0: date
    ) -> Deadline:
        """The first tier that has a window decides. A more specific one of a later tier holds
        too, so that being fatal cannot lengthen a study's window."""
        found = []
        for tier, name in enumerate(names):
            for limit in {(name, k, p) for k in (kind, "") for p in (product, "")}:
                if specificity := bool(limit[1]) + bool(limit[2]):
                    latest = self._latest_amendment(limit, day0)
                    window = latest.window if latest else self._limited.get(limit)
                else:
                    window = self._window(name, day0)
                if window:
                    found.append((tier, specificity, self.deadline(day0, window)))
        first = min(tier for tier, _, _ in found)
        best = max(specificity for tier, specificity, _ in found if tier == first)
        return min(
            (due for tier, how, due in found if how > best or (tier, how) == (first, best)),
            key=_last_day,
        )

    def _logging_deadline(self, start: date) -> Deadline:
        return self._first_deadline((WindowName.LOGGING,), start)

    def _acknowledgement_deadline(self, sent: date) -> Deadline | None:
        window = self._window(WindowName.ACKNOWLEDGEMENT, sent)
        return self.deadline(sent, window) if window else None

    def _first_deadline(self, names: tuple[WindowName, ...], start: date) -> Deadline:
        for name in names:
            if window := self._window(name, start):
                return self.deadline(start, window)
        raise ValueError(f"an amendment leaves {self.terms.agreement} with no {names[-1]} window")

    def _window(self, name: WindowName, on: date) -> Window | None:
        latest = self._latest_amendment(name, on)
        return latest.window if latest else self.terms.window(name)

    def _latest_amendment(self, subject: object, on: date) -> Amendment | None:
        history = self._history.get(subject, [])
        effective = bisect_right(history, on, key=lambda amendment: amendment.effective)
        return history[effective - 1] if effective else None

    def _deadline(self, start: date, window: Window) -> Deadline:
        last = last_day_of(window, start, self._holidays, self._working_days)
        return Deadline(start, window, last)


def last_day_of(
    window: Window, start: date, holidays: Collection[date], working_days: Collection[date]
) -> date:
    if months := MONTHS_IN.get(window.following):
        begins = (start.year * 12 + start.month - 1) // months * months + months
        first, after = (date(m // 12, m % 12 + 1, 1) for m in (begins, begins + months))
        return min(first + timedelta(window.days), after) - timedelta(1)
    if not window.business:
        return start + timedelta(window.days)
    last, left = start, window.days
    while left:
        last += timedelta(1)
        is_open = last.weekday() < _SATURDAY or last in working_days
        left -= is_open and last not in holidays
    return last if window.cap is None else min(last, start + timedelta(window.cap))
