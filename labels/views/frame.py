"""What every page of a medicine has, and how a document's text goes onto a page."""

from typing import Any

from django.http import HttpResponseBase
from django.shortcuts import get_object_or_404
from django.utils.html import escape, format_html
from django.utils.safestring import SafeString, mark_safe

from cxr_site.desk.badges import badge
from cxr_site.desk.pages import render_page
from cxr_site.tenancy.access import TenantRequest, has_role
from cxr_site.tenancy.roles import Role
from labels.engine.results import Side
from labels.exports import statement
from labels.models import LabelFlag, Medicine, Uptake
from labels.report.side_by_side import pieces


def get_medicine(medicine_id: int) -> Medicine:
    medicine: Medicine = get_object_or_404(Medicine.objects.whole(), pk=medicine_id)
    return medicine


def frame(request: TenantRequest, medicine: Medicine) -> dict[str, Any]:
    return {
        "medicine": medicine,
        "verdict": medicine_badge(medicine),
        "drafts": medicine.drafts.count(),
        "pending": Uptake.objects.pending().filter(document__medicine=medicine).count(),
        "may_change": has_role(request, Role.ANALYST) and not medicine.frozen,
    }


def medicine_page(
    request: TenantRequest, medicine: Medicine, template: str, **context: Any
) -> HttpResponseBase:
    return render_page(request, f"labels/{template}.html", frame(request, medicine) | context)


def medicine_badge(medicine: Medicine) -> SafeString:
    return badge("", *statement.headline(medicine))


def flag_badge(flag: LabelFlag) -> SafeString:
    return badge("", flag.state, statement.flag_tone(flag))


def uptake_badge(uptake: Uptake) -> SafeString:
    return badge("", uptake.get_state_display(), statement.uptake_tone(uptake))


def marked(side: Side) -> SafeString:
    if side.quote is None:
        return format_html('<span class="absent">{}</span>', statement.ABSENT)
    cut = ((escape(text), differs) for text, differs in pieces(side))
    return mark_safe("".join(f"<mark>{text}</mark>" if differs else text for text, differs in cut))
