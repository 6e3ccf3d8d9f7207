"""Tags and filters for every page in the desk's design. Tables are in `desk_tables`."""

from typing import Any

from django import template
from django.http import HttpRequest
from django.template import Context
from django.urls import reverse
from django.utils.safestring import SafeString, mark_safe

from cxr_site.desk import wording
from cxr_site.desk.badges import badge, in_words
from cxr_site.desk.slots import links_for, parts_of
from cxr_site.desk.wording import listed
from cxr_site.tenancy.access import has_role
from cxr_site.tenancy.roles import Role

register = template.Library()

register.filter("badge", badge)
register.filter("in_words", in_words)
register.filter("count", wording.count)
register.filter("dated", wording.dated)
register.filter("listed", listed)
register.filter("moment", wording.moment)
register.simple_tag(badge, name="badge")


@register.filter
def day(value: Any) -> str:
    return wording.day(value) if value else ""


@register.filter
def may(request: HttpRequest, role: str) -> bool:
    """`{% if request|may:"analyst" %}`"""
    return has_role(request, Role(role))


@register.simple_tag(takes_context=True)
def parts(context: Context, slot: str, **subject: object) -> SafeString:
    return mark_safe("".join(parts_of(slot, context["request"], **subject)))


@register.simple_tag(takes_context=True)
def navigation(context: Context) -> list[dict[str, Any]]:
    request: HttpRequest = context["request"]
    urls = [(link.label, reverse(link.url_name)) for link in links_for(request)]
    return [
        {"label": label, "url": url, "current": _is_below(request.path, url)} for label, url in urls
    ]


@register.inclusion_tag("desk/parts/tab.html", takes_context=True)
def tab(context: Context, label: str, url_name: str, *args: Any, count: Any = None) -> Any:
    url = reverse(url_name, args=args)
    return {"label": label, "url": url, "count": count, "current": context["request"].path == url}


def _is_below(path: str, url: str) -> bool:
    return path == url if url == "/" else path.startswith(url)
