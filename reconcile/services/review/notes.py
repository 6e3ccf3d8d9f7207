"""Notes that are written at the desk."""

from dataclasses import asdict
from datetime import date

from django.core.exceptions import ValidationError

from agreements.validators import validate_day
from cxr_site.audit import trail
from cxr_site.errors import ConflictError
from cxr_site.files.limits import MAX_NOTE_CHARACTERS
from cxr_site.tenancy.actors import Actor
from cxr_site.tenancy.roles import Role
from cxr_site.tenancy.scope import current_tenant
from cxr_site.typed_text import optional_text, required_text
from reconcile.engine.mentions import HeldIds
from reconcile.models import AddedNote, Cycle, Run, Withdrawal
from reconcile.services.cycles.lifecycle import changing
from reconcile.services.review.named_rows import Span, spans_in

DEFAULT_AUTHOR = "safety desk"
MAX_AUTHOR_CHARACTERS = 60


def add_note(
    cycle: Cycle, text: str, *, by: Actor, author: str = "", day: date | None = None
) -> AddedNote:
    """With no `day` the note is dated today, or AS AT if that has passed, so that it counts."""
    by.require(Role.ANALYST)
    # On one line, as a pack prints a note.
    text = " ".join(required_text(text, "text", MAX_NOTE_CHARACTERS).split())
    author = " ".join(optional_text(author, "author", MAX_AUTHOR_CHARACTERS).split())
    if ":" in author:
        raise ValidationError({"author": "Leave the colon out: it ends the author in a pack."})
    rows = _rows_named(cycle, text)
    with changing(cycle, by=by, why="A note was added"):
        day = day or min(current_tenant().today(), cycle.as_at)
        validate_day(day)
        said = {"date": day, "author": author or DEFAULT_AUTHOR, "text": text}
        note = cycle.added_notes.standing().filter(**said).first()
        if note is None:  # a second copy would outlive the withdrawal of the first
            note = AddedNote.objects.create(cycle=cycle, rows=rows, added_by=by.label, **said)
            after = trail.snapshot(note, "date", "author", "text")
            trail.record("note.added", note, by=by, after=after, within=cycle)
    return note


def withdraw_note(note: AddedNote, *, by: Actor, reason: str) -> Withdrawal:
    with changing(note.cycle, by=by, why="A note was withdrawn"):
        reason = required_text(reason)
        if Withdrawal.objects.filter(note=note).exists():
            raise ConflictError("This note has been withdrawn already.")
        made = Withdrawal.objects.create(note=note, reason=reason, withdrawn_by=by.label)
        before = trail.snapshot(note, "date", "author", "text")
        trail.record("note.withdrawn", note, by=by, before=before, reason=reason, within=note.cycle)
    return made


def _rows_named(cycle: Cycle, text: str) -> list[Span]:
    """In the run that the writer can see."""
    run = Run.objects.filter(current_for=cycle).first()
    if run is None:
        return []
    return spans_in(run, list(map(asdict, HeldIds.of(run.read_input().pack).mentions(text))))
