import pytest

from labels.engine.language import language
from labels.engine.quantities import quantities_in
from labels.engine.units import Amount, are_equal
from labels.engine.wording import wording


def read(text, code):
    found = quantities_in(text, language(code))
    return [(e.comparator, e.amount.value, e.amount.unit) for e in found if e.weight]


@pytest.mark.parametrize(
    ("code", "text", "expected"),
    [
        ("en", "1,000 mg or 1.5 g", [("", 1000, "mg"), ("", 1.5, "g")]),
        ("de", "1.000 mg oder 1,5 g", [("", 1000, "mg"), ("", 1.5, "g")]),
        ("de", "1,000 mg", [("", 1, "mg")]),
        ("fr", "moins de 1 000 UI", [("<", 1000, "IU")]),
        ("en", "6½ years or older", [("≥", 6.5, "year")]),
        ("en", "below 1.5 x 10⁹/L", [("<", 1.5e9, "count/l")]),
        ("en", "2-8 °C", [("", 2, "degC"), ("", 8, "degC")]),
        ("en", "5 mg/kg/day", [("", 5, "mg/kg"), ("", 1, "day")]),
        ("en", "twenty-four hours", [("", 24, "hour")]),
        ("de", "nach vierundzwanzig Stunden", [("", 24, "hour")]),
        ("de", "eine vierwöchige Pause", [("", 4, "week")]),
        ("fr", "un jour sur deux", [("", 2, "day")]),
        ("fr", "par 6 l'exposition", [("", 6, "")]),
        ("en", "CYP3A4 and HbA1c", []),
    ],
)
def test_a_quantity_is_read_by_its_languages_rules(code, text, expected):
    assert read(text, code) == expected


@pytest.mark.parametrize(
    ("one", "other", "analyte", "equal"),
    [
        (Amount(14, "day"), Amount(2, "week"), "", True),
        (Amount(15, "mg"), Amount(15, "microgram"), "", False),
        (Amount(50, "kg"), Amount(110, "lb"), "", True),
        (Amount(50, "kg"), Amount(100, "lb"), "", False),
        (Amount(8, "degC"), Amount(46, "degF"), "", True),
        (Amount(25, "degC"), Amount(86, "degF"), "", False),
        (Amount(1e9, "count/l"), Amount(1000, "count/mm3"), "", True),
        (Amount(265, "micromol/l"), Amount(3, "mg/dl", 0.1), "kidney", True),
        (Amount(265, "micromol/l"), Amount(3.2, "mg/dl", 0.1), "kidney", False),
        (Amount(265, "micromol/l"), Amount(3, "mg/dl", 0.1), "glucose", False),
        (Amount(2.5, "mmol/l"), Amount(5, "mEq/l"), "calcium", True),
        (Amount(2.5, "mmol/l"), Amount(2.5, "mEq/l"), "calcium", False),
    ],
)
def test_amounts_are_equal_only_when_rightly_converted(one, other, analyte, equal):
    assert are_equal(one, other, [analyte]) is equal


@pytest.mark.parametrize(
    ("code", "text"),
    [
        ("en", "Hyperkalaemia"),
        ("en", "too much potassium"),
        ("de", "Hyperkaliämie"),
        ("fr", "hyperkaliémie"),
    ],
)
def test_one_thing_has_the_same_keys_in_every_language_and_in_lay_words(code, text):
    assert {"up", "potassium"} <= wording(text, language(code)).keys


def test_a_phrase_hides_the_term_within_it():
    assert wording("Sehr häufig", language("de")).keys == {"very_common"}
