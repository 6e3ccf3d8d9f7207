from collections.abc import Callable
from typing import Any

from django.urls import reverse
from django.utils.html import format_html

from cxr_site.desk.tables import Column


def action_column(
    verb: str, url_name: str, applies: Callable[[Any], bool] = lambda row: True
) -> Column:
    """A link at the end of each row, which names its row to a screen reader."""

    def link(row: Any) -> str:
        url = reverse(url_name, args=[row.pk])
        html = '<a href="{}">{}<span class="unseen"> {}</span></a>'
        return format_html(html, url, verb, row) if applies(row) else ""

    return Column("Action", "pk", kind="number", html=link, in_export=False)
