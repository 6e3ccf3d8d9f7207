import pytest

from cxr_site.jobs import queue as jobs
from reconcile.engine.records import Seriousness
from tests.builders import ack, lg, note, pack, rx, tx
from tests.reconcile.views.test_confirmations import _sure_reader  # noqa: F401

NULLIFIED = note("TX-1 was sent in error and has been nullified.")


@pytest.fixture
def entry(api):
    api.reconcile(pack(tx(), NULLIFIED))
    (entry,) = api.list("review/")
    return entry


def decide(api, entry, expect=201, **body):
    usual = {"cycle": entry["cycle"], "key": entry["key"], "reason": "Checked the gateway"}
    return api.post("decisions/", expect, **usual | body)


def test_deciding_the_last_entry_opens_the_gate(api, entry):
    assert api.get(f"cycles/{entry['cycle']}/")["gate"] == "BLOCK"
    decide(api, entry, choice=0)
    assert api.list("review/?decided=false") == []
    jobs.work_pending()
    assert api.get(f"cycles/{entry['cycle']}/")["gate"] == "PASS"


def test_a_persons_reading_of_a_note_replaces_the_readers(api, entry):
    decide(api, entry, effects=[])
    jobs.work_pending()
    (read,) = api.list("notes/")
    assert (read["decided"], read["effects"], len(read["reading"])) == (True, [], 1)
    assert api.get(f"cycles/{entry['cycle']}/")["verdict"] == "MISSING"


def test_a_choice_from_a_run_that_is_no_longer_current_is_refused(api, entry):
    api.reconcile(pack(tx(), rx(), NULLIFIED))
    decide(api, entry, 409, choice=0, run=entry["run"])
    assert api.list("decisions/") == []


def test_a_second_decision_must_name_the_one_that_it_overrules(api, entry):
    first = decide(api, entry, choice=0)
    assert decide(api, entry, 409, choice=1)["code"] == "conflict"
    second = decide(api, entry, choice=1, replaces=first["id"])
    assert api.list("decisions/?standing=true") == [second]


@pytest.mark.parametrize(
    "body",
    [
        {},
        {"choice": 9},
        {"choice": 0, "effects": []},
        {"choice": 0, "reason": " "},
        {"effects": [{"effect": "approve"}]},
        {"effects": [{"effect": "void", "rows": ["TX-404"]}]},
    ],
)
def test_a_decision_that_is_not_one_is_refused(api, entry, body):
    decide(api, entry, 400, **body)
    assert api.list("decisions/") == []


def test_a_note_added_to_a_cycle_is_read_by_the_next_run(api):
    cycle = api.reconcile(pack(tx()))["cycle"]
    added = api.post(f"cycles/{cycle}/notes/", text=NULLIFIED.text)
    jobs.work_pending()
    assert [entry["key"] for entry in api.list(f"review/?cycle={cycle}")] == [added["key"]]


def test_a_finding_shows_its_rule_and_arithmetic_and_is_found_by_any_spelling(api):
    run = api.reconcile(pack(tx(), rx()))
    (finding,) = api.list(f"findings/?run={run['id']}&case=mah 26 014123")
    assert (finding["finding"], finding["rule"], finding["days"]) == ("TX-1:MISSING", "XR-1", 30)
    assert "30" in finding["arithmetic"]
    assert api.list("findings/?case=MAH-26-141230") == []
    assert len(api.list(f"findings/?cycle={run['cycle']}&kind=MISSING")) == 2


def test_a_finding_is_assigned_commented_on_and_closed_with_a_reason(api, analyst):
    api.reconcile(pack(tx()))
    path = f"findings/{api.list('findings/')[0]['id']}/"
    assert api.patch(path, owner=analyst.email, cause="gateway")["owner"] == analyst.email
    api.post(f"{path}comments/", text="Chased")
    api.patch(path, 400, status="closed")
    assert api.patch(path, status="closed", reason="Re-sent")["closing_reason"] == "Re-sent"
    assert [comment["text"] for comment in api.list(f"{path}comments/")] == ["Chased"]


