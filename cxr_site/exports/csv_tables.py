"""Any table as CSV that a spreadsheet opens as it is meant."""

import csv
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, tzinfo
from io import StringIO
from itertools import chain

from django.http import StreamingHttpResponse
from django.utils import timezone
from django.utils.http import content_disposition_header

from cxr_site.exports.downloads import file_name

BYTE_ORDER_MARK = "\ufeff"  # without it, Excel reads UTF-8 as the local code page
CHUNK_CHARACTERS = 64_000
_FORMULA_STARTS = ("=", "+", "-", "@")


def csv_response(
    title: str, headings: Sequence[str], rows: Iterable[Sequence[object]]
) -> StreamingHttpResponse:
    chunks = _chunks(chain([headings], rows), timezone.get_current_timezone())
    response = StreamingHttpResponse(chunks, content_type="text/csv; charset=utf-8")
    response["Content-Disposition"] = str(content_disposition_header(True, file_name(title, "csv")))
    return response


def _chunks(rows: Iterable[Sequence[object]], zone: tzinfo) -> Iterator[str]:
    buffer = StringIO()
    buffer.write(BYTE_ORDER_MARK)
    writer = csv.writer(buffer)
    for row in rows:
        writer.writerow([_cell(value, zone) for value in row])
        if buffer.tell() > CHUNK_CHARACTERS:
            yield buffer.getvalue()
            buffer.seek(0)
            buffer.truncate()
    yield buffer.getvalue()


def _cell(value: object, zone: tzinfo) -> object:
    if isinstance(value, bool):
        return "Yes" if value else "No"
    if isinstance(value, datetime):
        return value.astimezone(zone).isoformat(" ", "seconds")
    if value is None or isinstance(value, int | float):
        return value
    text = str(value)
    # Japanese Excel takes the full-width signs for formulas too.
    first = unicodedata.normalize("NFKC", text.lstrip()[:1])
    return f"'{text}" if first in _FORMULA_STARTS else text
