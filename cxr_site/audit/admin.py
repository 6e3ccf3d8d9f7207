from typing import Any

from django.contrib import admin
from django.http import HttpRequest

from cxr_site.admin.base import ReadOnlyAdmin
from cxr_site.admin.site import site
from cxr_site.audit.models import Event


class AboutFilter(admin.SimpleListFilter):
    """A row's history: the events on it, and those within it."""

    title = parameter_name = "about"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [(about, "This record") for about in request.GET.getlist("about")[-1:]]

    def queryset(self, request: HttpRequest, queryset: Any) -> Any:
        return queryset.about(self.value()) if self.value() else queryset


@admin.register(Event, site=site)
class EventAdmin(ReadOnlyAdmin[Event]):
    list_display = ["sequence", "at", "actor", "action", "subject_label", "reason"]
    list_filter = [AboutFilter, "action", "at"]
    search_fields = ["actor", "subject_label", "reason"]
    show_full_result_count = False
