"""A status in words, with a tone that only repeats what the words say."""

from typing import Literal

from django.utils.html import format_html
from django.utils.safestring import SafeString

Tone = Literal["good", "bad", "warn", "busy", "plain"]
_TONE_OF: dict[str, Tone] = {}
_WORDS: dict[str, str] = {}


def add_tone(tone: Tone, statuses: str) -> None:
    """`statuses` are in lower case, with spaces between them. Any other is plain."""
    _TONE_OF.update(dict.fromkeys(statuses.split(), tone))


def add_words(status: str, words: str) -> None:
    """For a status whose stored name does not read well."""
    _WORDS[status] = words


add_tone("good", "done closed active")
add_tone("bad", "failed overdue rejected")
add_tone("busy", "running queued in_progress pending")


def in_words(status: object) -> str:
    key = str(status).lower()
    return _WORDS.get(key) or key.replace("_", " ").capitalize()


def tone_of(status: object) -> Tone:
    return _TONE_OF.get(str(status).lower(), "plain")


def badge(status: object, words: str = "", tone: Tone | None = None) -> SafeString:
    tone = tone or tone_of(status)
    return format_html('<span class="badge {}">{}</span>', tone, words or in_words(status))
