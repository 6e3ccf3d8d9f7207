"""The places on a cycle's pages that other apps can fill."""

from collections.abc import Iterator
from enum import StrEnum

from django.http import HttpRequest

from cxr_site.desk.slots import parts_of
from reconcile.models import Cycle


class Slot(StrEnum):
    CYCLE_DOWNLOADS = "cycle_downloads"  # links in the cycle's Export menu
    CYCLE_TABS = "cycle_tabs"  # links after the cycle's own tabs
    CYCLE_PANELS = "cycle_panels"  # sections beside the cycle's summary


def rendered_parts(slot: Slot, request: HttpRequest, cycle: Cycle) -> Iterator[str]:
    return parts_of(slot, request, cycle=cycle)
