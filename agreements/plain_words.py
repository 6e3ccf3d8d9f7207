"""An agreement as a person would tell it."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date

from agreements.contract.terms import Action, Amendment, Terms, Window
from agreements.models import AgreementVersion
from cxr_site.desk.wording import day


@dataclass(frozen=True, slots=True)
class Change:
    effective: date | None
    title: str
    text: str


def sentences(terms: Terms) -> list[tuple[str, str]]:
    """Each term, under a heading."""
    inbound_serious = terms.inbound_serious or terms.serious
    we_send = _sending("We send", terms.fatal, terms.serious, terms.non_serious)
    they_send = _sending(
        "The partner sends",
        terms.inbound_fatal or terms.fatal,
        inbound_serious,
        terms.inbound_non_serious or terms.non_serious,
    )
    acknowledged = "The partner need not acknowledge what we send."
    if terms.acknowledgement:
        acknowledged = f"The partner acknowledges each case within {terms.acknowledgement}."
    told = [
        ("Products", ", ".join(terms.products) or "Schedule A lists none."),
        ("Outbound", we_send + _only_from(terms.outbound_countries)),
        ("Acknowledgement", acknowledged),
        ("Inbound", they_send + _only_from(terms.inbound_countries)),
        ("Intake log", f"We log each case within {terms.logging} of receiving it."),
        ("Holidays", terms.calendar and f"Business days skip the holidays of {terms.calendar}."),
        ("Formats", ", ".join(terms.formats)),
        *((a.id, f"From {day(a.effective)}: {_amended(a)}") for a in terms.amendments),
    ]
    return [(heading, text) for heading, text in told if text]


def history(versions: Iterable[AgreementVersion]) -> list[Change]:
    """Versions and their amendments, latest first."""
    changes = []
    for version in versions:
        changes.append(Change(version.effective, str(version), "This version takes effect."))
        changes += [Change(a.effective, a.id, _amended(a)) for a in version.as_terms().amendments]
    return sorted(changes, key=lambda change: change.effective or date.min)[::-1]


def _sending(who: str, fatal: Window | None, serious: Window, non_serious: Window) -> str:
    gravest = f"fatal or life-threatening cases within {fatal}; other " if fatal else ""
    return (
        f"{who} {gravest}serious cases within {serious}; and non-serious cases within "
        f"{non_serious}. Each is counted from day 0."
    )


def _only_from(countries: tuple[str, ...]) -> str:
    return f" Only cases that occurred in {', '.join(countries)} are covered." if countries else ""


def _amended(amendment: Amendment) -> str:
    if amendment.action is Action.ADD:
        return f"{amendment.product} is added to schedule A."
    if amendment.action is Action.REMOVE:
        return f"{amendment.product} is taken off schedule A."
    if amendment.window is None:
        return "Acknowledgements are no longer required."
    return f"The {amendment.window_name} window becomes {amendment.window}."
