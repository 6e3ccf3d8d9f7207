"""Whether a case's country lies in an agreement's territory."""

from collections.abc import Collection

# E2B's code for a case from somewhere in the European Economic Area.
_EU = "EU"
_MEMBERS = frozenset(
    {"AT", "BE", "BG", "CY", "CZ", "DE", "DK", "EE", "ES", "FI", "FR", "GR", "HR", "HU", "IE"}
    | {"IS", "IT", "LI", "LT", "LU", "LV", "MT", "NL", "NO", "PL", "PT", "RO", "SE", "SI", "SK"}
)


def may_lie_in(country: str, territory: Collection[str]) -> bool:
    if country == _EU:
        return _EU in territory or not _MEMBERS.isdisjoint(territory)
    return country in territory or (_EU in territory and country in _MEMBERS)
