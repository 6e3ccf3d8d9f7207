"""What was not compared, and whether it may hold safety text."""

from collections.abc import Iterator, Sequence

from labels.engine.documents import Document, LabelSet, Role
from labels.engine.language import language
from labels.engine.pairs import Pair
from labels.engine.results import NotCompared
from labels.engine.statements import Topic, section_topics
from labels.engine.vectors import digest


def gaps(label_set: LabelSet, pairs: Sequence[Pair]) -> Iterator[NotCompared]:
    for document in label_set.documents:
        own = [pair for pair in pairs if document is pair.source or document is pair.target]
        is_translated = any(pair.is_translation for pair in own)
        topics = section_topics(document)
        if not any(document.passages()):
            yield _gap(document, "It has no text", safety=document.role != Role.ANNEX)
        elif not own:
            why = "The set has no document that it follows, or that follows it"
            yield _gap(document, why, safety=document.role != Role.ANNEX)
        elif not language(document.language).is_known:
            yield _gap(
                document,
                f"The check has no words for the language “{document.language}”. It compared "
                "figures and looked for missing passages, but did not compare negation, "
                "obligation, opposites, names, numbers in words or headings",
            )
        for unread in document.unread:
            at = unread.section
            is_known = at is not None and at < len(topics)
            section = document.sections[at].name if at is not None and is_known else ""
            is_background = at is not None and is_known and topics[at] == Topic.BACKGROUND
            is_safety = not (is_background and section)
            yield _gap(document, unread.why, section, unread.place, safety=is_safety)
        if own and not is_translated:
            for each, topic in zip(document.sections, topics, strict=True):
                if topic == Topic.BACKGROUND and each.passages and each.name:
                    why = "Only a translation is compared in this section"
                    yield _gap(document, why, each.name, each.place, safety=False)
    for name in label_set.ignored:
        why = "Its name gives it no role, so it was ignored"
        yield NotCompared(digest(repr((name, why))), name, name, why, safety=False)


def _gap(
    document: Document, why: str, section: str = "", place: str = "", *, safety: bool = True
) -> NotCompared:
    """A decision on it lasts only while the text around it is unchanged."""
    around = (each for each in document.sections if section in ("", each.name))
    text = [passage.text for each in around for passage in each.passages]
    key = digest(repr((document.name, why, section, place, text)))
    return NotCompared(key, document.stem, document.name, why, section, place, safety)
