"""Holds an SmPC's or a leaflet's headings against the QRD template."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import pairwise

from labels.engine.documents import Document, Role, Section
from labels.engine.findings import Finding, error_if
from labels.engine.language import language, unaccented
from labels.engine.results import FlagType, Triage
from labels.engine.statements import heading_of


def heading_findings(target: Document, original: Document | None) -> Iterator[Finding]:
    """`original` is the document that `target` translates, if it is a translation."""
    template = language(target.language).headings.get(target.role, {})
    theirs = _numbered(original, template) if original else []
    ours = _numbered(target, template)

    def finding(why: str, number: str, section: Section | None, *, sure: bool = True) -> Finding:
        same = next((each for each in theirs if each.number == number), None)
        return Finding(
            FlagType.HEADING,
            error_if(sure),
            why,
            heading_of(same, original) if same and original else None,
            heading_of(section, target) if section else None,
        )

    for section in ours:
        pattern = _letters(template[section.number], keep=r"()|?.*")
        if not re.fullmatch(pattern, _letters(re.sub(r"\((\w)\)", "", section.heading))):
            why = f"This is not the QRD template's heading for section {section.number}"
            yield finding(why, section.number, section, sure=not _is_near(section, pattern))
    order = list(template)
    for before, section in pairwise(ours):
        if order.index(section.number) <= order.index(before.number):
            why = f"Section {section.number} comes after section {before.number}"
            yield finding(why, section.number, section)
            yield finding(why, before.number, before)
    present = {section.number for section in ours}
    for number in order:
        if number in present:
            continue
        why = f"The heading of section {number} is absent"
        if any(section.number == number for section in theirs):
            yield finding(why, number, None)
        elif not original and ours and (target.role == Role.LEAFLET or number.startswith("4.")):
            after = next((s for s in ours if order.index(s.number) > order.index(number)), ours[-1])
            yield Finding(
                FlagType.HEADING, Triage.LIKELY_ERROR, why, None, heading_of(after, target)
            )


def _numbered(document: Document, template: dict[str, str]) -> list[Section]:
    return [section for section in document.sections if section.number in template]


def _letters(text: str, keep: str = "") -> str:
    return re.sub(rf"[^a-z{re.escape(keep)}]", "", unaccented(text).replace("iz", "is"))


def _is_near(section: Section, pattern: str) -> bool:
    """Whether it is the template's with one word more, or with a slip."""
    words = section.heading.split()
    shorter = ("".join(words[:at] + words[at + 1 :]) for at in range(len(words)))
    if SequenceMatcher(None, _letters(pattern), _letters(section.heading)).ratio() > 0.95:
        return True
    return len(words) > 3 and any(re.fullmatch(pattern, _letters(each)) for each in shorter)
