import csv
from io import BytesIO, StringIO

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from openpyxl import load_workbook

from cxr_site.files.problems import BadInputError
from reconcile.correspondence import progress, replies
from reconcile.correspondence.models import RowResponse
from reconcile.correspondence.returned_sheet import read_returned_sheet
from reconcile.exports.discrepancies import write_discrepancies
from tests.builders import ack, tx
from tests.reconcile.correspondence.kit import references
from tests.reconcile.services.kit import BY, reconcile
from tests.reconcile.views.kit import submit, words

LANDED = {"MAH-1 MISSING": "One", "MAH-2 MISSING": "Two, ünd", "MAH-2 LATE": "Three"}


def filled_in(cycle):
    write_discrepancies(cycle.current_run, file := BytesIO())
    book, said = load_workbook(file), {key: LANDED[row] for row, key in references(cycle).items()}
    for row in book.active.iter_rows(min_row=5):
        row[-1].value = said[row[0].value]
    return book


def as_csv(rows, encoding="utf-8", **options):
    csv.writer(text := StringIO(), **options).writerows(rows)
    return text.getvalue().encode(encoding)


def test_each_response_finds_its_row_however_the_sheet_was_sorted_trimmed_or_saved(cycle):
    header, *body = list(filled_in(cycle).active.values)[3:]
    known = progress.rows_of(cycle.current_run).values()

    def read(data):
        returned = read_returned_sheet(data, "back", known)
        return {
            f"{r.row.row.case} {r.row.finding.kind}" if r.row else r.doubt: r.text for r in returned
        }

    def only(*columns):
        return [[row[header.index(name)] for name in columns] for row in (header, *body)]

    assert read(as_csv([header, *body[::-1]], "cp1252", delimiter=";")) == LANDED
    assert read(as_csv([row[::-1] for row in (header, *body)], "utf-16", delimiter="\t")) == LANDED
    assert read(as_csv(only("Reference", "Your response"))) == LANDED
    assert read(as_csv(only("Case", "Discrepancy", "Your response"))) == LANDED
    assert read(as_csv([header, body[0]])) == {"MAH-1 MISSING": "One"}
    added = [[*header, "Action"], [*body[0], "Re-sent"], [], ["All others are agreed"]]
    assert read(as_csv(added)) == {
        "MAH-1 MISSING": "One\nAction: Re-sent",
        "Line 4: it names no row": "All others are agreed",
    }
    assert read(as_csv(only("Case", "Your response"))) == {
        "MAH-1 MISSING": "One",
        "Line 3, MAH-2: it could mean 2 rows": "Two, ünd",
        "Line 4, MAH-2: it could mean 2 rows": "Three",
    }
    slipped = read(as_csv([header, [body[1][0], *body[0][1:]], body[2]]))
    assert [row for row in slipped if "another row's" not in row] == ["MAH-2 LATE"]
    for data, cause in (
        (as_csv([header, [*body[0][:-1], ""]]), "has no response"),
        (b"Reference,Your response\nQ-000000000000,Yes", "another partner's sheet"),
        (b"Dear colleagues,\nall is well", "not the discrepancy sheet"),
    ):
        with pytest.raises(BadInputError, match=cause):
            read(data)


def test_a_sheet_lands_on_findings_that_have_since_gone_and_only_once(cycle, desk):
    filled_in(cycle).save(file := BytesIO())
    reconcile(tx(7, "MAH-1"), ack(7, "MAH-1"), tx(8, "MAH-2", on=20, day0=2))
    form = desk.get(reverse("cycle_reply", args=[cycle.pk]))
    for says in "Responses Waiting", "has been received already":
        upload = SimpleUploadedFile("back.xlsx", file.getvalue())
        assert says in words(submit(desk, form, "What came", kind="responses", file=upload))
    landed = {f"{r.finding.case} {r.finding.kind}": r.text for r in RowResponse.objects.all()}
    assert landed == LANDED


def test_a_person_places_a_response_that_is_in_doubt(cycle, desk):
    file = b"Case,Comment\nMAH-2,Sorry", "back.csv"
    reply = replies.record_reply(cycle, "responses", by=BY, file=file)
    assert "1 response could not be put" in words(
        desk.get(reverse("partner_reply", args=[reply.pk]))
    )
    address = reverse("response_place", args=[reply.responses.get().pk])
    desk.post(address, {"reference": references(cycle)["MAH-2 LATE"]})
    assert reply.responses.values_list("finding__kind", "text").get() == ("LATE", "Comment: Sorry")
