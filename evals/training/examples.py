"""Turns templates into training examples, varied afresh in every epoch."""

import re
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random

from evals.banks import LabelledNote, Template
from evals.banks.templates import PLACEHOLDER, SPECIMEN_VALUES
from reconcile.engine.records import INITIAL
from reconcile.readers.roles import ROLES_BY_KIND, Gist, Role, roles_in
from reconcile.readers.slots import MaskedNote, mask

_SHARE_THROUGH_CASE = 0.12
_SHARE_UNNAMED = 0.04
_SHARE_JOINED = 0.04
_SHARE_PASSED_ON = 0.3
_SHARE_WITH_ITS_CASE = 0.08
_SHARE_BY_POSITION = 0.05
_SHARE_WITH_A_BYSTANDER = 0.08
_SHARE_LISTED = 0.04
_SHARE_OF_ANOTHER_ROW = 0.25
_SHARE_MISSPELT = 0.1
_SHARE_UNACCENTED = 0.04

_PHRASES = tomllib.loads(Path(__file__).with_name("variations.toml").read_text(encoding="utf-8"))
_BELONGS_TO = {"ACK": ("CASE", "TX"), "TX": ("CASE",), "RX": ("PCASE",)}
_LONG_WORD = re.compile(r"(?<![{\w])[a-zà-ÿ]{6,}")
_UNACCENTED = str.maketrans(
    dict(zip("áàâçéèêëíîïñóôúùû", "aaaceeeeiiinoouuu", strict=True))
    | {"ä": "ae", "ö": "oe", "ü": "ue", "ß": "ss"}
)


@dataclass(frozen=True, slots=True)
class Example:
    note: MaskedNote
    roles: tuple[Role, ...]
    gist: Gist


def example_of(note: LabelledNote) -> Example:
    """An effect on an id that the text does not name teaches that the note cannot be grounded."""
    masked, roles = mask(note.text, note.ids), roles_in(note.effects)
    possible = {
        slot.id: roles[slot.id]
        for slot in masked.slots
        if roles.get(slot.id) in ROLES_BY_KIND[slot.kind]
    }
    if possible != roles:
        return Example(masked, (Role.NONE,) * len(masked.slots), Gist.UNNAMED)
    cast = tuple(roles.get(slot.id, Role.NONE) for slot in masked.slots)
    return Example(masked, cast, Gist.NAMED if roles else Gist.NOTHING)


def varied(template: Template, others: Sequence[Template], random: Random) -> LabelledNote:
    if random.random() < _SHARE_UNNAMED:
        return _unnamed(template, random)
    for share, vary in (
        (_SHARE_OF_ANOTHER_ROW, _of_another_row),
        (_SHARE_MISSPELT, _misspelt),
        (_SHARE_BY_POSITION, _by_position),
        (_SHARE_WITH_A_BYSTANDER, _with_a_bystander),
        (_SHARE_LISTED, _listed),
        (_SHARE_WITH_ITS_CASE, _with_its_case),
        (_SHARE_THROUGH_CASE, _through_its_case),
    ):
        if random.random() < share:
            template = vary(template, random)
    if random.random() < _SHARE_JOINED:
        template = _joined(template, random.choice(others), random)
    if random.random() < _SHARE_UNACCENTED:
        template = replace(template, text=template.text.translate(_UNACCENTED))
    values = {}
    # Only a follow-up is merged, and "initial" in the wording must not become the version.
    if "merge" not in f"{template.kind} {template.labels}" and not _names_the_initial(template):
        values["VER"] = random.choice(("FU1", "FU1", "FU1", "initial"))
    if random.random() < _SHARE_PASSED_ON:
        values["LOCAL"] = SPECIMEN_VALUES["CASE3"]
    return template.specimen(**values)


def _names_the_initial(template: Template) -> bool:
    note = template.specimen()
    return any(mention.id == INITIAL for mention in note.ids.mentions(note.text))


def _subject(template: Template) -> str | None:
    """The placeholder of the row or case that it is about, if it has no other of that kind."""
    for name in ("ACK", "RX", "TX", "AMD", "CASE", "PCASE"):
        if name in template.placeholders:
            alone = not template.placeholders & {f"{name}2", f"{name}3"}
            return name if alone and template.text.count(f"{{{name}}}") == 1 else None
    return None


def _of_another_row(template: Template, random: Random) -> Template:
    """What is routine for one kind of row is routine for any."""
    if template.kind != "none_routine" or not (name := _subject(template)):
        return template
    other = random.choice(("ACK", "TX", "RX", "CASE", "AMD"))
    if other in template.placeholders:
        return template
    return replace(template, text=template.text.replace(f"{{{name}}}", f"{{{other}}}"))


