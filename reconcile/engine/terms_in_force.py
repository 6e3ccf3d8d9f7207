"""An agreement on a given day: its scope (R-8) and its deadlines (E-1)."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection
from datetime import date, timedelta
from functools import cache
from typing import NamedTuple

from agreements.contract.terms import Action, Amendment, Terms, Window, WindowName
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
        length = self.window if self.window.business else days(self.window.days)
        return f"{day(self.start)} + {length} = {day(self.date)}"


class TermsInForce:
    def __init__(
        self,
        terms: Terms,
        taken_out: Collection[str],
        holidays: Collection[date],
        products: Products,
    ) -> None:
        self.terms = terms
        self._holidays = holidays
        self._products = products
        self._schedule = products.named(terms.products)
        self._history: dict[object, list[Amendment]] = defaultdict(list)
        for amendment in sorted(terms.amendments, key=lambda a: (a.effective, id_order(a.id))):
            if amendment.id not in taken_out:
                subject = amendment.window_name or products.named((amendment.product,))
                self._history[subject].append(amendment)
        # A month of rows has few distinct dates.
        self.deadline = cache(self._deadline)
        self.send_deadline = cache(self._send_deadline)
        self.acknowledgement_deadline = cache(self._acknowledgement_deadline)
        self.logging_deadline = cache(self._logging_deadline)
        self._covers = cache(self._covers_any)

    def why_out_of_scope(self, row: CaseRow, *, inbound: bool) -> tuple[str, str] | None:
        """The rule and the reason, or None for a row in scope."""
        if row.products and not self._covers(row.products, row.day0):
            return "XR-3", f"{'; '.join(row.products)} is not in scope on day 0, {day(row.day0)}"
        countries = self.countries(inbound=inbound)
        if countries and row.country and row.country not in countries:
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
        if not window.business:
            return Deadline(start, window, start + timedelta(window.days))
        last, left = start, window.days
        while left:
            last += timedelta(1)
            left -= last.weekday() < _SATURDAY and last not in self._holidays
        if window.cap is not None:
            last = min(last, start + timedelta(window.cap))
        return Deadline(start, window, last)
