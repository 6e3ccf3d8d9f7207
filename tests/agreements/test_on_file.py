import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from agreements.combining import combine
from agreements.contract.pack_terms import read_terms, write_terms
from agreements.contract.procedures import BASE, EXTENDED
from agreements.contract.terms import Action, Amendment, Window, WindowName
from agreements.on_file import closed_days, synonyms, terms_on_file
from agreements.services.closed_days import create_closed_day
from agreements.services.partners import create_partner
from agreements.services.products import create_product
from agreements.services.versions import record_terms
from reconcile.engine.records import Seriousness
from tests.builders import ack, days_over, ids, june, pack, reconciled, terms, tx


@pytest.fixture
def june_under(tenant, system):
    def on_file(*versions, procedure=EXTENDED, start=1):
        partner = create_partner(code="PTR-7", procedure=procedure, by=system)
        for version in versions:
            record_terms(partner, version, by=system)
        return terms_on_file(partner, june(start), june(30))

    return on_file


def second(on=15, **changes):
    return terms(version="2", effective=june(on), **changes)


def acknowledged(number, day0, on, **more):
    case = f"MAH-26-{number}{number}{number}"
    return tx(number, case, day0=day0, on=on, **more), ack(number, case, on=on, **more)


def answer_under(on_file, *rows):
    cycle = pack(*rows, procedure=on_file.procedure, terms=on_file.terms)
    return reconciled(cycle, on_file=on_file.for_assembled_pack)


def test_a_version_that_starts_after_the_period_is_not_on_file(june_under):
    assert june_under(second(on=31)).terms is None


def test_a_version_that_ended_before_the_period_takes_no_part(june_under):
    on_file = june_under(terms(), second(on=1, serious=Window(9)))
    assert (on_file.terms, on_file.warnings) == (second(on=1, serious=Window(9)), ())


def test_a_longer_window_in_a_new_version_does_not_hide_an_earlier_late_case(june_under):
    on_file = june_under(terms(), second(serious=Window(15)))
    answer = answer_under(on_file, *acknowledged(1, 14, 22), *acknowledged(2, 15, 23))
    assert days_over(answer) == {"TX-1:LATE": 3}
    assert not answer.review


def test_a_case_from_before_the_cycle_is_timed_by_the_version_of_its_day_0(june_under):
    on_file = june_under(terms(), second(on=1, serious=Window(15)), start=-2)
    assert days_over(answer_under(on_file, *acknowledged(1, -2, 5))) == {"TX-1:LATE": 2}


def test_the_base_procedure_takes_the_shorter_window_and_asks_for_review(june_under):
    on_file = june_under(terms(), second(serious=Window(15)), procedure=BASE)
    answer = answer_under(on_file, *acknowledged(1, 14, 22))
    assert days_over(answer) == {"TX-1:LATE": 3}
    assert [entry.kind for entry in answer.review] == ["agreement"]


@pytest.mark.parametrize("procedure", [BASE, EXTENDED])
def test_schedule_a_changes_on_the_day_of_the_new_version(june_under, procedure):
    on_file = june_under(terms(), second(products=("PRD-3",)), procedure=procedure)
    early, late = acknowledged(1, 14, 14), acknowledged(2, 15, 15)
    new_too_early = acknowledged(3, 14, 14, products=("PRD-3",))
    answer = answer_under(on_file, *early, *late, *new_too_early)
    assert ids(answer.findings) == ["TX-2:OUT-OF-SCOPE", "TX-3:OUT-OF-SCOPE"]


def test_a_change_of_calendar_or_countries_cannot_pass_unseen(june_under):
    on_file = june_under(
        terms(calendar="JP", outbound_countries=("US",)),
        second(calendar="GB-ENG", outbound_countries=("CA",)),
    )
    assert (on_file.terms.calendar, on_file.terms.outbound_countries) == ("", ("US", "CA"))
    assert answer_under(on_file, *acknowledged(1, 3, 4)).gate == "BLOCK"


def test_a_first_version_inside_the_period_covers_all_of_it_with_a_warning(june_under):
    on_file = june_under(second())
    assert on_file.terms == second()
    assert "before 2026-06-15" in on_file.warnings[0]


def test_names_and_synonyms_lead_to_the_product_code(tenant, system):
    create_product(code="PRD-1", name="Examplol", synonyms=["EX-100"], by=system)
    assert synonyms() == (("Examplol", "PRD-1"), ("EX-100", "PRD-1"))


def test_closed_days_come_in_order(tenant, system):
    for day in (9, 4):
        create_closed_day(day=june(day), by=system)
    assert closed_days() == (june(4), june(9))


DAYS = st.integers(1, 30).map(june)
WINDOWS = st.builds(Window, st.integers(1, 6), st.booleans())
PRODUCTS = st.sampled_from(["PRD-1", "PRD-2"])
CHANGES = st.tuples(st.sampled_from([Action.ADD, Action.REMOVE]), DAYS, PRODUCTS) | st.tuples(
    st.just(Action.WINDOW),
    DAYS,
    st.just(""),
    st.sampled_from([WindowName.SERIOUS, WindowName.FATAL]),
    WINDOWS,
)


@st.composite
def histories(draw):
    return [
        terms(
            effective=effective,
            serious=draw(WINDOWS),
            fatal=draw(st.none() | WINDOWS),
            products=tuple(draw(st.lists(PRODUCTS, unique=True))),
            amendments=tuple(
                Amendment(f"AMD-0{number}", *change)
                for number, change in enumerate(draw(st.lists(CHANGES, max_size=3)))
            ),
        )
        for effective in [june(-30), *sorted(draw(st.sets(DAYS, min_size=1, max_size=2)))]
    ]


def serious_from(day, number, days):
    return Amendment(
        f"AMD-0{number}", Action.WINDOW, june(day), "", WindowName.SERIOUS, Window(days)
    )


@settings(max_examples=100, deadline=None)
@example(
    [
        terms(amendments=(serious_from(2, 0, 4),)),
        second(amendments=(serious_from(20, 0, 9), serious_from(20, 1, 1))),
    ],
    Seriousness.SERIOUS,
)
@given(histories(), st.sampled_from([Seriousness.SERIOUS, Seriousness.FATAL]))
def test_combined_terms_judge_each_case_as_its_own_version_does(versions, seriousness):
    rows = [tx(n, f"MAH-{n}", day0=n, on=30, seriousness=seriousness) for n in range(1, 31)]

    def findings(of_terms):
        return reconciled(pack(*rows, procedure=EXTENDED, terms=of_terms)).findings

    expected = {
        finding.id: finding.days
        for version in versions
        for finding in findings(version)
        if version is [v for v in versions if v.effective <= finding.row.day0][-1]
    }
    combined = combine(versions, extended=True).terms
    assert {finding.id: finding.days for finding in findings(combined)} == expected
    assert read_terms(write_terms(combined).encode(), "section 1") == combined
