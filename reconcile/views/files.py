"""Where a file's rows went, the rows that wait for a place, and what has been remembered."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import Q, Sum
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST, require_safe

from agreements.models import Partner
from cxr_site.desk.forms import ReasonForm
from cxr_site.desk.pages import form_page, posted, refusals_as_messages, render_page, to
from cxr_site.desk.tables import Column, Table
from cxr_site.desk.wording import count, listed, period
from cxr_site.tenancy.access import TenantRequest, role_required
from cxr_site.tenancy.roles import Role
from reconcile.forms.cycles import NilMonthsForm
from reconcile.forms.uploads import CoverForm, PartnerField
from reconcile.models import FileShare, Reply, SourceFile
from reconcile.services.cycles import nil_months
from reconcile.services.cycles.lifecycle import open_cycle
from reconcile.services.cycles.periods import period_of, unopened
from reconcile.services.intake import misfiling, replies, stating, unplaced
from reconcile.services.intake.account import Why, account_of, account_of_file
from reconcile.services.intake.files import cycles_fed_by
from reconcile.views.wording import block_names

CYCLES_NAMED = 30


class PlacingForm(forms.Form):
    partner = PartnerField(Partner.objects.all(), label="These rows are for", empty_label="Choose")


@role_required(Role.VIEWER)
@require_safe
def file(request: TenantRequest, sourcefile_id: int) -> HttpResponseBase:
    shown = get_object_or_404(SourceFile, pk=sourcefile_id)
    account = [] if shown.withdrawn_at else account_of_file(shown)
    context = {
        "file": shown,
        "account": sorted(account, key=lambda went: not went.why),
        "covers": covers_in_words(shown.shares.all()),
        "set_aside": sum(rows for _, rows in shown.set_aside),
        "successor": SourceFile.objects.filter(replaces=shown).first(),
    }
    return render_page(request, "reconcile/file.html", context)


@role_required(Role.ANALYST)
def cover(request: TenantRequest, sourcefile_id: int) -> HttpResponseBase:
    shown = get_object_or_404(SourceFile, pk=sourcefile_id)
    shares = list(shown.shares.all())
    first, last = next((share.covers for share in shares if share.covers), (None, None))

    def state(typed: dict[str, Any]) -> str:
        covers = typed.pop("covers_from"), typed.pop("covers_to")
        stating.state_cover(shown, covers, by=request.actor, **typed)
        messages.success(request, f"Recorded that {shown} covers {period(*covers)}.")
        return to("file", shown.pk)

    form = CoverForm(
        posted(request),
        is_shared=shown.partner is None and not shown.all_partners,
        rows_from=min((day for share in shares for day in share.rows_by_day), default=None),
        initial={"covers_from": first, "covers_to": last},
    )
    lead = "The days for which it has every row. It supplies the cycles within them, and no others."
    title, back = f"State what {shown} covers", to("file", shown.pk)
    return form_page(request, form, state, title=title, lead=lead, back=back, button="State it")


@role_required(Role.VIEWER)
@require_safe
def unplaced_rows(request: TenantRequest) -> HttpResponseBase:
    account, like = unplaced.waiting(), request.GET.get("like", "")
    if partner := next((each for each in Partner.objects.all() if str(each.pk) == like), None):
        account += account_of(misfiling.set_aside_like(partner))
    return render_page(request, "reconcile/unplaced.html", {"account": account})


@role_required(Role.ANALYST)
def place(request: TenantRequest, fileshare_id: int) -> HttpResponseBase:
    share = get_object_or_404(FileShare, pk=fileshare_id)

    def give(typed: dict[str, Any]) -> str:
        unplaced.give_to(share, typed["partner"], by=request.actor)
        messages.success(request, f"The rows have gone to {typed['partner']}.")
        return to("file", share.file_id)

    return form_page(
        request,
        PlacingForm(posted(request)),
        give,
        title=f"Who is “{share.named}”?" if share.named else "Whose are the rows with no partner?",
        lead="Rows with this name go to that partner, in every file and from now on.",
        back=to("unplaced"),
        button="Place the rows",
    )


@role_required(Role.ANALYST)
@require_POST
def open_cycles(request: TenantRequest, fileshare_id: int) -> HttpResponseBase:
    share = get_object_or_404(FileShare, pk=fileshare_id)
    with refusals_as_messages(request):
        for went in account_of([share]):
            if went.why is Why.NO_CYCLE and (partner := share.partner):
                opened = partner.cycles.values_list("start", "end")
                for days in unopened(partner, opened, *period_of(partner, went.first)):
                    cycle = open_cycle(partner, *days, by=request.actor)
                    messages.success(
                        request, f"Opened {partner}, {period(cycle.start, cycle.end)}."
                    )
    return redirect("file", share.file_id)


@role_required(Role.ANALYST)
def set_aside(request: TenantRequest, fileshare_id: int) -> HttpResponseBase:
    share = get_object_or_404(FileShare, pk=fileshare_id)

    def act(typed: dict[str, Any]) -> str:
        unplaced.set_aside(share, by=request.actor, reason=typed["reason"])
        return to("file", share.file_id)

    return form_page(
        request,
        ReasonForm(posted(request)),
        act,
        title=f"Set aside {count(share.unplaced, 'row')} of {share.file}",
        lead="They will hold up no cycle. If their partner or cycle appears, they still go to it.",
        back=to("unplaced"),
        button="Set them aside",
    )


@role_required(Role.ANALYST)
@require_POST
def take_up(request: TenantRequest, fileshare_id: int) -> HttpResponseBase:
    share = get_object_or_404(FileShare, pk=fileshare_id)
    with refusals_as_messages(request):
        unplaced.take_up(share, by=request.actor)
    return redirect("file", share.file_id)


@role_required(Role.ANALYST)
def nil(request: TenantRequest) -> HttpResponseBase:
    def confirm(typed: dict[str, Any]) -> str:
        nil_months.confirm(typed["cycles"], by=request.actor, reason=typed["reason"])
        messages.success(
            request, f"Confirmed {count(len(typed['cycles']), 'cycle')} with no cases."
        )
        return to("home")

    form, cycles = NilMonthsForm(posted(request)), nil_months.unconfirmed()
    return form_page(request, form, confirm, "reconcile/nil_months.html", cycles=cycles)


@role_required(Role.VIEWER)
@require_safe
def remembered(request: TenantRequest) -> HttpResponseBase:
    return render_page(request, "reconcile/replies.html", {"replies": Reply.objects.all()})


@role_required(Role.ANALYST)
@require_POST
def forget(request: TenantRequest, reply_id: int) -> HttpResponseBase:
    replies.forget(get_object_or_404(Reply, pk=reply_id), by=request.actor)
    messages.success(request, "Forgotten. Files that were added stay as they were read.")
    return redirect("replies")


def on_the_home_page(request: HttpRequest) -> dict[str, Any] | None:
    rows = FileShare.objects.waiting().aggregate(rows=Sum("unplaced", default=0))["rows"]
    empty = nil_months.found_empty().count()
    return {"unplaced_rows": rows, "nil_months": empty} if rows or empty else None


def covers_in_words(shares: Iterable[FileShare]) -> list[str]:
    blocks: dict[str, dict[str, None]] = defaultdict(dict)
    for share in shares:
        if share.covers:
            blocks[f"{period(*share.covers)}, {share.get_basis_display()}"][share.block] = None
    if len(blocks) == 1:
        return list(blocks)
    return [f"{words} ({block_names(its_own)})" for words, its_own in blocks.items()]


def reach_of(file: SourceFile) -> str:
    cycles = [f"{each.partner} ({period(each.start, each.end)})" for each in cycles_fed_by(file)]
    if len(cycles) > CYCLES_NAMED:
        cycles[CYCLES_NAMED:] = [f"{len(cycles) - CYCLES_NAMED:,} more"]
    return f"Its rows leave {listed(cycles)}." if cycles else "It feeds no cycle."


def files_table() -> Table:
    waiting = Sum("shares__unplaced", filter=Q(shares__set_aside_by=""))
    files = SourceFile.objects.filter(withdrawn_at=None).annotate(waiting=waiting)
    columns = [
        Column("File", "name", link=lambda each: to("file", each.pk)),
        Column("Partner", lambda each: str(each.partner or "As it says")),
        Column("Holds", lambda each: block_names(each.blocks).capitalize()),
        Column("Rows", "rows", kind="number"),
        Column("Unplaced", lambda each: each.waiting or None, kind="number"),
        Column("Uploaded", "uploaded_at", kind="date", minor=True),
    ]
    return Table(
        "Files in use", columns, files.select_related("partner").order_by("-pk"), per_page=10
    )
