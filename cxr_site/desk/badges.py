"""A status in words, with a tone that only repeats what the words say."""

from typing import Literal

from django.utils.html import format_html
from django.utils.safestring import SafeString

Tone = Literal["good", "bad", "warn", "busy", "plain"]
_TONES: dict[Tone, str] = {
    "good": "reconciled pass paired done closed active arrived resent",
    "bad": "missing late mismatch failed overdue block rejected vanished",
    "warn": "out-of-scope duplicate unscoped unpaired awaiting_input",
    "busy": "running queued in_progress pending",
}
_TONE_OF = {word: tone for tone, words in _TONES.items() for word in words.split()}
_WORDS = {
    "out-of-scope": "Out of scope",
    "unscoped": "No agreement",
    "after_as_at": "After AS AT",
    "carried": "Carried over",
    "next_cycle": "Left to the next cycle",
    "no_pair": "Needs no pair",
}


def in_words(status: object) -> str:
    key = str(status).lower()
    return _WORDS.get(key) or key.replace("_", " ").capitalize()


def tone_of(status: object) -> Tone:
    return _TONE_OF.get(str(status).lower(), "plain")


def badge(status: object, words: str = "", tone: Tone | None = None) -> SafeString:
    tone = tone or tone_of(status)
    return format_html('<span class="badge {}">{}</span>', tone, words or in_words(status))
