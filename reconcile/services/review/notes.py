"""Notes that are written at the desk."""

from datetime import date

from django.core.exceptions import ValidationError

from agreements.validators import validate_day
from cxr_site.audit import trail
from cxr_site.files.limits import MAX_NOTE_CHARACTERS
from cxr_site.tenancy.actors import Actor
from cxr_site.tenancy.scope import current_tenant
from cxr_site.typed_text import optional_text, required_text
from reconcile.models import AddedNote, Cycle
from reconcile.services.cycles.lifecycle import changing

DEFAULT_AUTHOR = "safety desk"
MAX_AUTHOR_CHARACTERS = 60


def add_note(
    cycle: Cycle, text: str, *, by: Actor, author: str = "", day: date | None = None
) -> AddedNote:
    """With no `day` the note is dated today, or AS AT if that has passed, so that it counts."""
    with changing(cycle, by=by, why="A note was added"):
        # On one line, as a pack prints a note.
        text = " ".join(required_text(text, "text", MAX_NOTE_CHARACTERS).split())
        author = " ".join(optional_text(author, "author", MAX_AUTHOR_CHARACTERS).split())
        if ":" in author:
            raise ValidationError({"author": "Leave the colon out: it ends the author in a pack."})
        day = day or min(current_tenant().today(), cycle.as_at)
        validate_day(day)
        note = AddedNote.objects.create(
            cycle=cycle, date=day, author=author or DEFAULT_AUTHOR, text=text, added_by=by.label
        )
        after = trail.snapshot(note, "date", "author", "text")
        trail.record("note.added", note, by=by, after=after, within=cycle)
    return note
