"""Where a person records, reads and judges what a partner sent."""

from typing import Any

from django import forms
from django.http import Http404, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST, require_safe

from cxr_site.desk.pages import form_page, posted, refusals_as_messages, to
from cxr_site.desk.tables import Column, Table
from cxr_site.exports.downloads import download
from cxr_site.tenancy.access import TenantRequest, has_role, role_required
from cxr_site.tenancy.roles import Role
from reconcile.correspondence import progress, replies
from reconcile.correspondence.files import download_file
from reconcile.correspondence.forms import RecordReplyForm, ReviewForm
from reconcile.correspondence.models import PartnerReply, RowResponse
from reconcile.correspondence.views.tables import reply_badge
from reconcile.views.cycle import get_cycle


@role_required(Role.ANALYST)
def record(request: TenantRequest, cycle_id: int) -> HttpResponseBase:
    cycle, today = get_cycle(cycle_id), request.tenant.today()
    return form_page(
        request,
        RecordReplyForm(posted(request), request.FILES or None, initial={"on": today}),
        lambda data: to("partner_reply", replies.record_reply(cycle, by=request.actor, **data).pk),
        title="Record a reply",
        lead="For what came by e-mail. Add a listing under Inputs, like any other.",
        button="Record",
        back=to("cycle_correspondence", cycle.pk),
        back_label=cycle.title,
    )


@role_required(Role.VIEWER, to_change=Role.ANALYST)
def reply(request: TenantRequest, partnerreply_id: int) -> HttpResponseBase:
    shown = _reply(partnerreply_id)

    def review(data: dict[str, Any]) -> str:
        replies.review_reply(shown, by=request.actor, **data)
        return to("cycle_correspondence", shown.cycle_id)

    rows = progress.rows_of(shown.cycle.current_run) if shown.confirms else {}
    return form_page(
        request,
        ReviewForm(posted(request)),
        review,
        "correspondence/reply.html",
        reply=shown,
        badge=reply_badge(shown),
        declares=progress.reads_their_listings(shown.cycle),
        is_outdated=shown.confirms and shown.confirms != progress.digest_of(rows.values()),
        unplaced=shown.responses.filter(reference="").count(),
        table=_responses(shown, has_role(request, Role.ANALYST)),
    )


@role_required(Role.ANALYST)
@require_safe
def file(request: TenantRequest, partnerreply_id: int) -> HttpResponseBase:
    if not (shown := _reply(partnerreply_id)).original_id:
        raise Http404("No file is held for this reply.")
    return download(*download_file(shown, by=request.actor))


@role_required(Role.ANALYST)
@require_POST
def check(request: TenantRequest, partnerreply_id: int) -> HttpResponseBase:
    shown = _reply(partnerreply_id)
    with refusals_as_messages(request):
        replies.check_listing(shown, by=request.actor)
        return redirect("cycle_check", shown.cycle_id)
    return redirect("partner_reply", shown.pk)


@role_required(Role.ANALYST)
def place(request: TenantRequest, rowresponse_id: int) -> HttpResponseBase:
    response = get_object_or_404(RowResponse, pk=rowresponse_id)
    back, rows = to("partner_reply", response.reply_id), replies.known_rows(response.reply.cycle)
    form = forms.Form(posted(request), initial={"reference": response.reference})
    choices = [(key, str(row)) for key, row in rows.items()]
    form.fields["reference"] = forms.ChoiceField(label="It answers", choices=[("", ""), *choices])

    def act(data: dict[str, Any]) -> str:
        replies.place_response(response, by=request.actor, **data)
        return back

    lead = f"{response.about}. They wrote: {response.text}"
    return form_page(request, form, act, title="Place a response", lead=lead, back=back)


def _reply(reply_id: int) -> PartnerReply:
    return get_object_or_404(PartnerReply.objects.select_related("cycle__partner"), pk=reply_id)


def _responses(shown: PartnerReply, may_place: bool) -> Table:
    columns = [
        Column(
            "Row",
            "about",
            kind="prose",
            link=lambda row: to("finding", row.finding_id) if row.finding_id else None,
        ),
        Column("Their response", "text", kind="prose"),
    ]
    placing = Column(
        "Action",
        lambda row: "Move" if row.reference else "Place",
        link=lambda row: to("response_place", row.pk),
        in_export=False,
    )
    rows = shown.responses.order_by("reference", "pk")  # those with no row come first
    return Table("Responses", [*columns, placing] if may_place else columns, rows)