def _misspelt(template: Template, random: Random) -> Template:
    """A letter is dropped, doubled or swapped with the next."""
    if not (words := list(_LONG_WORD.finditer(template.text))):
        return template
    word = random.choice(words)
    text, place = template.text, random.randrange(word.start() + 2, word.end() - 1)
    one, following = text[place], text[place + 1]
    slip = random.choice((following, one + one + following, following + one))
    return replace(template, text=text[:place] + slip + text[place + 2 :])


def _by_position(template: Template, random: Random) -> Template:
    """Introduces two ids, and then speaks of "the former" or "the latter"."""
    phrases = _PHRASES[template.language]
    if not (name := _subject(template)) or re.search(
        phrases["has_a_position"], template.text, re.I
    ):
        return template
    pair = random.sample([f"{{{name}}}", f"{{{name}2}}"], 2)
    position = random.choice(phrases["positions"])[pair.index(f"{{{name}}}")]
    text = template.text.replace(f"{{{name}}}", position)
    introduction = random.choice(phrases["introductions"]).format(*pair)
    return replace(template, text=f"{introduction} {text}")


def _with_a_bystander(template: Template, random: Random) -> Template:
    if not (name := _subject(template)):
        return template
    aside = random.choice(_PHRASES[template.language]["bystanders"]).format(f"{{{name}2}}")
    return replace(template, text=_in_either_order(template.text, aside, random))


def _listed(template: Template, random: Random) -> Template:
    """Says of two or three ids what it said of one."""
    if not (name := _subject(template)) or template.placeholders - {name, "DATE"}:
        return template
    names = [name, f"{name}2", f"{name}3"][: random.choice((2, 3, 3))]
    *first, last = (f"{{{one}}}" for one in names)
    conjunction = _PHRASES[template.language]["conjunction"]
    listing = ", ".join(first) + random.choice((conjunction, conjunction, ", ")) + last
    labels = tuple(label.replace(name, one) for label in template.labels for one in names)
    return replace(template, text=template.text.replace(f"{{{name}}}", listing), labels=labels)


def _with_its_case(template: Template, random: Random) -> Template:
    name = _subject(template)
    if name not in _BELONGS_TO or template.placeholders & {"CASE", "PCASE", "TX"} - {name}:
        return template
    owner = random.choice(_BELONGS_TO[name])
    phrase = random.choice(_PHRASES[template.language]["of"]).format(f"{{{name}}}", f"{{{owner}}}")
    return replace(template, text=template.text.replace(f"{{{name}}}", phrase))


def _through_its_case(template: Template, random: Random) -> Template:
    phrases = _PHRASES[template.language]
    after_a_noun = rf"(?:{phrases['before_an_ack']})\{{ACK\}}|\{{ACK\}}'s"
    if template.placeholders & {"CASE", "TX"} or re.search(after_a_noun, template.text, re.I):
        return template
    phrase = random.choice(phrases["acks_through"])
    through = PLACEHOLDER.findall(phrase)[0]
    labels = tuple(
        f"void_ack_of {through}" if label == "void ACK" else re.sub(r"\bACK\b", through, label)
        for label in template.labels
    )
    return replace(template, text=template.text.replace("{ACK}", phrase), labels=labels)


def _unnamed(template: Template, random: Random) -> LabelledNote:
    """Describes the first exchange instead of naming it, and sometimes the others too."""
    everything = random.random() < 0.6 or any(name[-1] in "23" for name in template.affected)
    phrases = _PHRASES[template.language]["descriptions"]
    descriptions = {
        name: random.choice(phrases[stem])
        for name in sorted(template.placeholders)
        if (stem := name.rstrip("23")) in phrases and (everything or name == stem)
    }
    return template.specimen(**descriptions)


def _joined(template: Template, other: Template, random: Random) -> Template:
    """Two notes as one, the other moved to the third exchange."""
    if any(name[-1] in "23" or name == "VER" for name in other.placeholders) or any(
        name.endswith("3") for name in template.placeholders
    ):
        return template
    text = PLACEHOLDER.sub(
        lambda name: name[0] if name[1] == "DATE" else f"{{{name[1]}3}}", other.text
    )
    labels = tuple(re.sub(r"\b[A-Z]+\b", r"\g<0>3", label) for label in other.labels)
    text = _in_either_order(template.text, text, random)
    return replace(template, text=text, labels=template.labels + labels)


def _in_either_order(one: str, other: str, random: Random) -> str:
    sentences = [text if text[-1] in ".?!。？！" else f"{text}." for text in (one, other)]
    return " ".join(random.sample(sentences, 2))
