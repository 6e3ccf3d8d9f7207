"""Chooses note templates, from the development banks or from the frozen one and never both."""

from collections import defaultdict
from collections.abc import Iterable
from random import Random

from evals.banks import Template, development_banks, frozen_bank
from reconcile.readers.language import ENGLISH

DEVELOPMENT, FROZEN = WORDINGS = ("development", "frozen")
_ABOUT_AN_ACK = ("void_ack", "repoint", "none_ack", "none_repoint")
_SUBJECTS = {
    "none_ack": {"ACK", "TX", "CASE"},
    "none_tx": {"TX", "CASE"},
    "none_rx": {"RX", "PCASE"},
    "none_repoint": {"ACK", "TX", "CASE"},
    "none_merge": {"RX", "PCASE"},
    "none_amendment": {"AMD"},
}


class Wording:
    def __init__(self, name: str, *, indirect_acks: bool, language: str = ENGLISH) -> None:
        """With `indirect_acks`, a note names an acknowledgement only through its exchange."""
        self._by_kind: dict[str, list[Template]] = defaultdict(list)
        for template in _templates(name, language):
            if len(template.labels) <= 1 and _has_its_subject(template):
                self._by_kind[template.kind].append(template)
        for kind in _ABOUT_AN_ACK:
            templates = self._by_kind[kind]
            chosen = [one for one in templates if _is_indirect(one) == indirect_acks]
            self._by_kind[kind] = chosen or templates

    def choose(self, kind: str, rng: Random, *, on_file: bool) -> Template:
        templates = self._by_kind[kind]
        if not on_file:
            templates = [one for one in templates if "{AMD" not in one.text]
        return rng.choice(templates)


def _templates(name: str, language: str) -> Iterable[Template]:
    if name == FROZEN:
        return frozen_bank(language)
    return (template for bank in development_banks(language).values() for template in bank)


def _has_its_subject(template: Template) -> bool:
    """A decoy must name the row that its twin would change."""
    return template.kind not in _SUBJECTS or bool(_SUBJECTS[template.kind] & template.placeholders)


def _is_indirect(template: Template) -> bool:
    return not any(name.startswith("ACK") for name in template.affected or template.placeholders)
