"""Answers as a person reads them in a terminal. Users' text is never taken for markup."""

import io
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.progress import track
from rich.table import Table
from rich.text import Text

from agreements.contract.procedures import EXTENDED, OPTIONAL_BLOCKS
from reconcile.engine.effects import Certainty
from reconcile.engine.records import CaseRow, Pack
from reconcile.engine.results import PASS, RECONCILED, Answer, Choice, NoteOutcome
from reconcile.engine.wording import counted, some_of

_MOST_SHOWN = 100
_CERTAINTIES = {
    Certainty.UNSURE: "unsure",
    Certainty.UNREAD: "not read",
    Certainty.UNGROUNDED: "cannot be tied to a row",
}


class Report:
    def __init__(self, *, summary_only: bool) -> None:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="replace")
        self._console = Console(markup=False, emoji=False, highlight=False)
        self._summary_only = summary_only
        self._summary = Table("Pack", "Partner", "Verdict", box=None, pad_edge=False)
        for heading in ("Findings", "To review"):
            self._summary.add_column(heading, justify="right")
        self._summary.add_column("Gate")
        self._gates: Counter[str] = Counter()

    def track(self, paths: Sequence[Path]) -> Iterable[Path]:
        is_shown = len(paths) > 1 and self._console.is_terminal
        return track(
            paths, "Reconciling", console=self._console, transient=True, disable=not is_shown
        )

    def add(self, pack: Pack, result: Answer) -> None:
        self._gates[result.gate] += 1
        self._summary.add_row(
            _text(result.pack),
            _text(result.partner),
            _verdict(result.verdict),
            str(len(result.findings)),
            str(len(result.review)),
            _gate(result.gate),
        )
        if not self._summary_only:
            for part in _report(pack, result):
                self._console.print(part)

    def finish(self, refused: int) -> None:
        packs = self._gates.total()
        if packs and (self._summary_only or packs + refused > 1):
            counts = [f"{count} {gate}" for gate, count in sorted(self._gates.items())]
            counts += [f"{refused} refused"] if refused else []
            self._console.print(self._summary)
            self._console.print(f"\n{counted(packs + refused, 'pack')}: {', '.join(counts)}")


def _report(pack: Pack, result: Answer) -> Iterator[RenderableType]:
    period = f"{pack.cycle_start} to {pack.cycle_end}, as at {pack.as_at}"
    yield Text.assemble(
        _text(pack.id, "bold"), _text(f"  {pack.partner}  {period}  {pack.procedure}")
    )
    yield Text.assemble("\nVerdict ", _verdict(result.verdict), "   Gate ", _gate(result.gate))
    yield _text(result.why)
    yield from _section("Findings", _findings(result))
    yield from _section("Notes", [_note(outcome) for outcome in result.notes])
    yield from _section("To review", _review(result))
    yield from _section("Warnings", [("!", _text(warning)) for warning in result.warnings])
    yield from _section("Checked", _checked(pack, result), numbered=False)
    yield ""


def _section(
    title: str, rows: Sequence[tuple[RenderableType, Text]], *, numbered: bool = True
) -> Iterator[RenderableType]:
    if not rows:
        return
    table = Table.grid(padding=(0, 2))
    table.add_column(overflow="fold")
    table.add_column(overflow="fold")
    for row in rows[:_MOST_SHOWN]:
        table.add_row(*row)
    if len(rows) > _MOST_SHOWN:
        table.add_row("", f"and {len(rows) - _MOST_SHOWN:,} more, which --json lists")
    yield Text(f"\n{title} ({len(rows):,})" if numbered else f"\n{title}", "bold")
    yield Padding(table, (0, 0, 0, 2), expand=False)


def _findings(result: Answer) -> list[tuple[Text, Text]]:
    rows = []
    for finding in sorted(result.findings, key=lambda each: result.exceptions.index(each.kind)):
        row = finding.row
        case = row.case if isinstance(row, CaseRow) else row.reference
        where = "; ".join([finding.rule, *filter(None, finding.sources)])
        words = Text.assemble(
            _text(f"{row.id}  {case} {row.version}  "),
            _text(f"({where})", "dim"),
            "\n",
            _text(finding.arithmetic),
        )
        rows.append((_verdict(finding.kind), words))
    return rows


def _note(outcome: NoteOutcome) -> tuple[str, Text]:
    words = _text(outcome.note.text)
    for mention in outcome.mentions:
        words.stylize("cyan", mention.start, mention.end)
    did = "; ".join(map(str, outcome.applied)) or "no effect"
    if outcome.after_as_at:
        did += ": dated after AS AT"
    elif outcome.certainty in _CERTAINTIES:
        did += f" ({_CERTAINTIES[outcome.certainty]})"
    style = "bold" if outcome.applied else "dim"
    return str(outcome.note.date), Text.assemble(words, "\n", _text(f"-> {did}", style))


def _review(result: Answer) -> list[tuple[Text, Text]]:
    notes = {outcome.note.id: outcome.note for outcome in result.notes}
    rows = []
    for entry in result.review:
        note = notes.get(entry.subject)
        subject = f"{note.date} note" if note else entry.subject
        lines = [_text(entry.reason), *(_choice(choice) for choice in entry.choices)]
        if note:
            lines.insert(0, _text(f'"{note.text}"', "italic"))
        rows.append((_text(subject, "yellow"), Text("\n").join(lines)))
    return rows


def _choice(choice: Choice) -> Text:
    changes = [f"adds {some_of(choice.adds)}"] if choice.adds else []
    changes += [f"clears {some_of(choice.clears)}"] if choice.clears else []
    verdict = _verdict(choice.verdict) if choice.verdict else Text("not worked out")
    detail = f" ({'; '.join(changes)})" if changes else ""
    return Text.assemble(_text(f"- {choice.label}: "), verdict, _text(detail, "dim"))


def _checked(pack: Pack, result: Answer) -> list[tuple[str, Text]]:
    unsent = sum(bool(row.unsent) for row in pack.transmissions)
    sent, received = len(pack.transmissions) - unsent, len(pack.receipts)
    acknowledged = len({pair.row.id for pair in result.ack_pairs})
    logged = len({pair.row.id for pair in result.log_pairs})
    not_given = [block for block in OPTIONAL_BLOCKS if block not in result.checked]
    rows = {
        "Outbound": f"{counted(sent, 'transmission')}, {acknowledged:,} acknowledged",
        "Not sent": counted(unsent, "row") if unsent else "",
        "Inbound": f"{counted(received, 'receipt')}, {logged:,} logged",
        "Pending": some_of(result.pending, 20),
        "Unpaired": some_of(result.unpaired, 20),
        "Void": some_of(result.void, 20),
        "Replaced": some_of(result.replaced, 20),
        "Amendments": some_of(result.amendments, 20),
        "Listings": ", ".join(result.checked),
        "Not given": ", ".join(not_given) if pack.procedure == EXTENDED else "",
        "Reader": result.reader if result.notes else "",
    }
    return [(label, _text(value)) for label, value in rows.items() if value]


def _verdict(verdict: str) -> Text:
    return Text(verdict, "bold green" if verdict == RECONCILED else "bold red")


def _gate(gate: str) -> Text:
    return Text(gate, "bold green" if gate == PASS else "bold yellow")


def _text(words: str, style: str = "") -> Text:
    """With control characters blanked, so that a file cannot drive the terminal."""
    if not words.isprintable():
        words = "".join(letter if letter.isprintable() else " " for letter in words)
    return Text(words, style)
