"""Which terms of an agreement the base procedure cannot apply."""

from agreements.contract.terms import Action, Terms, WindowName

BASE_WINDOWS = (
    WindowName.SERIOUS,
    WindowName.NON_SERIOUS,
    WindowName.ACKNOWLEDGEMENT,
    WindowName.LOGGING,
)


def extended_terms(terms: Terms) -> list[str]:
    """The terms that only PXR-2026E knows, in words."""
    windows = {name: window for name in WindowName if (window := terms.window(name))}
    present = {
        **{f"the {name} window": name not in BASE_WINDOWS for name in windows},
        "business days": any(window.business for window in windows.values()),
        "a day of the following month or quarter": any(w.following for w in windows.values()),
        "windows for a kind of report or a product": bool(terms.limited_windows),
        "an amendment with several changes": len({a.id for a in terms.amendments})
        < len(terms.amendments),
        "acknowledgements not required": terms.acknowledgement is None,
        "a holiday calendar": bool(terms.calendar),
        "countries": bool(terms.outbound_countries or terms.inbound_countries),
        "a WINDOW amendment": any(change.action == Action.WINDOW for change in terms.amendments),
    }
    return [term for term, is_present in present.items() if is_present]