def test_rows_are_those_of_current_runs_unless_a_run_is_named(api):
    first = api.reconcile(pack(tx()))
    api.reconcile(pack(tx(), ack()))
    assert [row["state"] for row in api.list("rows/?block=outbound")] == ["paired"]
    assert [row["findings"] for row in api.list(f"rows/?run={first['id']}")] == [["MISSING"]]


def test_on_time_rates_are_by_partner_cycle_direction_and_tier(api):
    mild = {"seriousness": Seriousness.NON_SERIOUS}
    rows = tx(1, "A-1"), tx(2, "A-2", day0=1, on=9), tx(3, "A-3", day0=1, on=9, **mild), rx(), lg()
    api.reconcile(pack(tx()))
    run = api.reconcile(pack(*rows))
    api.reconcile(pack(tx(), partner="PTR-8"))
    rates = api.list(f"on-time-rates/?partner={run['partner']}&end__gte=2026-06-30")
    assert {(r["cycle"], r["direction"], r["tier"]): r["rate"] for r in rates if r["total"]} == {
        (run["cycle"], "outbound", "SERIOUS"): 0.5,
        (run["cycle"], "outbound", "NON-SERIOUS"): 1.0,
        (run["cycle"], "inbound", "SERIOUS"): 1.0,
    }


@pytest.mark.usefixtures("_sure_reader")
def test_notes_that_change_nothing_are_confirmed_once(api):
    api.reconcile(pack(tx(), ack(), note("Filed ACK-1.")))
    (listed,) = api.get("decisions/to-confirm/")
    body = {"entries": [listed["entry"]], "reason": "Read it"}

    (made,) = api.post("decisions/confirm/", 201, **body)

    assert (made["key"], made["effects"]) == (listed["note"]["key"], [])
    api.post("decisions/confirm/", 409, **body)


def test_entries_are_decided_together_and_shared_rows_are_listed_under_each_run(api):
    api.reconcile(pack(tx(), ack(), ack(2, "ZZ-200"), ack(3, "ZZ-300"), procedure="PXR-2026E"))
    entries = api.list("review/")
    cycle, first = entries[0]["cycle"], entries[0]["run"]
    body = {"cycle": cycle, "keys": [entry["key"] for entry in entries], "reason": "Not ours"}

    made = api.post("decisions/together/", 201, **body)
    jobs.work_pending()
    withdrawn = api.post(f"decisions/{made[0]['id']}/withdraw/", 200, reason="It is ours")
    jobs.work_pending()

    current = api.get(f"cycles/{cycle}/")["current_run"]
    assert withdrawn["withdrawal"]["reason"] == "It is ours"
    assert [each["id"] for each in api.list("decisions/?standing=true")] == [made[1]["id"]]
    assert [entry["run"] for entry in api.list("review/")] == [current]
    assert [row["run"] for row in api.list("rows/")] == [current] * 4
    assert [row["run"] for row in api.list(f"rows/?run={first}")] == [first] * 4


def test_a_near_miss_is_declared_the_same_case(api):
    api.reconcile(pack(tx(), ack(1, "THEIRS-77")))
    (sent,), (cycle,) = api.list("rows/?state=missing"), api.list("cycles/")
    (miss,) = api.get(f"rows/{sent['id']}/near-misses/")

    rows = {"one": sent["id"], "other": miss["row"]["id"]}
    api.post("decisions/same-case/", 201, cycle=cycle["id"], reason="Same patient", **rows)
    jobs.work_pending()

    assert api.get(f"cycles/{cycle['id']}/")["gate"] == "PASS"


def test_an_added_note_is_withdrawn(api):
    api.reconcile(pack(tx(), ack()))
    (cycle,) = api.list("cycles/")
    added = api.post(f"cycles/{cycle['id']}/notes/", 201, text="ACK-1 is void.")

    api.post(f"added-notes/{added['id']}/withdraw/", 200, reason="Wrong cycle")
    jobs.work_pending()

    assert api.list("notes/") == []
    assert api.list("added-notes/")[0]["withdrawal"]["reason"] == "Wrong cycle"
