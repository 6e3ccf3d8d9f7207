"""Invented sets: consistent labels as text files, and the edits that make them drift."""

import csv
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from cxr_site.files.problems import BadInputError, Problem, quoted

_SETS = Path(__file__).parent / "sets"
_LOG, _DRIFTS = "deviations.csv", "drifts.jsonl"


class LogLine(BaseModel, frozen=True):
    id: str
    document: str
    section: str
    description: str
    approved: str


class Edit(BaseModel, frozen=True):
    id: str
    type: str
    document: str
    old: str
    new: str
    reference: str | None = None  # what the followed document says, if it says anything
    expect: Literal["likely_error", "likely_deliberate", "none"]
    log: LogLine | None = None


@dataclass(frozen=True, slots=True)
class InventedSet:
    name: str
    texts: Mapping[str, str]  # by stem
    log: tuple[LogLine, ...]
    edits: tuple[Edit, ...]

    @classmethod
    def load(cls, folder: Path) -> "InventedSet":
        try:
            texts = {path.stem: _read(path) for path in sorted(folder.glob("*.txt"))}
            edits = tuple(_edits(folder / _DRIFTS, texts))
            return cls(folder.resolve().name, texts, tuple(_log(folder / _LOG)), edits)
        except UnicodeDecodeError as error:
            raise BadInputError([Problem(str(folder), "has a file that is not UTF-8")]) from error

    def edited(self, edit: Edit) -> "InventedSet":
        text = self.texts[edit.document].replace(edit.old, edit.new)
        log = (*self.log, edit.log) if edit.log else self.log
        return InventedSet(self.name, {**self.texts, edit.document: text}, log, ())

    def write(self, folder: Path) -> None:
        """Only what a user would have, so that a checker cannot see the answers."""
        for stem, text in self.texts.items():
            (folder / f"{stem}.txt").write_bytes(text.encode())
        with (folder / _LOG).open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, list(LogLine.model_fields))
            writer.writeheader()
            writer.writerows(line.model_dump() for line in self.log)


def shipped_sets(*, frozen: bool = False) -> list[Path]:
    """The frozen ones are for final figures, never for tuning."""
    kind = "frozen" if frozen else "development"
    return sorted(path.parent for path in _SETS.glob(f"{kind}/*/{_DRIFTS}"))


def followed(stem: str) -> str:
    """The stem of the document that this one follows."""
    role, _, language = stem.partition("-")
    if role in ("smpc", "leaflet", "carton") and stem != "smpc-en":
        return "smpc-en" if language == "en" else f"{role}-en"
    return "ccds"


def _read(path: Path) -> str:
    return path.read_text(encoding="utf-8-sig")


def _log(path: Path) -> Iterator[LogLine]:
    rows = csv.DictReader(_read(path).splitlines(keepends=True) if path.exists() else ())
    for row in rows:
        try:
            yield LogLine.model_validate(row)
        except ValidationError as error:
            raise _refusal(path, rows.line_num, _cause(error)) from error


def _edits(path: Path, texts: Mapping[str, str]) -> Iterator[Edit]:
    for number, line in enumerate(_read(path).split("\n"), start=1):
        if not line.strip():
            continue
        try:
            edit = Edit.model_validate_json(line)
        except ValidationError as error:
            raise _refusal(path, number, _cause(error)) from error
        if fault := _fault(edit, texts):
            raise _refusal(path, number, fault)
        yield edit


def _fault(edit: Edit, texts: Mapping[str, str]) -> str:
    if edit.document not in texts:
        return f"there is no text file for {quoted(edit.document)}"
    if (count := texts[edit.document].count(edit.old)) != 1:
        return f"{quoted(edit.old)} must occur once in {edit.document}, and occurs {count} times"
    if edit.old == edit.new:
        return "the edit changes nothing"
    if edit.reference and edit.reference not in texts.get(followed(edit.document), ""):
        return f"the reference {quoted(edit.reference)} is not in {followed(edit.document)}"
    if edit.expect == "likely_deliberate" and not edit.log:
        return "a twin needs its line of the log"
    return ""


def _cause(error: ValidationError) -> str:
    return "; ".join(": ".join([*map(str, one["loc"]), one["msg"]]) for one in error.errors())


def _refusal(path: Path, line: int, cause: str) -> BadInputError:
    return BadInputError([Problem(f"{path}, line {line}", cause)])
