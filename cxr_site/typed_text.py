"""Checks on what people type, before it is stored."""

import re
from pathlib import PureWindowsPath

from django.core.exceptions import ValidationError

MAX_CHARACTERS = 10_000
MAX_NAME_CHARACTERS = 255
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f\ud800-\udfff]")


def optional_text(text: str, field: str = "reason", limit: int = MAX_CHARACTERS) -> str:
    if _UNSTORABLE.search(text):
        raise ValidationError({field: "This holds a character that is not text."})
    if len(text := text.strip()) > limit:
        raise ValidationError({field: f"Keep this within {limit:,} characters."})
    return text


def required_text(text: str, field: str = "reason", limit: int = MAX_CHARACTERS) -> str:
    if not (text := optional_text(text, field, limit)):
        raise ValidationError({field: f"Give the {field}."})
    return text


def file_name(name: str) -> str:
    """The last part of a path of any system, cut from the left so that its extension stays."""
    return _UNPRINTABLE.sub("\ufffd", PureWindowsPath(name).name)[-MAX_NAME_CHARACTERS:] or "file"
