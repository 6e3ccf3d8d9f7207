"""How what a pack prints differs from what is on file for its partner."""

from collections.abc import Iterable

from agreements.contract.terms import OnFile, Terms, WindowName
from reconcile.engine.records import Pack


def differences(pack: Pack, on_file: OnFile) -> list[str]:
    printed, filed = {"procedure": pack.procedure}, {"procedure": on_file.procedure}
    if on_file.terms and pack.terms:
        printed |= _described(pack.terms)
        filed |= _described(on_file.terms)
    elif on_file.terms:
        printed["agreement"], filed["agreement"] = "NOT ON FILE", on_file.terms.agreement
    return [
        f"{name}: the pack has {printed.get(name) or 'none'}, "
        f"on file is {filed.get(name) or 'none'}"
        for name in printed | filed
        if printed.get(name, "").casefold() != filed.get(name, "").casefold()
    ]


def _described(terms: Terms) -> dict[str, str]:
    changes: dict[str, list[str]] = {}
    for each in terms.amendments:
        changes.setdefault(f"amendment {each.id.upper()}", []).append(
            " ".join(str(each).split()[1:])
        )
    return {
        "agreement": terms.agreement,
        "version": terms.version,
        "effective date": str(terms.effective or ""),
        "schedule A": _listed(terms.products),
        **{f"{name} window": str(terms.window(name) or "") for name in WindowName},
        "formats": _listed(terms.formats),
        "calendar": terms.calendar,
        "outbound countries": _listed(terms.outbound_countries),
        "inbound countries": _listed(terms.inbound_countries),
        **{f"{each.label} window": str(each.window) for each in terms.limited_windows},
        **{name: _listed(texts) for name, texts in changes.items()},
    }


def _listed(names: Iterable[str]) -> str:
    return ", ".join(sorted(set(names), key=str.casefold))
