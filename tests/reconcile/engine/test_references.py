import pytest

from cxr_site.text import id_order
from reconcile.engine.references import CaseIndex, same_case, search_key


@pytest.mark.parametrize(
    ("case", "reference"),
    [
        ("MAH-26-14123", "MAH2614123"),
        ("MAH-26-14123", "mah 26 14123"),
        ("MAH-26-14123", "MAH-26-014123"),
        ("MAH-26-14123", "MAH\u201326\u00a00014123"),
        ("US-ACME-2026-000123", "usacme2026123"),
        ("2026AB001234", "2026-ab-1234"),
        ("BEST-NO-DIGITS", "best no digits"),
        ("000123", "123"),
        ("A-0", "a000"),
    ],
)
def test_reference_names_its_case_in_any_spelling(case, reference):
    assert CaseIndex([case, "OTHER-1"]).named_by(reference) == (case,)
    assert same_case(reference, case)
    assert search_key(reference) == search_key(case)


@pytest.mark.parametrize(
    "reference",
    ["MAH-026-14123", "MAH-26-141230", "MAH-26", "MAH-25-14123", "MAH/26/14123", "14123"],
)
def test_anything_else_names_nothing(reference):
    assert CaseIndex(["MAH-26-14123"]).named_by(reference) == ()


def test_reference_that_fits_two_cases_is_ambiguous_unless_written_like_one():
    index = CaseIndex(["AB-1-23", "AB-12-3"])
    assert index.named_by("AB123") == ("AB-1-23", "AB-12-3")
    assert index.named_by("AB-12-3") == ("AB-12-3",)


def test_printed_spellings_of_one_case_are_one_case():
    index = CaseIndex(["MAH2614123", "MAH-26-14123", "mah 26 014123"])
    assert len(set(index.spellings.values())) == 1


@pytest.mark.parametrize(
    ("reference", "case"),
    [
        ("C-014124", "C-014123"),
        ("C-014132", "C-014123"),
        ("C-104123", "C-014123"),
        ("C-4123", "C-014123"),
        ("C-014321", None),
        ("C-1014123", None),
        ("D-014124", None),
    ],
)
def test_slip_is_one_digit_or_one_swap_at_the_printed_width(reference, case):
    assert CaseIndex(["C-014123"]).one_slip_from(reference) == case


def test_ids_are_ordered_as_numbers():
    assert sorted(["TX-10", "TX-9", "TX-011"], key=id_order) == ["TX-9", "TX-10", "TX-011"]
