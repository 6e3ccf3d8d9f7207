"""Tags and filters for pages that show cycles."""

from typing import Any

from django import template
from django.http import HttpRequest
from django.template import Context
from django.utils.safestring import SafeString, mark_safe

from cxr_site.desk import wording as desk_wording
from cxr_site.tenancy.access import has_role
from cxr_site.tenancy.roles import Role
from reconcile.models import Cycle, Finding
from reconcile.services.runs import gate
from reconcile.views import attention, badges, decisions, links, slots, wording

register = template.Library()

register.filter("cycle_badge", badges.cycle_badge)
register.filter("block_name", wording.block_name)
register.filter("block_names", wording.block_names)
register.filter("version_name", wording.version_name)
register.filter("next_step", attention.next_step)
register.filter("case_url", links.case)
register.filter("why_on_hold", gate.why_withheld)


@register.filter
def period(cycle: Cycle) -> str:
    return desk_wording.period(cycle.start, cycle.end)


@register.inclusion_tag("reconcile/parts/near_misses.html", takes_context=True)
def near_misses(context: Context, finding: Finding) -> dict[str, Any]:
    request = context["request"]
    near = decisions.near_misses_of(finding, may_decide=has_role(request, Role.ANALYST))
    return {"request": request, "near": near}


@register.filter
def may_change(request: HttpRequest, cycle: Cycle) -> bool:
    return has_role(request, Role.ANALYST) and not cycle.frozen


@register.simple_tag(takes_context=True)
def slot(context: Context, name: str, cycle: Cycle) -> SafeString:
    return mark_safe("".join(slots.rendered_parts(slots.Slot(name), context["request"], cycle)))
