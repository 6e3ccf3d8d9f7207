"""The languages of notes, and whether one is outside English by the phrase lists alone."""

import unicodedata

from reconcile.readers.phrases import phrases

ENGLISH = "en"
LANGUAGES = {ENGLISH: "English", "de": "German", "fr": "French", "es": "Spanish", "ja": "Japanese"}
UNTESTED = "untested"

_FOREIGN_LETTERS_THAT_MAKE_A_WORD = 3
_FOREIGN_WORDS_THAT_MAKE_A_SENTENCE = 3


def says(name: str, wording: str, language: str) -> bool:
    """Whether it has a phrase from that list. Notes in any language borrow English words."""
    lists = ("english",) if language == ENGLISH else ("english", "foreign")
    return any(phrases(name, one).search(wording.replace("_", " ")) for one in lists)


def is_foreign(text: str) -> bool:
    """Also true of an English note that quotes a foreign sentence. `text` is in lower case."""
    if not text.isascii():
        letters = (unicodedata.name(letter, "") for letter in text if letter.isalpha())
        if sum("LATIN" not in name for name in letters) >= _FOREIGN_LETTERS_THAT_MAKE_A_WORD:
            return True
    foreign = len({found[0] for found in phrases("common", "foreign").finditer(text)})
    return (
        foreign >= _FOREIGN_WORDS_THAT_MAKE_A_SENTENCE
        or foreign > len(phrases("common").findall(text))
        or phrases("out", "foreign").search(text) is not None
    )
