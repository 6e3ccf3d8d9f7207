"""An agreement as a person would tell it."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date

from agreements.combining import as_amended
from agreements.contract.terms import Action, Amendment, Terms, Window, WindowName
from agreements.models import AgreementVersion
from cxr_site.desk.wording import day


@dataclass(frozen=True, slots=True)
class Change:
    effective: date | None
    title: str
    text: str


def sentences(terms: Terms, on: date | None = None) -> list[tuple[str, str]]:
    """Each term, under a heading. With a day, as the amendments leave it on that day."""
    terms = as_amended(terms, on) if on else terms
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
        acknowledged = f"The partner acknowledges each case {_in_time(terms.acknowledgement)}."
    told = [
        ("Products", ", ".join(terms.products) or "Schedule A lists none."),
        ("Outbound", we_send + _only_from(terms.outbound_countries)),
        ("Acknowledgement", acknowledged),
        ("Inbound", they_send + _only_from(terms.inbound_countries)),
        *(
            (_capital(each.label), f"Sent {_in_time(each.window)}.")
            for each in terms.limited_windows
        ),
        ("Intake log", f"We log each case {_in_time(terms.logging, ' of receiving it')}."),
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
    gravest = f"fatal or life-threatening cases {_in_time(fatal)}; other " if fatal else ""
    return (
        f"{who} {gravest}serious cases {_in_time(serious)}; and non-serious cases "
        f"{_in_time(non_serious)}. Each is counted from day 0."
    )


def _in_time(window: Window, counted_from: str = "") -> str:
    return str(window) if window.following else f"within {window}{counted_from}"


def _capital(text: str) -> str:
    return text[0].upper() + text[1:]


def _only_from(countries: tuple[str, ...]) -> str:
    return f" Only cases that occurred in {', '.join(countries)} are covered." if countries else ""


def _amended(amendment: Amendment) -> str:
    if amendment.action is Action.ADD:
        return f"{amendment.product} is added to schedule A."
    if amendment.action is Action.REMOVE:
        return f"{amendment.product} is taken off schedule A."
    name = amendment.window_name or ""
    window = f"The {name} window{amendment.subject.removeprefix(name)}"
    if amendment.window:
        return f"{window} becomes {amendment.window}."
    is_acknowledgement = name == WindowName.ACKNOWLEDGEMENT
    return "Acknowledgements are no longer required." if is_acknowledgement else f"{window} ends."
