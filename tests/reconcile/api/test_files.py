import json

from agreements.contract.procedures import Block
from cxr_site.jobs import queue as jobs
from reconcile.models import Original
from tests.builders import tx
from tests.container_files import pdf_file
from tests.reconcile.services import kit

SENT = """Case,Version,Product,Seriousness,Day 0,Date Sent,Patient initials
MAH-26-14123,Initial,PRD-1,Serious,2026-06-01,2026-06-02,ZQ
"""
ACKS = """Reference,Version,Product,Ack Date,Status
MAH-26-14123,Initial,PRD-1,2026-06-03,Accepted
"""
AMBIGUOUS = SENT.replace("2026-06-01", "01/06/2026").replace("2026-06-02", "02/06/2026")


def add(api, cycle, text, block, expect=201, **fields):
    return api.upload("files/", text, expect, f"{block}.csv", cycle=cycle, block=block, **fields)


def run(api, cycle):
    api.post(f"cycles/{cycle}/run/", 202)
    jobs.work_pending()
    return api.get(f"cycles/{cycle}/")


def test_a_cycle_is_assembled_from_its_files_and_the_agreement_on_file(api, cycle):
    add(api, cycle, SENT, "outbound")
    add(api, cycle, ACKS, "acks")
    assert run(api, cycle)["gate"] == "PASS"
    text = api.get(f"cycles/{cycle}/pack/")
    assert b"XA-1 version 1" in text
    assert b"MAH-26-14123" in text
    assert b"ZQ" not in text


def test_a_cycle_runs_once_each_input_is_supplied_or_declared_empty(api, cycle):
    add(api, cycle, SENT, "outbound")
    assert "Still awaited: acks" in api.post(f"cycles/{cycle}/run/", 400)["detail"]
    declared = api.post(f"cycles/{cycle}/declare-empty/", block="acks")
    assert run(api, cycle)["verdict"] == "MISSING"
    api.post(f"inputs/{declared['id']}/withdraw/", 200, reason="They came after all")
    assert api.get(f"cycles/{cycle}/")["missing_inputs"] == ["acks"]


def test_a_preview_shows_columns_rows_and_cycles_and_stores_nothing(api, cycle):
    preview = api.upload("files/preview/", SENT, 200, "sent.csv", cycle=cycle)
    (listing,) = preview["listings"]
    assert listing["columns"][-1] == {"position": 7, "heading": "Patient initials", "field": None}
    assert listing["sample"][0]["case"] == "MAH-26-14123"
    assert [(p["cycle"], p["block"], p["rows"]) for p in preview["placements"]] == [
        (cycle, "outbound", 1)
    ]
    assert api.list("files/") == []


def test_a_bad_file_is_refused_with_its_line_and_column(api, cycle):
    refusal = add(api, cycle, SENT.replace("06-02", "06-31"), "outbound", 400)
    assert refusal["causes"][0]["where"] == "outbound.csv, line 2, Date Sent"
    assert api.list("files/") == []


def test_a_mapping_sent_with_a_file_is_saved_for_the_partner(api, cycle, partner):
    add(api, cycle, AMBIGUOUS, "outbound", 400)
    add(api, cycle, AMBIGUOUS, "outbound", mappings=json.dumps({"outbound": {"dates": "dmy"}}))
    (saved,) = api.list(f"mappings/?partner={partner}")
    assert (saved["block"], saved["mapping"]["dates"]) == ("outbound", "dmy")


def test_a_saved_mapping_is_used_for_the_next_file(api, cycle, partner):
    api.post("mappings/", 400, partner=partner, block="outbound", mapping={"dates": "ymd"})
    api.post("mappings/", partner=partner, block="outbound", mapping={"dates": "dmy"})
    assert add(api, cycle, AMBIGUOUS, "outbound")["inputs"][0]["rows"] == 1


def test_replacing_a_file_needs_a_reason_and_runs_the_cycle_again(api, cycle):
    add(api, cycle, SENT, "outbound")
    old = add(api, cycle, ACKS.replace("Accepted", "Rejected"), "acks")["id"]
    assert run(api, cycle)["verdict"] == "MISSING"
    api.upload(f"files/{old}/replace/", ACKS, 400, "acks.csv")
    new = api.upload(f"files/{old}/replace/", ACKS, 201, "acks.csv", reason="Stale export")
    jobs.work_pending()
    assert (new["replaces"], api.get(f"cycles/{cycle}/")["gate"]) == (old, "PASS")


def test_a_withdrawn_file_stays_on_the_record(api, cycle):
    file = add(api, cycle, SENT, "outbound")["id"]
    api.post(f"files/{file}/withdraw/", 200, reason="Another partner's")
    assert api.list(f"files/?cycle={cycle}&standing=true") == []
    assert api.get(f"files/{file}/")["withdrawal_reason"] == "Another partner's"


