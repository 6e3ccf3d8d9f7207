"""A document's passages, each with its topic, its surroundings and what code reads in it."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache
from itertools import zip_longest

from labels.engine.documents import Document, Kind, Passage, Role, Section
from labels.engine.language import Language, language
from labels.engine.wording import Wording, wording


class Topic(StrEnum):
    COMPOSITION = "composition"
    INDICATIONS = "indications"
    DOSING = "dosing"
    CONTRAINDICATIONS = "contraindications"
    WARNINGS = "warnings"
    INTERACTIONS = "interactions"
    PREGNANCY = "pregnancy"
    REACTIONS = "reactions"
    OVERDOSE = "overdose"
    STORAGE = "storage"
    # Under a heading that says nothing known. It may be safety text, so it is compared.
    UNKNOWN = "unknown"
    # What a US label says twice: its Highlights, and its advice to patients.
    HIGHLIGHTS = "highlights"
    ADVICE = "advice"
    # Pharmacology, trials and administrative text, which only a translation must follow.
    BACKGROUND = "background"


_BY_NUMBER = {
    Role.SMPC: {
        Topic.COMPOSITION: "1 2 3",
        Topic.INDICATIONS: "4.1",
        Topic.DOSING: "4.2",
        Topic.CONTRAINDICATIONS: "4.3",
        Topic.WARNINGS: "4.4 4.7",
        Topic.INTERACTIONS: "4.5",
        Topic.PREGNANCY: "4.6",
        Topic.REACTIONS: "4.8",
        Topic.OVERDOSE: "4.9",
        Topic.STORAGE: "6.3 6.4",
        Topic.BACKGROUND: "5 6.1 6.2 6.5 6.6 7 8 9 10 11 12",
    },
    Role.US_PI: {
        Topic.INDICATIONS: "1",
        Topic.DOSING: "2",
        Topic.COMPOSITION: "3",
        Topic.CONTRAINDICATIONS: "4",
        Topic.WARNINGS: "5",
        Topic.REACTIONS: "6",
        Topic.INTERACTIONS: "7",
        Topic.PREGNANCY: "8.1 8.2 8.3",
        Topic.OVERDOSE: "10",
        Topic.STORAGE: "16",
        Topic.ADVICE: "17",
        Topic.BACKGROUND: "9 11 12 13 14 15",
    },
    Role.LEAFLET: {
        Topic.INDICATIONS: "1",
        Topic.WARNINGS: "2",
        Topic.DOSING: "3",
        Topic.REACTIONS: "4",
        Topic.STORAGE: "5",
        Topic.COMPOSITION: "6",
    },
}
_BY_CODE = {
    "34066-1": Topic.WARNINGS,
    "34067-9": Topic.INDICATIONS,
    "34068-7": Topic.DOSING,
    "43678-2": Topic.COMPOSITION,
    "34070-3": Topic.CONTRAINDICATIONS,
    "43685-7": Topic.WARNINGS,
    "34071-1": Topic.WARNINGS,
    "42232-9": Topic.WARNINGS,
    "34084-4": Topic.REACTIONS,
    "34073-7": Topic.INTERACTIONS,
    "42228-7": Topic.PREGNANCY,
    "34088-5": Topic.OVERDOSE,
    "34069-5": Topic.STORAGE,
    "44425-7": Topic.STORAGE,
    "34076-0": Topic.ADVICE,
    "42230-3": Topic.ADVICE,
    "42231-1": Topic.ADVICE,
    "51945-4": Topic.BACKGROUND,
}
_FOR_PATIENTS = re.compile(r"medication guide|patient (?:info|counsel)|instructions for use", re.I)
_DO_NOT_TAKE = re.compile(
    r"(?:do not|don't|never|you (?:must|should) not) (?:take|use|give|inject|apply|be|receive)"
    r"|who (?:must|should) not|when not to"
    r"|.{0,40} (?:must|should|will) not (?:be )?(?:give|use|take|have)",
    re.I,
)
_LEAFLET_SUBHEADINGS = {
    Topic.WARNINGS: r"warnings|take special care|children|driving|talk to|.* contains ",
    Topic.INTERACTIONS: r"(?:taking |using )?other medicines|.* with (?:food|alcohol)",
    Topic.PREGNANCY: r"pregnancy|breast-?feeding|contraception",
}
_NO_HEADING = re.compile(r"\d|\b(?:is|are|was|were|has|have|may|can|must|should|causes|occurs?)\b")
_LONG_ACCOUNT = 15
_UNSAFE_TO_INHERIT = (Topic.COMPOSITION, Topic.BACKGROUND, Topic.UNKNOWN, Topic.INDICATIONS)


@dataclass(frozen=True, slots=True, eq=False)
class Statement:
    document: Document
    passage: Passage
    section: Section
    topic: Topic
    wording: Wording
    context: Wording  # the subheading, or else the heading of a subsection
    lead_in: Wording
    block: int  # shared by the statements under one subheading, or else of one paragraph

    @property
    def text(self) -> str:
        return self.passage.text

    @property
    def gist(self) -> str:
        """What the model is given. It reads capitals badly."""
        return re.sub(r"\b[^\W\d_a-zß-ÿ]{5,}\b", lambda word: word[0].capitalize(), self.text)

    @property
    def is_weighty(self) -> bool:
        """In a long account of trials, a translator is too free for a difference to be sure."""
        return self.topic != Topic.BACKGROUND or len(self.section.passages) < _LONG_ACCOUNT

    @property
    def is_of_the_core(self) -> bool:
        return self.document.role == Role.CCDS

    @property
    def is_of_a_part(self) -> bool:
        return bool(self.document.part)

    @property
    def is_heading(self) -> bool:
        return self.passage.index < 0


def heading_of(section: Section, document: Document) -> Statement:
    words = language(document.language)
    quote = section.quote or section.heading
    passage = Passage(section.heading, quote, Kind.LINE, -1, place=section.place)
    nothing = wording("", words)
    read = wording(passage.text, words)
    return Statement(document, passage, section, Topic.BACKGROUND, read, nothing, nothing, -1)


@lru_cache(32)
def statements(document: Document) -> tuple[Statement, ...]:
    words = language(document.language)
    found: list[Statement] = []
    for section, topic in zip(document.sections, section_topics(document), strict=True):
        last = None
        for passage, within, context in _placed(section, topic, document):
            opens = passage.text if passage.kind == Kind.LINE else context
            stands_alone = passage.kind in (Kind.LIST_ITEM, Kind.TABLE_ROW) or not opens
            place = passage.paragraph if stands_alone else opens
            block, last = found[-1].block if place == last else len(found), place
            if passage.columns and within != Topic.REACTIONS:
                context = " | ".join((context, *passage.columns))
            own, above, lead_in = (
                wording(e, words) for e in (passage.text, context, passage.lead_in)
            )
            found.append(Statement(document, passage, section, within, own, above, lead_in, block))
    return tuple(found)


def _placed(
    section: Section, topic: Topic, document: Document
) -> Iterator[tuple[Passage, Topic, str]]:
    """Each passage with its topic, and the subheading or heading that it is read under."""
    is_free = document.role in (Role.CCDS, Role.LOCAL) and topic in _UNSAFE_TO_INHERIT
    is_subsection = bool(section.parents) and document.role != Role.SMPC
    heading = section.heading if is_subsection or section.number == "6.3" else ""
    paragraph, run_in = -1, ""
    for passage, following in zip_longest(section.passages, section.passages[1:]):
        if document.role == Role.LEAFLET and section.number == "2":
            topic = _leaflet_topic(passage, topic)
        elif is_free and passage.kind == Kind.LINE and len(passage.text.split()) < 7:
            # A free heading that was read as a subheading must not hide safety text.
            topic = _worded(passage.text, language(document.language)) or topic
        if passage.paragraph != paragraph:
            paragraph = passage.paragraph
            run_in = passage.text if _is_a_run_in(passage, following, document) else ""
        is_listed = topic in (Topic.CONTRAINDICATIONS, Topic.INDICATIONS)
        yield passage, topic, heading if is_listed else run_in or passage.subheading or heading


def own_names(*documents: Document) -> frozenset[str]:
    """The keys of the brand and the substance, either of which may stand for the medicine."""
    opening: set[str] = set()
    common: set[str] = set()
    for document in documents:
        own = statements(document)
        title = [each for each in own[:4] if not each.text.endswith((".", ")")) or not each.block]
        first = [*title, *[each for each in own if each.topic == Topic.COMPOSITION][:4]]
        opening |= {key for each in first for key in each.wording.keys if key[0] == "~"}
        titles = (wording(e.heading, own[0].wording.language) for e in document.sections[:2] if own)
        opening |= {key for each in titles for key in each.keys if key[0] == "~"}
        places = {(key, id(each.section)) for each in own for key in each.wording.keys}
        common |= {key for key, count in Counter(key for key, _ in places).items() if count > 2}
    return frozenset(opening & common | {"itself"})


def _is_a_run_in(passage: Passage, following: Passage | None, document: Document) -> bool:
    """A subheading that opens its paragraph, and ends in a full stop."""
    is_continued = following is not None and following.paragraph == passage.paragraph
    if not is_continued or len(passage.text.split()) > 4 or _NO_HEADING.search(passage.text):
        return False
    # "Rifampicin decreases exposure" is a statement, however short.
    read = wording(passage.text, language(document.language))
    verbs = (
        e
        for e in read.terms
        if e.kind == "direction" and e.start > 0 and e.end < len(read.text) - 1
    )
    return not read.is_imperative and not any(read.said(each).endswith("s") for each in verbs)


def section_topics(document: Document) -> list[Topic]:
    words = language(document.language)
    topics = [_topic(section, document.role, words) for section in document.sections]
    # What precedes the first heading is a title, unless nothing else has a known topic.
    if set(topics) - {Topic.UNKNOWN, Topic.BACKGROUND} and document.role != Role.CARTON:
        for at, section in enumerate(document.sections):
            if topics[at] != Topic.UNKNOWN or section.number or (at > 1 and section.heading):
                break
            topics[at] = Topic.BACKGROUND
    return topics


def _topic(section: Section, role: Role, words: Language) -> Topic:
    headings = (*section.parents, section.heading)
    if role == Role.CARTON:
        return Topic.UNKNOWN
    if any(heading.upper().startswith("HIGHLIGHTS") for heading in headings):
        return Topic.HIGHLIGHTS
    if any(heading.upper().endswith(": CONTENTS") for heading in map(_bare, headings)):
        return Topic.BACKGROUND
    if role != Role.LEAFLET and any(map(_FOR_PATIENTS.match, headings)):
        return Topic.ADVICE
    worded = next(filter(None, (_worded(heading, words) for heading in headings)), None)
    if role == Role.US_PI and worded and worded != Topic.DOSING and "." not in section.number:
        return _BY_CODE.get(section.code) or _us_topic(section, worded)
    for topic, numbers in _BY_NUMBER.get(role, {}).items():
        if any(f"{section.number}.".startswith(f"{number}.") for number in numbers.split()):
            return topic
    own = _worded(section.heading, words)
    if worded == Topic.DOSING and own == Topic.PREGNANCY:
        return own
    return _BY_CODE.get(section.code) or worded or Topic.UNKNOWN


def _us_topic(section: Section, worded: Topic) -> Topic:
    return Topic.BACKGROUND if section.heading.upper() == "DESCRIPTION" else worded


def _bare(heading: str) -> str:
    return heading.rstrip("* ")


def _worded(heading: str, words: Language) -> Topic | None:
    return next(
        (Topic(topic) for topic, each in words.topics.items() if re.search(each, heading, re.I)),
        None,
    )


def _leaflet_topic(passage: Passage, current: Topic) -> Topic:
    """A leaflet's section 2 holds four topics, under subheadings."""
    if passage.kind not in (Kind.LINE, Kind.SENTENCE):
        return current
    is_first = passage.kind == Kind.LINE or passage.text.endswith(":")
    if current == Topic.WARNINGS and is_first and _DO_NOT_TAKE.match(passage.text):
        return Topic.CONTRAINDICATIONS if len(passage.text.split()) < 12 else current
    if passage.kind == Kind.LINE or len(passage.text.split()) < 5:
        for topic, subheading in _LEAFLET_SUBHEADINGS.items():
            if re.match(subheading, passage.text, re.I):
                return topic
    return current
