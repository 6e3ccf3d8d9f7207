"""Exports with one line for each reaction. Lines that differ only in those are one report."""

from collections import defaultdict

from reconcile.engine.wording import counted
from reconcile.formats.listings.fields import USUAL_FIELDS, Field
from reconcile.formats.listings.grid import SERIOUSNESS_FIELDS, Grid
from reconcile.formats.vocabulary import has_sign


def join_reactions(grid: Grid) -> None:
    if not (Field.SERIOUSNESS in USUAL_FIELDS[grid.block] and Field.CASE in grid.cells):
        return
    used, header = grid.match.used, grid.table.header
    reactions = [
        at for at, heading in enumerate(header) if at not in used and has_sign("reaction", heading)
    ]
    cases = grid.cells[Field.CASE]
    if not reactions or (len(set(cases)) == len(cases) and all(cases)):
        return
    free = {*reactions, *(at for at, name in used.items() if name in SERIOUSNESS_FIELDS)}
    free.update(at for at, kind in enumerate(grid.match.kinds) if kind == "line_number")
    reports = list(
        zip(*(grid.table.column(at) for at in range(len(header)) if at not in free), strict=True)
    )
    told = list(zip(*map(grid.table.column, reactions), strict=True))
    # A reaction that comes twice shows that the report does.
    firsts: dict[tuple[str, ...], list[int]] = defaultdict(list)
    seen: dict[object, int] = defaultdict(int)
    joined, above = [], None
    for place in grid.rows():
        report = reports[place]
        if not any(report):
            # Some exports print a report's own cells on its first line only.
            if above is not None and any(told[place]):
                grid.join(place, above)
                joined.append(place)
            continue
        copy = seen[report, told[place]]
        seen[report, told[place]] += 1
        if copy < len(firsts[report]) and any(told[place]):
            above = firsts[report][copy]
            grid.join(place, above)
            joined.append(place)
        else:
            above = place
            firsts[report].append(place)
    if joined:
        message = "is a further reaction of a report above, and no row of its own"
        grid.warn(joined[0], f"{message} ({counted(len(joined), 'such line')} in all)")
