"""The figures of the label check, as tables."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from evals.drift.scoring import Mark, SetScore, triaged
from evals.reports.tables import Table
from evals.statistics import Rate
from labels.engine.results import Flag, Side, Triage, Verdict

Figures = Mapping[str, Rate | float]


def set_figures(scores: Sequence[SetScore]) -> Figures:
    marks = [mark for one in scores for mark in one.marks]
    base = [flag for one in scores for flag in one.base]
    drifts, twins, harmless = (
        [mark for mark in marks if mark.edit.expect == expect]
        for expect in ("likely_error", "likely_deliberate", "none")
    )
    errors = len(triaged(base, Triage.LIKELY_ERROR))
    return {
        "Caught": Rate.of(bool(mark.hits) for mark in drifts),
        "As error or unclear": Rate.of(mark.raised for mark in drifts),
        "As error": Rate.of(mark.as_expected for mark in drifts),
        "Tight": Rate.of(mark.tight for mark in drifts),
        "Passed as consistent": Rate.of(mark.verdict is Verdict.CONSISTENT for mark in drifts),
        "Twins explained": Rate.of(mark.as_expected for mark in twins),
        "Harmless left alone": Rate.of(mark.as_expected for mark in harmless),
        "Base: errors": errors,
        "Base: unclear": len(triaged(base, Triage.UNCLEAR)),
        "False flags": errors + sum(len(mark.false) for mark in marks),
        "Of those, knock-on": sum(mark.knock_on for mark in marks),
    }


def figure_table(title: str, columns: Mapping[str, Figures], *, intervals: bool = False) -> Table:
    def cell(figure: Rate | float) -> str:
        if intervals and isinstance(figure, Rate) and figure.total:
            return f"{figure} ({figure.interval_text})"
        return str(figure)

    names = next(iter(columns.values()))
    rows = [(name, *(cell(figures[name]) for figures in columns.values())) for name in names]
    return Table(title, ("", *columns), rows)


def type_table(scores: Sequence[SetScore]) -> Table:
    by_type: dict[str, list[Mark]] = {}
    for one in scores:
        for mark in one.marks:
            by_type.setdefault(mark.edit.type, []).append(mark)
    rows = [(name, Rate.of(m.as_expected for m in marks)) for name, marks in by_type.items()]
    return Table("By type of edit", ("Type", "As expected"), sorted(rows, key=lambda row: row[0]))


def set_faults(score: SetScore) -> Iterator[str]:
    yield from open_flags(f"{score.name} base", score.base)
    for mark in score.marks:
        edit, where = mark.edit, f"{score.name} {mark.edit.id}"
        if not mark.as_expected and edit.expect != "none":
            yield f"{where} MISSED {edit.type} in {edit.document}: {edit.old!r} to {edit.new!r}"
            yield from (f"    {_described(flag)}" for flag in mark.hits)
        yield from open_flags(f"{where} FALSE", mark.false)


def open_flags(where: str, flags: Iterable[Flag]) -> Iterator[str]:
    for flag in flags:
        if flag.triage is not Triage.LIKELY_DELIBERATE:
            yield f"{where} {_described(flag)}"


def _described(flag: Flag) -> str:
    def shown(side: Side) -> str:
        return f"{side.name} {side.section!r} {side.quote!r}"

    cited = f" {flag.deviation}" if flag.deviation else ""
    sides = f"{shown(flag.source)} / {shown(flag.target)}"
    return f"{flag.triage}{cited} {flag.type} {flag.why!r}: {sides}"
