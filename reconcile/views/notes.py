"""A cycle's notes: each with its ids marked, and what it did."""

from collections.abc import Iterable
from typing import Any

from django.contrib import messages
from django.db.models import Q
from django.http import HttpResponseBase
from django.shortcuts import get_object_or_404
from django.utils.html import conditional_escape, format_html
from django.utils.safestring import SafeString

from cxr_site.desk.badges import badge
from cxr_site.desk.forms import ReasonForm
from cxr_site.desk.pages import form_page, posted, to
from cxr_site.desk.tables import Column, Filter, Table
from cxr_site.storage.lookups import AnyOf
from cxr_site.tenancy.access import TenantRequest, has_role, role_required
from cxr_site.tenancy.roles import Role
from reconcile.engine.effects import Certainty, effect_from_json
from reconcile.engine.mentions import IdKind
from reconcile.engine.plain_names import made_ids, plainly
from reconcile.forms.cycles import NoteForm
from reconcile.models import AddedNote, Cycle, Decision, RunNote
from reconcile.services.review.decisions import undecided
from reconcile.services.review.notes import add_note, withdraw_note
from reconcile.views import links
from reconcile.views.cycle import get_cycle

_NOT_ROWS = (IdKind.AMENDMENT, IdKind.PRODUCT, IdKind.VERSION, IdKind.LOCAL_CASE)


@role_required(Role.VIEWER, to_change=Role.ANALYST)
def notes(request: TenantRequest, cycle_id: int) -> HttpResponseBase:
    cycle = get_cycle(cycle_id)

    def add(typed: dict[str, Any]) -> str:
        add_note(cycle, by=request.actor, **typed)
        messages.success(request, "The note was added.")
        return request.path

    return form_page(
        request,
        NoteForm(posted(request)),
        add,
        "reconcile/cycle_notes.html",
        cycle=cycle,
        table=_table(cycle, may_decide=has_role(request, Role.ANALYST) and not cycle.frozen),
        added=cycle.added_notes.select_related("withdrawal"),
    )


@role_required(Role.ANALYST)
def withdraw(request: TenantRequest, addednote_id: int) -> HttpResponseBase:
    note = get_object_or_404(AddedNote, pk=addednote_id)
    back = to("cycle_notes", note.cycle_id)

    def act(typed: dict[str, Any]) -> str:
        withdraw_note(note, by=request.actor, **typed)
        messages.success(request, "The note was withdrawn.")
        return back

    return form_page(
        request,
        ReasonForm(posted(request)),
        act,
        title="Withdraw this note",
        lead=note.text,
        button="Withdraw",
        back=back,
        back_label="Notes",
    )


def marked(note: RunNote, cycle_id: int) -> SafeString:
    """The note's text, with each id marked, and linked if it names rows."""
    html, at = SafeString(""), 0
    for mention in sorted(note.mentions, key=lambda mention: mention["start"]):
        if mention["start"] < at:
            continue
        words = note.text[mention["start"] : mention["end"]]
        if not mention["held"]:
            mark = format_html('<mark class="unheld" title="Not in this cycle">{}</mark>', words)
        elif mention["kind"] in _NOT_ROWS:
            mark = format_html("<mark>{}</mark>", words)
        else:
            url = links.row(cycle_id, mention["id"])
            mark = format_html('<a href="{}"><mark>{}</mark></a>', url, words)
        html += conditional_escape(note.text[at : mention["start"]]) + mark
        at = mention["end"]
    return html + conditional_escape(note.text[at:])


def effects_in_words(effects: Iterable[object], note: RunNote | None = None) -> str:
    text = "; ".join(str(effect_from_json(effect)) for effect in effects) or "no effect"
    if note and (ids := made_ids(text)):
        rows = note.run.rows.filter(AnyOf("row_id", ids))
        text = plainly(text, {row.row_id: row.as_engine() for row in rows})
    return text[0].upper() + text[1:]


def what_it_did(note: RunNote) -> str:
    if note.after_as_at:
        return "No effect: it is dated after AS AT"
    if note.certainty == Certainty.UNREAD and not note.decided:
        return "Not read"
    return effects_in_words(note.applied, note)


def _table(cycle: Cycle, may_decide: bool) -> Table:
    run_id = cycle.current_run_id or 0
    decisions: dict[str, Decision] = {}
    to_review: set[str] = set()

    def fetch(page: list[RunNote]) -> None:
        run = page[0].run
        keys = {run.written_as.get(note.key, note.key): note.key for note in page}
        decisions.update({keys[d.key]: d for d in cycle.decisions.standing().filter(key__in=keys)})
        asked = undecided(cycle).filter(key__in=keys.values())
        to_review.update(asked.values_list("key", flat=True))

    def text(note: RunNote) -> SafeString:
        by = note.author
        if cycle.current_run and note.key in cycle.current_run.written_as:
            by += ". Its row ids have been renumbered since it was written."
        return format_html("{}<small>{}</small>", marked(note, cycle.pk), by)

    def reading(note: RunNote) -> SafeString:
        url = to("review", cycle.pk, item=note.key)
        if note.key in to_review:
            return format_html('<a href="{}">{}</a>', url, badge("", "To review", "warn"))
        if decision := decisions.get(note.key):
            who = format_html("Decided by {}: {}", decision.decided_by, decision.reason)
        else:
            is_sure = note.certainty == Certainty.SURE
            who = format_html("{}", "The reader" if is_sure else "The reader was not sure")
        change = format_html('<a href="{}">Change</a>', url) if may_decide else ""
        return format_html("{}<small>{}</small>", who, "" if note.after_as_at else change)

    shown = {
        "": ("All", Q()),
        "effect": ("With an effect", ~Q(applied=[])),
        "decided": ("Decided by a person", Q(decided=True)),
    }
    return Table(
        "Notes",
        [
            Column("Date", "date", "date", "date", minor=True),
            Column("Author", "author", on_page=False),
            Column("Note", "text", kind="prose", html=text),
            Column("What it did", what_it_did),
            Column("On whose reading", "decided", html=reading, in_export=False),
            Column("Decided by a person", "decided", on_page=False),
        ],
        RunNote.objects.filter(run=run_id),
        empty="No notes have been read for this cycle.",
        filters=[Filter("show", "Show", shown)],
        search=("text", "author"),
        search_hint="Words or ids",
        prepare=fetch,
    )
