"""What every view of the desk ends with: a page, or a service's refusal put into words."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.forms import BaseForm
from django.http import HttpRequest, HttpResponseBase, QueryDict
from django.shortcuts import redirect, render
from django.urls import reverse

from cxr_site.desk.tables import Table
from cxr_site.errors import ConflictError
from cxr_site.exports.csv_tables import csv_response
from cxr_site.files.problems import BadInputError

Refusal = ValidationError | BadInputError | ConflictError
REFUSALS = (ValidationError, BadInputError, ConflictError)


_subjects: list[str] = []


def name_downloads_after(*keys: str) -> None:
    """A table's CSV is named after the first of these that its page's context has."""
    _subjects.extend(keys)


def render_page(
    request: HttpRequest, template: str, context: Mapping[str, Any], status: int = 200
) -> HttpResponseBase:
    """Like `render`, but `?csv=NAME` downloads that table of the context instead."""
    if request.method == "GET" and (name := request.GET.get("csv")):
        tables = (each for each in context.values() if isinstance(each, Table))
        if table := next((each for each in tables if each.exportable and each.name == name), None):
            subject = next((context[key] for key in _subjects if context.get(key)), "")
            title = " ".join(
                dict.fromkeys([str(subject), table.title, *table.narrowed_to(request.GET)])
            )
            return csv_response(title, table.headings, table.values(request.GET))
    return render(request, template, context, status=status)


def sentences(refusal: Refusal) -> list[str]:
    if isinstance(refusal, ValidationError):
        return refusal.messages
    if isinstance(refusal, BadInputError):
        return [str(problem) for problem in refusal.problems]
    return [str(refusal)]


def show_refusal(form: BaseForm, refusal: Refusal) -> None:
    """Put a service's causes on a bound form, each beside its field if the form has that field."""
    error = refusal if isinstance(refusal, ValidationError) else ValidationError(sentences(refusal))
    for name, causes in error.update_error_dict({}).items():
        form.add_error(name if name in form.fields else None, ValidationError(causes))


@contextmanager
def refusals_on(form: BaseForm) -> Iterator[None]:
    """A refusal becomes the form's errors, so that nothing typed is lost. Return inside it."""
    try:
        yield
    except REFUSALS as refusal:
        show_refusal(form, refusal)


@contextmanager
def refusals_as_messages(request: HttpRequest) -> Iterator[None]:
    """For a button with no form of its own."""
    try:
        yield
    except REFUSALS as refusal:
        for sentence in sentences(refusal):
            messages.error(request, sentence)


def posted(request: HttpRequest) -> QueryDict | None:
    """The data to bind a form to, if it was submitted."""
    return request.POST if request.method == "POST" else None


def form_page(
    request: HttpRequest,
    form: BaseForm,
    act: Callable[[dict[str, Any]], str],
    template: str = "desk/form_page.html",
    **context: Any,
) -> HttpResponseBase:
    """A page of one form. `act` takes its cleaned data, and says where to go next."""
    if form.is_valid():
        with refusals_on(form):
            return redirect(act(form.cleaned_data))
    return render_page(request, template, {"form": form, **context})


def to(name: str, *ids: int | str, **query: object) -> str:
    return reverse(name, args=ids, query={key: str(value) for key, value in query.items()})
