"""What differs between any two versions of a document, from the changes of those in between."""

from collections import defaultdict
from itertools import groupby

from labels.engine.changes import ChangeKind, marked_apart
from labels.models import LabelChange, LabelVersion
from labels.services.flags import as_stored


def changes_between(old: LabelVersion, new: LabelVersion) -> list[LabelChange]:
    """A passage that changed twice is one change, not stored. One that changed back is none."""
    versions = old.document.versions.filter(
        number__gt=old.number, number__lte=new.number, withdrawn_at=None
    )
    steps = LabelChange.objects.filter(version__in=versions).select_related("version")
    net: list[LabelChange] = []
    touched: dict[str, set[int]] = defaultdict(set)
    for number, group in groupby(steps.order_by("version_id", "pk"), lambda c: c.version.number):
        changes = list(group)
        earlier = defaultdict(list)
        for each in net:
            earlier[each.target["quote"]].append(each)
        again = {each.source["quote"] for each in changes} - {None}
        net = [each for each in net if each.target["quote"] not in again]
        for change in changes:
            before = earlier[change.source["quote"]] if change.source["quote"] else []
            net += [_joined(each, change) for each in before] or [change]
            for quote in filter(None, (change.source["quote"], change.target["quote"])):
                touched[quote].add(number)
    twice = {quote for quote, numbers in touched.items() if len(numbers) > 1}
    was, now = (_places(each) if twice else {} for each in (old, new))
    undone = {None, *(quote for quote in twice if was.get(quote) == now.get(quote))}
    distinct = {(each.source["quote"], each.target["quote"], each.why): each for each in net}
    return [each for (*quotes, _), each in distinct.items() if not undone.issuperset(quotes)]


def _joined(first: LabelChange, last: LabelChange) -> LabelChange:
    old, new = marked_apart(first.sides[0], last.sides[1])
    kind = ChangeKind.ADDED if old.quote is None else ChangeKind.CHANGED
    kind = ChangeKind.REMOVED if new.quote is None else kind
    return LabelChange(
        version=last.version,
        kind=kind,
        why=f"{kind.capitalize()}, in more than one step",
        source=as_stored(old),
        target=as_stored(new),
        section=last.section,
    )


def _places(version: LabelVersion) -> dict[str, list[tuple[str, str]]]:
    """Where each passage and heading stands. A list item means what its lead-in makes of it."""
    places = defaultdict(list)
    for section in (each for document in version.read() for each in document.sections):
        places[section.quote].append((section.name, ""))
        for passage in section.passages:
            places[passage.quote].append((section.name, passage.lead_in))
    return places
