"""The desk, the admin, the API and the downloads."""

import re
from io import BytesIO

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import get_commands
from openpyxl import load_workbook
from pypdf import PdfReader

from agreements.models import Product
from cxr_site.desk.pages import to
from cxr_site.storage.models import Original
from labels.demo.story import CORE_CHANGE, DRIFT, local_label, text
from labels.models import LabelDraft, LabelVersion, Medicine, Ruling, Uptake
from labels.services import attention, intake
from tests.label_files import SMPC
from tests.labels.desk.kit import add, decide, drifted, work

HOSTILE = '=HYPERLINK("x") <script>alert(1)</script> <b>'


def drop(client, **files):
    uploads = [SimpleUploadedFile(name, data) for name, data in files.items()]
    return client.post(to("label_upload"), {"name": "Velorimab", "files": uploads}, follow=True)


def as_proposed(response):
    fields = (field for form in response.context["files"] for field in form)
    return {field.html_name: field.value() or "" for field in fields}


def test_role_and_language_are_proposed_from_the_content_and_a_person_confirms(client):
    page = drop(
        client, a=text("ccds"), b=text("us-pi", DRIFT), c=b"Keep out of the sight of children."
    )
    proposed = [(each.role, each.language) for each in LabelDraft.objects.all()]
    assert proposed == [("ccds", "en"), ("us-pi", "en"), ("carton", "en")]
    assert Medicine.objects.get().status == "empty"

    url, answers = page.request["PATH_INFO"], as_proposed(page)
    answers[f"f{LabelDraft.objects.last().pk}-role"] = "local"
    assert "needs a country or a short name" in client.post(url, answers).text
    answers[f"f{LabelDraft.objects.last().pk}-country"] = "New Zealand"
    assert "version 1 of local-new-zealand" in client.post(url, answers, follow=True).text
    assert (work().verdict, LabelDraft.objects.count()) == ("DRIFTED", 0)

    client.post(url, answers)
    assert Original.objects.count() == 3


def test_a_bad_file_stores_nothing_and_says_why(client):
    page = drop(client, **{"core.txt": text("ccds"), "old.doc": b"\xd0\xcf\x11\xe0" * 200})
    assert "old.doc: is an old Office file" in page.text
    assert not Product.objects.exists()
    assert not Original.objects.exists()


def test_review_marks_the_words_and_moves_on_to_the_next_flag(client, by):
    medicine = add(by, ccds=text("ccds"), us_pi=text("us-pi", DRIFT | {"3 months": "2 months"}))
    page = client.get(to("label_review", medicine.pk), follow=True)
    assert "Flag 1 of 2 left to review" in page.text
    assert page.text.count("<mark>120 mg</mark>") == 2  # quoted, and in its context

    answer = {"ruling": "deliberate", "reason": "Agreed with FDA"}
    page = client.post(page.redirect_chain[-1][0], answer, follow=True)
    assert "<mark>2 months</mark>" in page.text
    page = client.post(page.redirect_chain[-1][0], answer, follow=True)
    assert page.context["headline"] == "Consistent"


def test_flags_are_filtered_and_decided_together(client, by):
    medicine = add(by, ccds=text("ccds"), us_pi=text("us-pi", DRIFT | {"3 months": "2 months"}))
    assert "120 mg" not in client.get(to("label_flags", medicine.pk, section="8.1")).text
    assert "120 mg" in client.get(to("label_flags", medicine.pk, type="number", section="2")).text
    ticked = [flag.pk for flag in medicine.flags.to_review()]
    answer = {"selected": ticked, "ruling": "error", "reason": "Typing errors", "owner": by.user.pk}
    client.post(to("label_flags", medicine.pk, show="review"), answer)
    assert (work().to_review, medicine.flags.errors().filter(owner=by.user).count()) == (0, 2)