def test_an_original_takes_an_analyst_and_each_download_is_audited(api, api_as, cycle):
    file = add(api, cycle, SENT, "outbound")["id"]
    api_as("viewer").get(f"files/{file}/download/", 403)
    assert api.get(f"files/{file}/download/") == SENT.encode()
    assert len(api.list("audit/?action=file.downloaded")) == 1


def test_an_owner_purges_an_original_and_its_digest_and_rows_stay(api, owner_api, cycle):
    file = add(api, cycle, SENT, "outbound")
    api.post(f"files/{file['id']}/purge/", 403, reason="Patient data")
    purged = owner_api.post(f"files/{file['id']}/purge/", 200, reason="Patient data")
    assert purged["sha256"] == file["sha256"]
    assert "purged" in api.get(f"files/{file['id']}/download/", 400)["detail"]
    assert b"MAH-26-14123" in api.get(f"cycles/{cycle}/pack/")


def test_a_cross_reference_pairs_two_numbers_for_one_case(api, cycle, partner):
    add(api, cycle, SENT, "outbound")
    add(api, cycle, ACKS.replace("MAH-26-14123", "THEIRS-77"), "acks")
    pairs = "Our case,Partner case\nMAH-26-14123,THEIRS-77\n"
    assert api.upload("cross-references/", pairs, name="x.csv", partner=partner) == {"added": 1}
    assert run(api, cycle)["gate"] == "PASS"
    (pair,) = api.list("cross-references/")
    api.post(f"cross-references/{pair['id']}/remove/", 204, reason="Wrong case")
    assert run(api, cycle)["verdict"] == "MISSING"


def test_the_blank_workbook_can_be_downloaded(api):
    assert api.get("files/blank-workbook/").startswith(b"PK")


def test_unplaced_rows_are_accounted_for_and_placed_and_cover_is_stated(api, tenant):
    partner = kit.partner_on_file()
    rows = kit.listing(
        Block.OUTBOUND, [tx(on=9), tx(2, "B-2", on=9)], more={"Partner": ["PTR-7", "Seven"]}
    )
    preview = api.upload("files/preview/", rows, 200, name="sent.csv")
    assert [(each["kind"], each["about"]) for each in preview["questions"]] == [("name", "Seven")]
    assert preview["covers"] == {"outbound": ["2026-06-01", "2026-06-30"]}

    file = api.upload("files/", rows, name="sent.csv")
    (share,) = api.list("shares/?waiting=true")
    (went,) = api.get(f"shares/{share['id']}/account/")
    assert (went["rows"], went["cycle"], went["why"]) == (1, None, "unknown-partner")

    api.post(f"shares/{share['id']}/place/", 204, partner=partner.pk)
    covers = {"covers_from": "2026-05-01", "covers_to": "2026-06-30"}
    inputs = api.post(f"files/{file['id']}/cover/", 200, **covers)["inputs"]
    assert (api.list("shares/?waiting=true"), [each["rows"] for each in inputs]) == ([], [2, 0])

    api.post("cycles/confirm-nil/", 204, cycles=[inputs[1]["cycle"]], reason="No cases")
    assert api.get(f"cycles/{inputs[1]['cycle']}/")["missing_inputs"] == []


def test_a_pdf_is_added_only_with_the_code_that_its_preview_gives(api, cycle):
    data = pdf_file([line.split(",") for line in SENT.splitlines()])
    assert "must check first" in json.dumps(add(api, cycle, data, "outbound", 400))
    preview = api.upload("files/preview/", data, 200, cycle=cycle, block="outbound")
    (code,) = [each["about"] for each in preview["questions"] if "checked" in each["choices"]]
    assert add(api, cycle, data, "outbound", checked=code)["questions"] == []


def test_a_file_can_be_added_in_the_background_or_refused_with_its_causes(api, cycle):
    said = {"cycle": cycle, "block": "outbound", "covers_from": "2026-06-01"}
    said |= {"covers_to": "2026-06-30"}
    dates = json.dumps({"outbound": {"dates": "dmy"}})
    bad = api.upload("uploads/", SENT.replace("2026-06-02", "soon"), 202, "bad.csv", **said)
    good = api.upload("uploads/", AMBIGUOUS, 202, "sent.csv", mappings=dates, **said)
    assert (good["status"], good["file"]) == ("queued", None)
    jobs.work_pending()

    bad, good = (api.get(f"uploads/{each['id']}/") for each in (bad, good))
    assert (bad["status"], bad["file"], good["status"]) == ("failed", None, "done")
    assert "bad.csv" in bad["causes"][0]["where"]
    file = api.get(f"files/{good['file']}/")
    assert (file["rows"], file["covers_to"], file["cycle"]) == (1, "2026-06-30", cycle)
    assert Original.objects.count() == 1
