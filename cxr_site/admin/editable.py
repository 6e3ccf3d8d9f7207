"""A model admin whose writes are services, and whose refusals keep what was typed."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, TypeVar

from django import forms
from django.db.models import Model
from django.http import (
    HttpRequest,
    HttpResponse,
    HttpResponseBase,
    HttpResponseNotAllowed,
    HttpResponseRedirect,
)
from django.shortcuts import get_object_or_404
from django.template.response import TemplateResponse
from django.urls import URLPattern, path, reverse

from cxr_site.admin.base import REASON, TenantAdmin
from cxr_site.desk.pages import REFUSALS, Refusal, show_refusal
from cxr_site.tenancy.access import has_role
from cxr_site.tenancy.roles import Role

Row = TypeVar("Row", bound=Model)
Handler = TypeVar("Handler", bound=Callable[..., Any])


@dataclass(frozen=True)
class Page:
    name: str
    title: str
    form: type[forms.BaseForm] | None  # None: a download
    role: Role
    detail: bool
    explanation: str


def page(
    title: str,
    form: type[forms.BaseForm] | None = None,
    *,
    role: Role = Role.ANALYST,
    detail: bool = True,
) -> Callable[[Handler], Handler]:
    """Give a method a page and a button. Its docstring is shown above the form.

    It is called with the request, the row if `detail`, and the form's values. It returns the row
    to show next, None for the list, or a response. One named `add` replaces Django's add page.
    """

    def mark(method: Any) -> Any:
        method.page = Page(method.__name__, title, form, role, detail, method.__doc__ or "")
        return method

    return mark


def admin_url(row: Model) -> str:
    return reverse(f"admin:{row._meta.app_label}_{row._meta.model_name}_change", args=[row.pk])


class ServiceAdmin(TenantAdmin[Row]):
    actions = None
    change_form_template = "admin/service_change_form.html"
    change_list_template = "admin/service_change_list.html"
    show_full_result_count = False
    refusals: tuple[type[Refusal], ...] = REFUSALS

    class Media:
        css = {"all": ["desk/admin.css"]}

    @cached_property
    def pages(self) -> dict[str, Page]:
        methods = vars(type(self)).values()
        return {method.page.name: method.page for method in methods if hasattr(method, "page")}

    def get_urls(self) -> list[URLPattern]:
        own = [
            path(
                f"{'<int:object_id>/' if page.detail else ''}{page.name.replace('_', '-')}/",
                self.admin_site.admin_view(partial(self._page_view, page)),
                name=self._url_name(page.name),
            )
            for page in self.pages.values()
        ]
        names = {url.name for url in own}
        return [*own, *(url for url in super().get_urls() if url.name not in names)]

    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        if "add" in self.pages:
            return has_role(request, self.pages["add"].role)
        return super().has_add_permission(request)

    def changelist_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        return super().changelist_view(request, extra_context={"buttons": self._buttons(request)})

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> HttpResponse:
        if row := context["original"]:
            context["buttons"] = self._buttons(request, row)
        page: HttpResponse = super().render_change_form(request, context, *args, **kwargs)
        return page

    def _page_view(
        self, page: Page, request: HttpRequest, object_id: int | None = None
    ) -> HttpResponseBase:
        rows = [get_object_or_404(self.get_queryset(request), pk=object_id)] if page.detail else []
        self.actor(request).require(page.role)
        if page.form is None and request.method != "GET":
            return HttpResponseNotAllowed(["GET"])
        is_submitted = request.method == "POST" or page.form is None
        data = (request.POST, request.FILES) if is_submitted else ()
        form = (page.form or forms.Form)(*data)
        if fit_to := getattr(form, "fit_to", None):  # for a form whose choices are the row's
            fit_to(*rows)
        if form.is_valid():
            try:
                outcome = getattr(self, page.name)(request, *rows, **form.cleaned_data)
            except self.refusals as refusal:
                show_refusal(form, refusal)
            else:
                if isinstance(outcome, HttpResponseBase):
                    return outcome
                changelist = reverse(f"admin:{self._url_name('changelist')}")
                return HttpResponseRedirect(admin_url(outcome) if outcome else changelist)
        context = self.admin_site.each_context(request) | {
            "title": page.title,
            "subtitle": str(rows[0]) if rows else None,
            "opts": self.opts,
            "media": self.media["css"],
            "page": page,
            "form": form,
        }
        return TemplateResponse(request, "admin/service_page.html", context)

    def _buttons(self, request: HttpRequest, *row: Model) -> list[tuple[str, str]]:
        return [
            (page.title, reverse(f"admin:{self._url_name(name)}", args=[one.pk for one in row]))
            for name, page in self.pages.items()
            if page.detail == bool(row) and name != "add" and has_role(request, page.role)
        ]

    def _url_name(self, name: str) -> str:
        return f"{self.opts.app_label}_{self.opts.model_name}_{name}"


class EditableAdmin(ServiceAdmin[Row]):
    """Each is a service: create(by, **fields), change(row, by, **fields) and delete(row, by)."""

    create_row: Any
    change_row: Any
    delete_row: Any

    def save_model(self, request: HttpRequest, obj: Row, form: Any, change: bool) -> None:
        save = partial(self.change_row, obj) if change else self.create_row
        obj.pk = save(by=self.actor(request), **form.cleaned_data).pk
        obj.refresh_from_db()

    def delete_model(self, request: HttpRequest, obj: Row) -> None:
        self.delete_row(obj, by=self.actor(request), reason=REASON)