def test_flags_with_the_very_same_words_are_decided_in_one_go(client, by):
    same, other = (local_label({"to 100 mg": dose}) for dose in ("to 120 mg", "to 130 mg"))
    medicine = add(by, ccds=text("ccds"), local_a=same, local_b=same, local_c=other)
    first, *others = medicine.flags.to_review()
    assert "The same for 1 other flag with" in client.get(first.get_absolute_url()).text
    answer = {"ruling": "deliberate", "reason": "Agreed", "also": f"{others[0].pk} {others[1].pk}"}
    client.post(first.get_absolute_url(), answer)
    assert medicine.flags.to_review().get().document == "local-c"


def test_a_local_label_s_next_version_finds_its_document(client, by):
    facts = {"local_name": "ch", "country": "Switzerland"}
    add(by, local_ch=(local_label(), facts), run=False)
    page = drop(client, **{"Switzerland v2.txt": local_label({"12 weeks": "8 weeks"})})
    client.post(page.request["PATH_INFO"], as_proposed(page))
    assert str(LabelVersion.objects.first()) == "version 2 of local-ch"


def test_the_side_by_side_page_shows_what_was_not_compared_and_takes_a_missed_flag(client, by):
    medicine = add(by, ccds=text("ccds"), us_pi=text("us-pi"))
    url = to("label_pair", medicine.pairs.get().pk)
    assert '<p class="uncompared">Its half-life is about 18 days.' in client.get(url).text

    index = re.search(r'name="target" value="(\d+)"> Its half-life', client.get(f"{url}?add").text)
    answer = {"check": medicine.current_check_id, "type": "number", "reason": "It is 19 days"}
    assert "Choose a passage" in client.post(url, answer).text
    client.post(url, answer | {"target": index[1]})
    assert work().flags.errors().get().target["quote"] == "Its half-life is about 18 days."


def test_no_page_or_download_gives_a_verdict_while_a_check_is_awaited(client, by, api_for):
    add(by, ccds=text("ccds"), us_pi=text("us-pi"))
    medicine = add(by, us_pi=text("us-pi", DRIFT), run=False)
    report = PdfReader(BytesIO(client.get(to("label_report", medicine.pk)).getvalue()))
    book = load_workbook(BytesIO(client.get(to("label_workbook", medicine.pk)).getvalue()))
    said = [client.get(url).text for url in (to("medicines"), medicine.get_absolute_url())]
    said += [report.pages[0].extract_text(), str(list(book["Summary"].values))]
    assert [("Checking" in each, "Consistent" in each) for each in said] == [(True, False)] * 4
    assert api_for("viewer").get(f"/api/v1/medicines/{medicine.pk}/").data["verdict"] is None


def test_a_document_s_text_stays_text(client, by):
    add(
        by,
        ccds=text("ccds"),
        us_pi=text("us-pi", {"Reduce the dose to 100": f"{HOSTILE} Reduce to 9"}),
    )
    medicine = add(by, ccds=text("ccds", CORE_CHANGE | {"Neutrophil": f"{HOSTILE} Neutrophil"}))
    flag = next(f for f in medicine.flags.raised() if "script" in (f.target["quote"] or ""))
    pages = [
        *(to(name, medicine.pk) for name in ("label_flags", "label_changes")),
        *(
            row.get_absolute_url()
            for row in (flag, Uptake.objects.first(), medicine.documents.first())
        ),
        to("label_pair", medicine.pairs.get().pk),
    ]
    for url in pages:
        shown = re.sub("</?mark>", "", client.get(url).text)
        assert ("&lt;script&gt;" in shown, "<script>" in shown) == (True, False), url

    book = load_workbook(BytesIO(client.get(to("label_workbook", medicine.pk)).getvalue()))
    cells = [cell for sheet in book for row in sheet.iter_rows() for cell in row]
    assert {cell.data_type for cell in cells if str(cell.value).startswith("=")} == {"s"}
    report = PdfReader(BytesIO(client.get(to("label_report", medicine.pk)).getvalue()))
    assert "<script>" in "".join(page.extract_text() for page in report.pages)


