"""The tabs of the settings pages. Other apps add theirs from `AppConfig.ready`."""

from collections.abc import Mapping
from typing import Any

from django.http import HttpRequest, HttpResponseBase

from cxr_site.desk.pages import render_page
from cxr_site.desk.slots import Link
from cxr_site.tenancy.access import has_role
from cxr_site.tenancy.roles import Role

_tabs: dict[str, Link] = {}


def add_tab(label: str, url_name: str, *, order: int = 50, role: Role = Role.OWNER) -> None:
    _tabs[url_name] = Link(label, url_name, order, role)


def render_tab(request: HttpRequest, template: str, context: Mapping[str, Any]) -> HttpResponseBase:
    """For a template that extends "settings/page.html"."""
    allowed = (tab for tab in _tabs.values() if has_role(request, tab.role))
    tabs = sorted(allowed, key=lambda tab: tab.order)
    return render_page(request, template, {**context, "settings_tabs": tabs})


add_tab("General", "settings", order=0, role=Role.VIEWER)
add_tab("Members", "settings_members", order=10)
add_tab("API keys", "settings_api_keys", order=20)
