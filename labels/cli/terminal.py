"""Results and previews as a person reads them in a terminal. A label's text is never markup."""

import io
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from rich import progress as bars
from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from labels.engine.documents import Document, Kind, LabelSet
from labels.engine.inputs import Progress
from labels.engine.results import Flag, Result, Side, Triage, Verdict
from labels.report import wording

_COLOURS = {
    Verdict.DRIFTED: "red",
    Verdict.REVIEW: "yellow",
    Verdict.CONSISTENT: "green",
    Triage.LIKELY_ERROR: "red",
    Triage.UNCLEAR: "yellow",
    Triage.LIKELY_DELIBERATE: "green",
}
_SIGNS = {Kind.LIST_ITEM: "-", Kind.TABLE_ROW: "|"}


class Terminal:
    def __init__(self) -> None:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="replace")
        self._console = Console(markup=False, emoji=False, highlight=False)
        self._summary = Table("Set", "Verdict", "Flags", box=None, pad_edge=False)

    @contextmanager
    def progress(self) -> Iterator[Progress]:
        columns = bars.TextColumn("{task.description}", markup=False), bars.BarColumn()
        is_hidden = not self._console.is_terminal
        with bars.Progress(
            *columns, console=self._console, transient=True, disable=is_hidden
        ) as bar:
            task = bar.add_task("Checking", total=None)
            yield lambda done, total, step: bar.update(
                task, completed=done, total=total, description=_text(step).plain
            )

    def add(self, label_set: LabelSet, result: Result) -> None:
        self._summary.add_row(_text(result.name), _verdict(result), wording.tally(result))
        for part in _report(label_set, result):
            self._console.print(part)

    def finish(self, sets: int) -> None:
        if sets > 1 and self._summary.row_count:
            self._console.print(self._summary)
            if refused := sets - self._summary.row_count:
                self._console.print(f"{refused} of {sets} sets could not be read.")

    def preview(self, documents: Sequence[Document], advice: str) -> None:
        if advice:
            self._console.print(_text(advice, "yellow"), end="\n\n")
        for document in documents:
            self._console.print(Text("\n").join(_preview(document)), end="\n\n", soft_wrap=True)


def _text(words: str, style: str = "") -> Text:
    """With control characters blanked, so that a file cannot drive the terminal."""
    return Text("".join(letter if letter.isprintable() else " " for letter in words), style)


def _verdict(result: Result) -> Text:
    return Text(result.verdict, f"bold {_COLOURS[result.verdict]}")


def _report(label_set: LabelSet, result: Result) -> Iterator[RenderableType]:
    for triage in Triage:
        if flags := [flag for flag in result.flags if flag.standing == triage]:
            yield Text(f"{wording.HEADINGS[triage]} ({len(flags)})", f"bold {_COLOURS[triage]}")
            yield from (Padding(_flag(flag), (0, 0, 1, 2), expand=False) for flag in flags)
    for heading, lines in wording.remarks(label_set, result).items():
        yield Text(heading, "bold")
        yield Padding(Text("\n").join(map(_text, lines)), (0, 0, 1, 2), expand=False)
    name = _text(result.name, "bold")
    yield Text.assemble(name, ": ", _verdict(result), f" ({wording.tally(result)})\n")


def _flag(flag: Flag) -> Table:
    table = Table.grid(padding=(0, 2))
    table.add_column(max_width=24, overflow="fold")
    table.add_column(overflow="fold")
    table.add_row(Text(flag.type, "bold"), _text(wording.reason(flag), "bold"))
    for side in (flag.source, flag.target):
        table.add_row(_text(wording.where(side), "cyan"), _quote(side))
    return table


def _quote(side: Side) -> Text:
    if side.quote is None:
        return Text(wording.ABSENT, "dim")
    quote = _text(side.quote)
    for start, end in side.marks:
        quote.stylize("bold underline", start, end)
    return quote


def _preview(document: Document) -> Iterator[Text]:
    about = ", ".join(filter(None, [document.role, document.language, document.title]))
    yield _text(f"{document.name} ({about})", "bold reverse")
    yield from (_text(note, "yellow") for note in document.notes)
    for position, section in enumerate(document.sections):
        if section.name:
            yield _text(f"{section.number} {section.heading}".strip(), "bold cyan")
        for passage in section.passages:
            sign = _SIGNS.get(passage.kind, " ")
            yield Text.assemble((f"  {passage.place:<15}", "dim"), f"{sign} ", _text(passage.text))
        for unread in document.unread:
            if unread.section == position:
                yield _text(f"  {unread.place:<15}! Not read: {unread.why}", "yellow")
