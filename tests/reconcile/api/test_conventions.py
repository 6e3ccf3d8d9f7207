"""What holds for every resource."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from rest_framework.test import APIClient

from agreements.contract.procedures import EXTENDED
from cxr_site.api.urls import router
from cxr_site.audit.chain import event_hash
from cxr_site.audit.models import Event
from cxr_site.jobs import queue as jobs
from cxr_site.tenancy.actors import Actor
from cxr_site.webhooks.models import Delivery
from reconcile.feeds.models import Arrival, Feed
from reconcile.services.intake.unplaced import name_partner
from tests.builders import note, pack, tx
from tests.conftest import SYSTEM
from tests.cxr_site.samples import populate

LOG = "Partner Reference,Version,Logged\nPTR7-C-1,INITIAL,2026-06-08\n"
PAIRS = "Our case,Partner case\nMAH-26-1,THEIRS-1\n"
# Only people sign, so a key cannot fill these two.
SIGNED = ("submissions", "records")
OF_OTHER_APPS = [
    name
    for name, view, _ in router.registry
    if view.__module__.startswith(("labels.", "reconcile.correspondence."))
]
LISTS = [
    name
    for name, view, _ in router.registry
    if hasattr(view, "list") and name not in (*SIGNED, *OF_OTHER_APPS)
]


def fill(api, number, owner):
    """One more row in every list. Gives the ids."""
    code = f"PTR-{number}"
    notes = note("TX-1 was sent in error and has been nullified."), note("TX-2 is void.")
    rows = tx(1, "A-1"), tx(2, "B-2"), tx(3, "C-3")
    run = api.reconcile(pack(*rows, *notes, partner=code, procedure=EXTENDED))
    ids = {name: run[name] for name in ("partner", "cycle", "pack")}
    key = api.list(f"review/?cycle={ids['cycle']}")[0]["key"]
    decision = api.post("decisions/", cycle=ids["cycle"], key=key, choice=0, reason="Checked")
    version = api.post(f"packs/{ids['pack']}/adopt/", 200)["id"]
    amendment = {"reference": "AMD-1", "action": "ADD", "effective": "2026-09-01", "product": "P"}
    api.post(f"agreements/{version}/amendments/", **amendment)
    api.post("products/", code=f"PRD-{number}")
    api.post(f"cycles/{ids['cycle']}/notes/", text="Chased the partner.")
    api.post("closed-days/", day=f"2026-12-0{number}")
    api.post("mappings/", partner=ids["partner"], block="log", mapping={})
    api.upload("files/", LOG, name="log.csv", cycle=ids["cycle"], block="log")
    api.upload("uploads/", "?", 202, name="refused.csv")
    api.upload("cross-references/", PAIRS, name="pairs.csv", partner=ids["partner"])
    api.patch(f"findings/{api.list('findings/')[0]['id']}/", owner=owner.email)
    hook = api.post("webhooks/", name=code, url="https://a.test/", events=["cycle.signed"])["id"]
    feed = api.post("feeds/", name=code, kind="folder", active=False)["id"]
    if Feed.objects.filter(pk=feed).exists():  # not the other tenant's
        Delivery.objects.create(webhook_id=hook, event="cycle.signed", status="delivered")
        Arrival.objects.create(feed_id=feed, name="log.csv", size=0, status="left_out")
    name_partner(f"Authority {number}", None, by=SYSTEM)
    jobs.work_pending()
    return ids | {"run": run["id"], "replaces": decision["id"], "key": key}


def test_query_counts_do_not_grow_with_rows(owner_api, owner):
    def measured():
        for name in LISTS:
            with CaptureQueriesContext(connection) as queries:
                rows = len(owner_api.list(f"{name}/"))
            yield name, len(queries), rows

    fill(owner_api, 1, owner)
    few = list(measured())
    for number in (2, 3):
        fill(owner_api, number, owner)
    for (name, queries, rows), (_, more_queries, more_rows) in zip(few, measured(), strict=True):
        assert 0 < rows < more_rows, name
        assert queries == more_queries <= 3, name


def test_nor_do_those_of_labels_and_correspondence(owner_api, owner):
    def queries(address):
        with CaptureQueriesContext(connection) as made:
            assert owner_api.list(address), address
        return len(made)

    populate(Actor.for_user(owner))
    for name in set(OF_OTHER_APPS) - {"letter-templates"}:  # a fixed few, with no pages
        queries(f"{name}/")  # the first call notes the key's use
        assert queries(f"{name}/") == queries(f"{name}/?page_size=1") <= 5, name


def test_another_tenants_ids_in_a_body_read_as_ids_that_do_not_exist(
    owner_api, owner, api_as, other_tenant, outsider, terms_body
):
    ours = fill(owner_api, 1, owner)
    theirs = fill(api_as("owner", other_tenant), 2, outsider)
    finding = owner_api.list("findings/")[0]["id"]
    decision = {"cycle": ours["cycle"], "key": ours["key"], "choice": 0, "reason": "Checked"}
    post, upload = owner_api.post, owner_api.upload
    attempts = [
        ("partner", lambda **ids: post("agreements/", 400, **terms_body, **ids)),
        ("partner", lambda **ids: upload("agreements/import/", LOG, 400, **ids)),
        (
            "partner",
            lambda **ids: post("cycles/", 400, start="2026-07-01", end="2026-07-31", **ids),
        ),
        ("partner", lambda **ids: post("mappings/", 400, block="log", mapping={}, **ids)),
        ("partner", lambda **ids: upload("cross-references/", PAIRS, 400, **ids)),
        ("partner", lambda **ids: upload("files/", LOG, 400, **ids)),
        ("cycle", lambda **ids: upload("files/", LOG, 400, **ids)),
        ("cycle", lambda **ids: upload("files/preview/", LOG, 400, **ids)),
        ("cycle", lambda **ids: post("decisions/", 400, **decision | ids)),
        ("run", lambda **ids: post("decisions/", 400, **decision | ids)),
        ("replaces", lambda **ids: post("decisions/", 400, **decision | ids)),
        ("pack", lambda **ids: post(f"cycles/{ours['cycle']}/use-pack/", 400, reason="x", **ids)),
    ]
    events = Event.objects.count()
    for name, attempt in attempts:
        (cause,) = attempt(**{name: theirs[name]})["causes"]
        assert cause["message"] == f'Invalid pk "{theirs[name]}" - object does not exist.'
    refusal = owner_api.patch(f"findings/{finding}/", 400, owner=outsider.email)
    assert refusal["detail"] == "owner: No member has this address."
    assert Event.objects.count() == events
    assert owner_api.list(f"rows/?partner={theirs['partner']}") == []
    assert owner_api.get(f"packs/{theirs['pack']}/", 404) == owner_api.get("packs/999999/", 404)


def test_every_refusal_has_one_shape(api, api_as):
    refusals = {
        "not_authenticated": APIClient().get("/api/v1/runs/").json(),
        "permission_denied": api_as("viewer").post("partners/", 403, code="PTR-7"),
        "not_found": api.get("runs/1/", 404),
        "method_not_allowed": api.delete("runs/", 405),
        "unsupported_media_type": api.post("packs/", 415),
        "parse_error": api.call("post", "partners/", 400, "{", content_type="application/json"),
        "invalid": api.get("runs/?status=finished", 400),
        "bad_input": api.upload("packs/", "not a pack", 400),
    }
    for code, body in refusals.items():
        assert (body["code"], list(body)) == (code, ["code", "detail", "causes"])
        assert body["detail"].endswith(body["causes"][0]["message"])


@pytest.mark.parametrize(
    "body",
    [
        "[]",
        "null",
        '"text"',
        '{"code": "\\ud800"}',
        '{"\\ud800": 1}',
        pytest.param("[" * 100_000, id="deep"),
    ],
)
def test_a_body_that_is_no_record_is_refused(api, body):
    assert api.call("post", "partners/", 400, body, content_type="application/json")["causes"]


def test_an_address_that_matches_no_route_is_refused_in_the_same_shape(api):
    assert api.get("runs/latest/", 404)["code"] == "not_found"


def test_following_next_gives_every_row_once(api):
    made = [api.post("products/", code=f"PRD-{number}")["id"] for number in range(5)]
    page, seen = {"next": "/api/v1/products/?page_size=2"}, []
    while page["next"]:
        page = api.client.get(page["next"]).json()
        seen += [product["id"] for product in page["results"]]
    assert seen == made[::-1]


def test_an_audit_event_can_be_checked_from_what_the_api_gives(api):
    partner = api.post("partners/", code="PTR-7")["id"]
    (event,) = api.list(f"audit/?about=agreements.partner:{partner}")
    assert (event["action"], event["actor_kind"]) == ("partner.created", "api_key")
    assert event_hash(event) == event["hash"]
    head = f"{event['sequence']}:{event['hash']}"
    assert api.get("audit/verify/") == {"head": head, "problems": []}
