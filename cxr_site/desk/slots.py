"""Places on the desk's pages that apps fill from their `AppConfig.ready`."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from django.http import HttpRequest
from django.template.loader import render_to_string

from cxr_site.tenancy.access import has_role
from cxr_site.tenancy.roles import Role

Context = Callable[..., Mapping[str, Any] | None]


@dataclass(frozen=True, slots=True)
class Link:
    label: str
    url_name: str
    order: int
    role: Role


_parts: dict[str, dict[str, tuple[int, Context | None]]] = defaultdict(dict)
_links: dict[str, Link] = {}


def add_part(slot: str, template: str, context: Context | None = None, order: int = 50) -> None:
    """Render `template` wherever a page has `{% parts "slot" name=subject %}`.

    `context(request, subject)` may give more variables, or None to show nothing.
    """
    _parts[slot][template] = (order, context)


def parts_of(slot: str, request: HttpRequest, **subject: object) -> Iterator[str]:
    for template, (_, context) in sorted(_parts[slot].items(), key=lambda part: part[1][0]):
        extra = context(request, *subject.values()) if context else {}
        if extra is not None:
            yield render_to_string(template, {**subject, **extra}, request)


def add_link(label: str, url_name: str, *, order: int = 50, role: Role = Role.VIEWER) -> None:
    """Add to the main navigation. The link is marked current on every address below its own."""
    _links[url_name] = Link(label, url_name, order, role)


def links_for(request: HttpRequest) -> list[Link]:
    allowed = (link for link in _links.values() if has_role(request, link.role))
    return sorted(allowed, key=lambda link: link.order)
