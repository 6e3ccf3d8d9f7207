"""One set of terms for a period in which an agreement changed version.

The engine takes one version and its amendments. So the earliest version is the base, and each
later one becomes the amendments that lead to it. What no amendment can say is settled so that
no case is less late or less missing than under its own version, and is named as a compromise.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from itertools import count
from typing import Any

from agreements.contract.terms import Action, Amendment, LimitedWindow, Terms, Window, WindowName
from cxr_site.text import id_order, squash

Subject = str | WindowName  # a window, or squashed: a product or a limited window


@dataclass(frozen=True, slots=True)
class Combined:
    terms: Terms
    compromises: tuple[str, ...] = ()


def combine(versions: Sequence[Terms], *, extended: bool) -> Combined:
    """`versions` are in order of their effective dates."""
    terms, *later = versions
    if not later:
        return Combined(terms)
    for version in later:
        terms = replace(terms, amendments=_amendments_leading_to(version, terms, extended))
    changes: dict[str, Any] = {"formats": _union(version.formats for version in versions)}
    compromises = []
    for name in () if extended else WindowName:
        windows = {window for version in versions if (window := version.window(name))}
        if len(windows) > 1:
            changes[name.name.lower()] = shortest = min(windows, key=lambda window: window.days)
            compromises.append(f"The {name} window changed: the shortest, {shortest}, was used.")
    if len({version.calendar for version in versions}) > 1:
        changes["calendar"] = ""
        compromises.append("The holiday calendar changed: no public holiday was skipped.")
    for direction in ("outbound", "inbound"):
        lists = [getattr(version, f"{direction}_countries") for version in versions]
        if len({frozenset(countries) for countries in lists}) > 1:
            changes[f"{direction}_countries"] = _union(lists) if all(lists) else ()
            compromises.append(f"The {direction} countries changed: those of any version count.")
    return Combined(replace(terms, **changes), tuple(compromises))


def as_amended(terms: Terms, day: date) -> Terms:
    """The terms with their products and windows as they stand on a day."""
    state = _state(terms, day).values()
    windows = [(each.window_name, each) for each in state if each.window_name]
    general: dict[str, Any] = {n.name.lower(): a.window for n, a in windows if a.subject == n}
    return replace(
        terms,
        products=tuple(each.product for each in state if each.action is Action.ADD),
        limited_windows=tuple(
            LimitedWindow(name, each.window, each.report_kind, each.product)
            for name, each in windows
            if each.window and each.subject != name
        ),
        **general,
    )


def _amendments_leading_to(version: Terms, earlier: Terms, extended: bool) -> tuple[Amendment, ...]:
    day = version.effective or date.min
    before = _state(earlier, day - timedelta(days=1))
    after = _state(version, day)
    bridge = []
    for subject in {**before, **after}:
        old, new = before.get(subject), after.get(subject)
        if _holds(old) == _holds(new) or (isinstance(subject, WindowName) and not extended):
            continue
        if new:
            bridge.append(replace(new, effective=day))
        elif old and old.window_name:
            bridge.append(replace(old, id="", effective=day, window=None))
        elif old:
            bridge.append(Amendment("", Action.REMOVE, day, old.product))
    kept = [amendment for amendment in earlier.amendments if amendment.effective < day]
    coming = [amendment for amendment in _in_order(version) if amendment.effective > day]
    if {squash(one.id) for one in kept} & {squash(one.id) for one in coming}:
        # Ids settle ties on a date, so if one must be renumbered they all are, in their order.
        renumbered = {one.id for one in coming}
    else:
        renumbered = set()
    return (*kept, *_with_free_ids([*bridge, *coming], kept, renumbered, day))


def _state(terms: Terms, day: date) -> dict[Subject, Amendment]:
    """For each product and window, the amendment that says how it stands on a day."""
    printed = [Amendment("", Action.ADD, day, product) for product in terms.products]
    printed += [Amendment("", Action.WINDOW, day, "", n, terms.window(n)) for n in WindowName]
    printed += [
        Amendment("", Action.WINDOW, day, each.product, each.name, each.window, each.report_kind)
        for each in terms.limited_windows
    ]
    amended = [amendment for amendment in _in_order(terms) if amendment.effective <= day]
    return {_subject(entry): entry for entry in (*printed, *amended)}


def _subject(change: Amendment) -> Subject:
    is_general = change.window_name and change.subject == change.window_name
    return WindowName(change.subject) if is_general else squash(change.subject)


def _in_order(terms: Terms) -> list[Amendment]:
    return sorted(terms.amendments, key=lambda one: (one.effective, id_order(one.id)))


def _holds(entry: Amendment | None) -> Window | bool:
    return entry is not None and (entry.window or entry.action == Action.ADD)


def _with_free_ids(
    changes: Sequence[Amendment], kept: Sequence[Amendment], renumbered: set[str], day: date
) -> Iterator[Amendment]:
    """An amendment keeps its id where it can, so that a note can still take it out of force."""
    taken = {squash(one.id) for one in kept}
    used = taken | {squash(one.id) for one in changes}
    free = (id_ for n in count(1) if squash(id_ := f"AMD-{day:%Y%m%d}-{n}") not in used)
    new_ids: dict[str, str] = defaultdict(lambda: next(free))
    for change in changes:
        if not change.id:
            yield replace(change, id=next(free))
        elif change.id in renumbered or squash(change.id) in taken:
            yield replace(change, id=new_ids[change.id])
        else:
            yield change


def _union(lists: Iterable[tuple[str, ...]]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for names in lists for name in names))
