"""The drop-downs with which a person corrects how a file was read."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from django import forms
from django.http import QueryDict

from agreements.contract.procedures import BLOCK_NAMES, Block
from agreements.models import Partner
from cxr_site.desk.forms import ReasonForm
from cxr_site.files.limits import MAX_ROWS
from reconcile.formats.listings.corrections import Correction
from reconcile.formats.listings.fields import REQUIRED_FIELDS, Field, fields_of, label
from reconcile.formats.listings.listing import Listing
from reconcile.formats.listings.mapping import CHECKED, ListingMapping
from reconcile.formats.listings.meanings import MEANINGS
from reconcile.models import DraftFile
from reconcile.services.intake.mappings import Mappings
from reconcile.services.intake.previews import Preview

NO_COLUMN = "#0"
MOST_VALUES = 30

Choices = list[tuple[str, str]]

_UNSETTLED = "Choose one"
_CONVENTIONS: dict[str, tuple[str, Choices]] = {
    "dates": ("03/06/2026 means", [("dmy", "3 June"), ("mdy", "6 March")]),
    "first_version": ("The initial report is numbered", [("0", "0"), ("1", "1")]),
    "encoding": (
        "The text is",
        [
            *(("cp1252", "Western European"), ("cp1250", "Central European")),
            *(("cp1251", "Cyrillic"), ("cp1253", "Greek"), ("cp1254", "Turkish")),
            *(("cp1255", "Hebrew"), ("cp1256", "Arabic"), ("cp1257", "Baltic")),
            *(("cp932", "Japanese"), ("cp949", "Korean")),
            *(("gb18030", "Simplified Chinese"), ("cp950", "Traditional Chinese")),
        ],
    ),
}


@dataclass(slots=True)
class Section:
    """The form's fields for one listing."""

    block: Block
    columns: dict[Field, forms.BoundField] = field(default_factory=dict)
    meanings: dict[tuple[Field, str], forms.BoundField] = field(default_factory=dict)
    conventions: dict[str, forms.BoundField] = field(default_factory=dict)
    replies: dict[str, forms.BoundField] = field(default_factory=dict)


class MappingForm(forms.Form):
    """An empty choice leaves the matter to the reader, so only a person's own choices are saved."""

    def __init__(self, draft: DraftFile, preview: Preview, data: QueryDict | None = None) -> None:
        super().__init__(data, auto_id=f"file-{draft.pk}-%s")
        self._draft, self._preview = draft, preview
        blocks = [(block.value, name) for block, name in BLOCK_NAMES.items()]
        self.holds = self._add(
            "block", "This file holds", "As its headings say", blocks, preview.upload.block
        )
        said = {s: block for block, mapping in preview.mappings.items() for s in mapping.sheets}
        sheets = (
            e.sheet for e in preview.listings if e.sheet in said or (e.problems and not e.block)
        )
        self.sheets = {
            sheet: self._add(
                f"sheet-{at}", f"The sheet “{sheet}” holds", _UNSETTLED, blocks, said.get(sheet)
            )
            for at, sheet in enumerate(dict.fromkeys(filter(None, sheets)))
        }
        self.sections = [
            self._section(block, found)
            for block in Block
            if (found := [e for e in preview.listings if e.block is block and not e.part_of])
        ]

    @property
    def block(self) -> Block | None:
        return Block(chosen) if (chosen := self.cleaned_data["block"]) else None

    def mappings(self) -> Mappings:
        """Less those for a listing that the file no longer is, and those that are already saved."""
        chosen = {s.block: self._mapping(s) for s in self.sections if self.block in (None, s.block)}
        for block in Block if self.sheets else ():
            held = [name for name, each in self.sheets.items() if self.data.get(each.name) == block]
            others = [name for name in self._in_use(block).sheets if name not in self.sheets]
            mapping = chosen.get(block, self._in_use(block))
            chosen[block] = replace(mapping, sheets=(*others, *held))
        return {
            block: mapping
            for block, mapping in chosen.items()
            if block in self._draft.mappings or mapping != self._in_use(block)
        }

    def _in_use(self, block: Block) -> ListingMapping:
        return self._preview.mappings.get(block) or ListingMapping()

    def _add(
        self, name: str, words: str, automatic: str, choices: Choices, initial: object
    ) -> forms.BoundField:
        initial = "" if initial is None else str(initial)
        if initial and initial not in dict(choices):
            choices = [*choices, (initial, initial)]
        self.fields[name] = forms.ChoiceField(
            label=words, choices=[("", automatic), *choices], initial=initial, required=False
        )
        if automatic == _UNSETTLED and not initial:
            self.fields[name].widget.attrs["aria-invalid"] = "true"
        return self[name]

    def _section(self, block: Block, listings: list[Listing]) -> Section:
        section, mapping = Section(block), self._in_use(block)
        # Where tables differ, the one with errors is the one that needs the choices.
        columns = max(listings, key=lambda each: (bool(each.columns), bool(each.errors))).columns
        repeats = Counter(column.heading for column in columns)
        headings = [
            (c.heading, c.heading)
            if repeats[c.heading] == 1 and c.heading != f"column {c.position}"
            else (f"#{c.position}", f"{c.heading} (column {c.position})")
            for c in columns
        ]
        found = {column.field: column.heading for column in columns}
        for name in fields_of(block) if columns else ():
            is_required = name in REQUIRED_FIELDS[block]
            automatic = _UNSETTLED if is_required else "Not found"
            if name in found:
                automatic = "Automatic" if name in mapping.columns else f"{found[name]} (found)"
            section.columns[name] = self._add(
                f"{block}-{name}",
                label(name, block).capitalize(),
                automatic,
                headings if is_required else [*headings, (NO_COLUMN, "No column")],
                (mapping.columns[name] or NO_COLUMN) if name in mapping.columns else "",
            )
        for name, written in list(dict.fromkeys(self._doubts(listings, mapping)))[:MOST_VALUES]:
            digest = hashlib.sha256(written.encode(errors="replace")).hexdigest()[:12]
            shown = f"“{written}”" if written else "left blank"
            section.meanings[name, written] = self._add(
                f"{block}-{name}-{digest}",
                f"{label(name, block).capitalize()} {shown} means",
                _UNSETTLED,
                _meanings(name),
                mapping.values.get(name, {}).get(written),
            )
        for at, asked in enumerate(q for each in listings for q in each.questions if q.reply):
            section.replies[asked.heading] = self._add(
                f"{block}-reply-{at}",
                asked.where if asked.reply == CHECKED else f"The column “{asked.heading}”",
                "Ask again",
                list(asked.choices),
                asked.reply,
            )
        for key, (words, choices) in _CONVENTIONS.items():
            section.conventions[key] = self._add(
                f"{block}-{key}", words, "Automatic", choices, getattr(mapping, key)
            )
        return section

    def _doubts(
        self, listings: list[Listing], mapping: ListingMapping
    ) -> Iterator[tuple[Field, str]]:
        """Values that could not be read, and those that a mapping already settles."""
        known = {n for part in self._preview.parts.values() for each in part for n in each.partners}
        for listing in listings:
            for error in listing.errors:
                if error.field in MEANINGS and error.value is not None:
                    yield error.field, error.value
            yield from ((Field.PARTNER, name) for name in listing.partners if name not in known)
        for name, values in mapping.values.items():
            yield from ((name, written) for written in values)

    def _mapping(self, section: Section) -> ListingMapping:
        typed, in_use = self.cleaned_data, self._in_use(section.block)
        columns = {n: c for n, c in in_use.columns.items() if n not in section.columns}
        for name, drop_down in section.columns.items():
            if heading := typed[drop_down.name]:
                columns[name] = None if heading == NO_COLUMN else heading
        values = {name: dict(settled) for name, settled in in_use.values.items()}
        for (name, written), drop_down in section.meanings.items():
            values.setdefault(name, {})[written] = typed[drop_down.name]
            if not typed[drop_down.name]:
                del values[name][written]
        chosen = {key: typed[drop_down.name] for key, drop_down in section.conventions.items()}
        replies = in_use.replies | {h: typed[each.name] for h, each in section.replies.items()}
        return ListingMapping.from_json(
            {
                "replies": {heading: reply for heading, reply in replies.items() if reply},
                "sheets": list(in_use.sheets),
                "columns": columns,
                "values": {name: settled for name, settled in values.items() if settled},
                "dates": chosen["dates"] or None,
                "first_version": int(chosen["first_version"]) if chosen["first_version"] else None,
                "encoding": chosen["encoding"] or None,
            }
        )


