import pytest

from agreements.contract.number_rules import NumberRule, plain_number
from agreements.contract.procedures import EXTENDED, Block
from reconcile.engine.products import Products
from reconcile.engine.suggestions import Forecast, foretell, near_misses
from tests.builders import CASE, ack, lg, pack, rx, tx


def test_a_forecast_counts_the_matches_with_and_without_the_rule_that_it_proposes():
    ours = tx(1, "2026GB000101"), tx(2, "2026GB000102"), rx(1, "SE-NORD-7/NO")
    theirs = [ack(n, f"GB-ACME-2026GB00010{n}") for n in (1, 2, 3)]
    assert foretell(pack(*ours, *theirs, lg(1, "SE-NORD-7"), procedure=EXTENDED)) == [
        Forecast(Block.ACKS, 0, 3, NumberRule("GB-ACME-"), 2),
        Forecast(Block.LOG, 0, 1, NumberRule("/NO", at_end=True), 1),
    ]


@pytest.mark.parametrize("references", [[f"{CASE}-2"], [CASE, f"US-X-{CASE}"], ["OTHER-1"]])
def test_no_rule_is_proposed_that_drops_a_number_or_joins_two_or_pairs_nothing(references):
    (forecast,) = foretell(pack(tx(), *(ack(n, each) for n, each in enumerate(references))))
    assert forecast.rule is None


def test_a_rule_never_cuts_a_run_of_digits():
    rules = [NumberRule("AB-1")]
    assert [plain_number(each, rules) for each in ("ab/1/23", "AB-123")] == ["23", "AB-123"]


def test_near_misses_come_likeliest_first_with_what_keeps_each_apart():
    others = ack(1, "ZZ-1", on=25), ack(2, "MAH-26-14132"), ack(3, version="FU1"), ack(4, "ZZ-2")
    assert [(miss.row.id, miss.reason) for miss in near_misses(tx(), others)] == [
        ("ACK-3", "it is for FU1, not INITIAL"),
        ("ACK-2", "the numbers are alike"),
        ("ACK-4", "the numbers differ, but the dates are close"),
    ]


@pytest.mark.parametrize(
    ("printed", "product"),
    [
        *(
            (printed, "Zelvora")
            for printed in (
                "zelvora®",
                "ZELVORA 50 MG TABLET",
                "Zelvora50mg",
                "Zelvora (zelvorinib) 2,5 mg/5 ml oral solution",
                "Zelvora 50/12.5 mg film-coated tablets",
                "Zelvora, powder for concentrate for solution for infusion [blinded]",
                "Zelvora 100 micrograms prolonged-release capsules, hard",
                "Zelvora 0.1% cream",
                "Zelvora 40 µg solution for injection in pre-filled syringe",
            )
        ),
        ("Cardexa Duo 5 mg", "Cardexa Duo"),
        *(
            (printed, None)
            for printed in (
                "Zelvora Plus",
                "Zelvora Plus 50 mg",
                "Zelvora 50 mg Forte",
                "Zelvora XR",
                "Zelvora 2",
                "Zelvorax",
                "Zelvora + Cardexa",
                "PRD-11",
                "PRD-15mg",
            )
        ),
    ],
)
def test_a_name_is_a_known_product_only_when_details_alone_follow_it(printed, product):
    agreed = ["Zelvora", "Cardexa", "Cardexa Duo", "PRD-1"]
    products = Products(agreed=agreed)
    matched = [name for name in agreed if products.agree((printed,), (name,))]
    assert matched == ([product] if product else [])
