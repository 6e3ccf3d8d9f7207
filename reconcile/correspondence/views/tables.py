"""The tables of letters, replies and evidence."""

from django.db.models import Q, QuerySet
from django.http import HttpRequest
from django.utils.html import format_html
from django.utils.safestring import SafeString

from cxr_site.desk.badges import Tone, badge
from cxr_site.desk.pages import to
from cxr_site.desk.tables import Column, Filter, Table
from cxr_site.desk.wording import count, day, period
from cxr_site.tenancy.access import has_role
from cxr_site.tenancy.roles import Role
from cxr_site.tenancy.scope import current_tenant
from reconcile.correspondence.models import Evidence, Letter, LetterKind, PartnerReply

_TONES: dict[str, Tone] = {"drafted": "warn", "sent": "busy", "overdue": "bad", "answered": "good"}
_REPLY_TONES: dict[str, Tone] = {"waiting": "warn", "accepted": "good"}
_CYCLE = (
    Column("Partner", "cycle.partner.code", "cycle__partner__code", "id"),
    Column(
        "Cycle",
        lambda row: period(row.cycle.start, row.cycle.end),
        "cycle__end",
        link=lambda row: to("cycle_correspondence", row.cycle_id),
    ),
)


def letter_badge(letter: Letter) -> SafeString:
    is_a_sent_chaser = letter.chases_id and letter.sent_on
    return badge(
        letter.status, tone="plain" if is_a_sent_chaser else _TONES.get(letter.status, "plain")
    )


def reply_badge(reply: PartnerReply) -> SafeString:
    return badge(reply.status, tone=_REPLY_TONES.get(reply.status, "plain"))


_LETTER = (
    Column("Message", Letter.get_kind_display, link=lambda row: to("letter", row.pk)),
    Column("Status", "status", html=letter_badge),
    Column("Sent", "sent_on", "sent_on", "date"),
    Column("Due", "due_on", "due_on", "date", minor=True),
    Column("Answered", "answered_on", "answered_on", "date", minor=True),
    Column("Days waited", "age", kind="number"),
)
_REPLY = (
    Column("Reply", PartnerReply.get_kind_display, link=lambda row: to("partner_reply", row.pk)),
    Column("Status", PartnerReply.get_status_display, html=reply_badge),
    Column("Received", "received_on", kind="date"),
    Column("From", "person", minor=True),
)


def letters_of(letters: QuerySet[Letter]) -> Table:
    empty = "Nothing has been asked of the partner."
    return Table("Requests", _LETTER, letters, empty, prefix="letters_", exportable=False)


def every_letter(select: str) -> Table:
    live = Q(closed_on=None, answered_on=None)
    unsent, unanswered = live & Q(sent_on=None), live & Q(due_on__isnull=False)
    shown = {
        "open": ("To send, or unanswered", unsent | unanswered),
        "drafted": ("To send", unsent),
        "unanswered": ("Unanswered", unanswered),
        "overdue": ("Overdue", live & Q(due_on__lt=current_tenant().today())),
        "all": ("All", Q()),
    }
    return Table(
        "Requests",
        (*_CYCLE, *_LETTER),
        Letter.objects.select_related("cycle__partner"),
        "No request is open.",
        [Filter("show", "Show", shown), Filter.on("kind", "Message", "kind", LetterKind.choices)],
        search=["cycle__partner__code", "cycle__partner__name"],
        search_hint="Partner",
        select=select,
    )


def replies_of(replies: QuerySet[PartnerReply], *, with_cycle: bool = False) -> Table:
    columns = (*_CYCLE, *_REPLY) if with_cycle else _REPLY
    return Table(
        "Replies", columns, replies, "Nothing has come.", prefix="replies_", exportable=False
    )


def evidence_table(request: HttpRequest, rows: QuerySet[Evidence]) -> Table:
    may_open = has_role(request, Role.ANALYST)

    def state(row: Evidence) -> str:
        if row.withdrawn_at:
            return f"Withdrawn on {day(row.withdrawn_at)}: {row.withdrawal_reason}"
        link = '<a href="{}">Withdraw<span class="unseen"> {}</span></a>'
        return format_html(link, to("evidence_withdraw", row.pk), row) if may_open else ""

    columns = (
        Column(
            "File",
            "file_name",
            link=lambda row: to("evidence_file", row.pk) if may_open and row.original_id else None,
        ),
        Column(
            "About",
            lambda row: row.finding.case if row.finding else "The cycle",
            link=lambda row: to("finding", row.finding_id) if row.finding_id else None,
        ),
        Column("Description", "description", kind="prose", minor=True),
        Column("Attached", lambda row: f"{day(row.added_at)}, {row.added_by}", minor=True),
        Column("State", state),
    )
    return Table(
        "Evidence", columns, rows, "Nothing is attached.", prefix="evidence_", exportable=False
    )


def waited(letter: Letter) -> str:
    if not (letter.sent_on and letter.due_on):
        return ""
    ago = f"{count(letter.age, 'day')} ago" if letter.age else "today"
    return f"sent {ago}, due {day(letter.due_on)}"