def _meanings(name: Field) -> Choices:
    if name is Field.PARTNER:
        return list(Partner.objects.values_list("code", "code"))
    return MEANINGS.get(name, [])


class CorrectionForm(ReasonForm):
    """It opens at the first faulty cell."""

    table = forms.TypedChoiceField(coerce=int)
    line = forms.IntegerField(min_value=1, max_value=MAX_ROWS * 10)
    column = forms.ChoiceField(required=False)
    text = forms.CharField(label="Read it as", required=False, max_length=500)

    field_order = ["table", "line", "column", "text"]

    def __init__(self, draft: DraftFile, preview: Preview, data: QueryDict | None = None) -> None:
        self.tables = [e for e in preview.listings if e.block and e.columns and not e.part_of]
        faults = (
            {"table": at, "line": error.line, "column": error.field}
            for at, table in enumerate(self.tables)
            for error in table.errors
            if error.line
        )
        super().__init__(data, initial=next(faults, {"table": 0}), auto_id=f"cell-{draft.pk}-%s")
        headings: dict[Field, dict[str, None]] = defaultdict(dict)
        for column in (column for table in self.tables for column in table.columns):
            if column.field:
                headings[column.field][column.heading] = None
        fields: dict[str, Any] = self.fields
        fields["column"].choices = [
            *((name.value, " or ".join(its_own)) for name, its_own in headings.items()),
            ("", "None: set the row aside"),
        ]
        fields["table"].choices = [
            (at, ", ".join(filter(None, [table.name, table.title])))
            for at, table in enumerate(self.tables)
        ]
        if len(self.tables) == 1:
            fields["table"].widget = forms.HiddenInput()

    def clean_text(self) -> str:
        text: str = self.cleaned_data["text"]
        if text and not self.cleaned_data.get("column"):
            raise forms.ValidationError("Choose its column, or clear this to set the row aside.")
        return text

    def correction(self) -> Correction:
        typed = self.cleaned_data
        table, name = (
            self.tables[typed["table"]],
            Field(typed["column"]) if typed["column"] else None,
        )
        text = typed["text"] if name else ""
        return Correction(table.sheet, typed["line"], name, text, typed["reason"], table.file)
