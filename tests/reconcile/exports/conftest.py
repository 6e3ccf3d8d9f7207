from io import BytesIO

import pytest
from django.urls import reverse
from openpyxl import load_workbook
from pypdf import PdfReader

from agreements.contract.procedures import EXTENDED
from cxr_site.jobs import queue as jobs
from reconcile.formats.pack_writer import write_pack
from reconcile.services.intake import packs
from tests.builders import pack


@pytest.fixture
def run_of(tenant, system):
    """`run_of(tx(), ack())` is the finished run of a pack of those rows."""

    def reconcile(*rows, name="june.txt", **changes):
        text = write_pack(pack(*rows, **{"procedure": EXTENDED} | changes))
        run = packs.upload_pack(text.encode(), name, by=system).run
        jobs.work_pending()
        run.refresh_from_db()
        return run

    return reconcile


@pytest.fixture
def download(client_for, viewer):
    client = client_for(viewer)
    return lambda what, run: client.get(reverse(f"run_{what}", args=[run.pk]))


@pytest.fixture
def sheets(download):
    return lambda what, run: load_workbook(BytesIO(download(what, run).getvalue()))


@pytest.fixture
def words_in():
    """A PDF's text, on one line."""

    def read(pdf):
        pages = PdfReader(BytesIO(pdf)).pages
        return " ".join(" ".join(page.extract_text() for page in pages).split())

    return read