def test_those_who_sign_are_told_what_the_verdict_leaves_out(client, by):
    medicine = add(by, ccds=text("ccds"), us_pi=text("us-pi", DRIFT), local_ch=local_label())
    decide(medicine.flags.errors().get(), Ruling.NOT_A_DIFFERENCE, by)
    intake.retire_document(medicine.documents.get(name="local-ch"), by=by, reason="Sold")
    page = client.get(to("label_submit", work().pk)).text
    assert ("1 likely error</a>" in page, "<dd>local-ch</dd>" in page) == (True, True)


def test_a_tenant_with_no_labels_sees_one_link(client):
    assert client.get("/").text.count("Labels") == 1
    assert attention.digest_section() is None


def test_a_program_uploads_reads_decides_and_assigns(api_for, analyst):
    api, product = api_for("analyst"), Product.objects.create(code="PRD-1")
    for role, data in ("ccds", text("ccds")), ("us-pi", text("us-pi", DRIFT)):
        body = {"product": product.pk, "role": role, "file": SimpleUploadedFile("a.txt", data)}
        assert api.post("/api/v1/medicines/upload/", body, "multipart").data["status"] == "checking"
    work()
    (flag,) = api.get("/api/v1/label-flags/?standing=likely_error&open=true").data["results"]
    start, end = flag["target"]["marks"][0]
    assert flag["target"]["quote"][start:end] == "120 mg"

    decision = {"flag": flag["id"], "ruling": "error", "reason": "A typing error"}
    statuses = [api.post("/api/v1/label-decisions/", decision, "json").status_code for _ in "12"]
    assert statuses == [201, 409]
    url = f"/api/v1/label-flags/{flag['id']}/"
    assert api.patch(url, {"owner": analyst.email}, "json").data["owner"] == analyst.email
    assert api.patch(url, {"status": "closed"}, "json").status_code == 400


def test_a_program_adds_a_flag_that_the_check_missed(api_for, by):
    api, medicine = api_for("analyst"), add(by, ccds=text("ccds"), us_pi=text("us-pi"))
    body = {"check": medicine.current_check_id, "type": "added", "reason": "Not in the core"}
    body |= {"source": {"name": "ccds"}, "target": {"name": "us-pi", "passage": 3}}
    for wrong in {"type": "odd"}, {"source": {"name": "us-pi"}}, {"target": {"name": "us-pi"}}:
        assert api.post("/api/v1/label-flags/", body | wrong, "json").status_code == 400

    flag = api.post("/api/v1/label-flags/", body, "json").data
    assert (flag["ruling"], flag["target"]["passage"], work().verdict) == ("error", 3, "DRIFTED")


def test_the_summary_does_not_count_an_undecided_error_twice(client, by):
    medicine = drifted(by)

    assert "1 flag to review (1 likely error)." in client.get(medicine.get_absolute_url()).text


def test_a_flagged_heading_is_marked_beside_its_original(client, by):
    medicine = add(by, smpc_en=SMPC.encode(), smpc_de=SMPC.encode())
    flag = medicine.flags.filter(type="heading", section="4.3").first()

    assert re.search(
        r'class="section flagged bad focus">4.3 Contra', client.get(flag.get_absolute_url()).text
    )


def test_a_label_is_uploaded_through_the_admin(client, by):
    medicine = drifted(by)
    answer = {"product": medicine.product_id, "role": "us-pi", "language": "en"}
    url = "/admin/labels/labelversion/add/"
    refused = client.post(url, answer | {"file": SimpleUploadedFile("a.rtf", rb"{\rtf1")})
    assert "a.rtf: is RTF" in refused.text
    client.post(url, answer | {"file": SimpleUploadedFile("a.txt", text("us-pi"))})
    assert work().verdict == "CONSISTENT"


@pytest.mark.parametrize("ruling", [Ruling.DELIBERATE, Ruling.NOT_A_DIFFERENCE])
def test_a_decision_is_withdrawn_from_its_flag_s_page(client, by, ruling):
    flag = drifted(by).flags.errors().get()
    decide(flag, ruling, by)
    client.post(to("label_decision_withdraw", flag.decision_id), {"reason": "Wrong flag"})
    assert work().verdict == "DRIFTED"


def test_the_command_is_listed_with_django_s():
    assert get_commands()["labels"] == "labels"
