"""A note with placeholders for its ids, and the effects that it records once they are filled in.

CASE, TX and ACK are one exchange; so are PCASE, RX, LG and LOCAL (the log row's local case).
A suffix of 2 or 3 is another exchange. VER, AMD, PRD and DATE are a version, an amendment, a
product and a date. A label is a verb and placeholders: "void TX2", "merge PCASE VER LG".
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from reconcile.engine.effects import (
    AmendmentOut,
    Effect,
    Merge,
    Repoint,
    Void,
    VoidAcknowledgement,
    VoidCase,
)
from reconcile.engine.mentions import HeldIds, IdKind
from reconcile.readers.language import ENGLISH

PLACEHOLDER = re.compile(r"\{([A-Z]+[23]?)\}")

# The label of a template that states none: the first for which it has the placeholders.
_LABELS_BY_KIND = {
    "void_ack": ("void ACK", "void_ack_of TX", "void_ack_of CASE VER", "void_ack_of CASE"),
    "void_tx": ("void TX",),
    "void_rx": ("void RX",),
    "void_case": ("void CASE",),
    "void_pcase": ("void PCASE",),
    "void_case_version": ("void CASE VER",),
    "void_pcase_version": ("void PCASE VER",),
    "repoint": ("repoint ACK TX2", "repoint ACK CASE2"),
    "merge": ("merge RX LG", "merge PCASE VER LG"),
    "amendment_out": ("amendment_out AMD",),
}
_KINDS = {
    "TX": IdKind.TRANSMISSION,
    "ACK": IdKind.ACKNOWLEDGEMENT,
    "RX": IdKind.RECEIPT,
    "LG": IdKind.LOG_ROW,
    "AMD": IdKind.AMENDMENT,
    "CASE": IdKind.CASE,
    "PCASE": IdKind.PARTNER_CASE,
    "LOCAL": IdKind.LOCAL_CASE,
    "PRD": IdKind.PRODUCT,
}
_SPECIMEN_PREFIXES = {"CASE": "MAH-26", "PCASE": "PTR11-C", "LOCAL": "LOC-26"}
_SUFFIXES = ("", "2", "3")
SPECIMEN_VALUES = {
    name + suffix: f"{_SPECIMEN_PREFIXES.get(name, name)}-{4101 + number}"
    for name in _KINDS
    for number, suffix in enumerate(_SUFFIXES)
} | {"VER": "FU1", "VER2": "FU2", "DATE": "2026-06-17"}
_SPECIMEN_IDS = HeldIds(
    {
        kind: [SPECIMEN_VALUES[name + suffix] for suffix in _SUFFIXES]
        for name, kind in _KINDS.items()
    }
)


@dataclass(frozen=True, slots=True)
class LabelledNote:
    kind: str
    text: str
    ids: HeldIds
    effects: tuple[Effect, ...]


@dataclass(frozen=True, slots=True)
class Template:
    bank: str
    kind: str
    text: str
    labels: tuple[str, ...]
    language: str = ENGLISH

    @classmethod
    def labelled(
        cls,
        bank: str,
        kind: str,
        text: str,
        labels: Sequence[str] | None = None,
        language: str = ENGLISH,
    ) -> "Template":
        """Raises ValueError if the text lacks a placeholder that its label needs."""
        present = set(PLACEHOLDER.findall(text))
        if unknown := present - SPECIMEN_VALUES.keys():
            raise ValueError(f"unknown placeholder {min(unknown)}")
        if labels is None and not kind.startswith("none_"):
            usual = _LABELS_BY_KIND[kind]
            labels = [next((one for one in usual if _names(one) <= present), usual[0])]
        for label in labels or ():
            if not _names(label) <= present:
                raise ValueError(f"the text lacks a placeholder for {label!r}")
        return cls(bank, kind, text, tuple(labels or ()), language)

    @property
    def placeholders(self) -> frozenset[str]:
        return frozenset(PLACEHOLDER.findall(self.text))

    @property
    def affected(self) -> frozenset[str]:
        """The placeholders that its effects name."""
        return frozenset(name for label in self.labels for name in _names(label))

    def fill(self, values: Mapping[str, str]) -> tuple[str, tuple[Effect, ...]]:
        """The text and its effects. `values` needs every placeholder, without braces."""
        text = PLACEHOLDER.sub(lambda match: values[match[1]], self.text)
        return text, tuple(_effect(label, values) for label in self.labels)

    def specimen(self, **values: str) -> LabelledNote:
        """Filled with invented ids, for reading with no pack around it."""
        text, effects = self.fill(SPECIMEN_VALUES | values)
        return LabelledNote(self.kind, text, _SPECIMEN_IDS, effects)


def _names(label: str) -> set[str]:
    return set(label.split()[1:])


def _effect(label: str, values: Mapping[str, str]) -> Effect:
    verb, *names = label.split()
    version = next((values[name].upper() for name in names if name.startswith("VER")), "")
    match verb, [values[name] for name in names if not name.startswith("VER")]:
        case "void", [case] if "CASE" in names[0]:
            return VoidCase(case, version)
        case "void", [row]:
            return Void((row,))
        case "void_ack_of", [through]:
            return VoidAcknowledgement(through, version)
        case "repoint", [ack, case]:
            return Repoint(ack, case)
        case "merge", [receipt, log]:
            return Merge(receipt, log, version)
        case "amendment_out", [amendment]:
            return AmendmentOut(amendment)
    raise ValueError(f"not a label: {label!r}")
