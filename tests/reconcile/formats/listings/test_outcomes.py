"""A word that is not known never counts as "not fatal"."""

import pytest

from agreements.contract.procedures import Block
from tests.listing_files import HEADER, ROWS, errors_of, listings_of, rows_of

ORDINARY = """Recovered/Resolved|Recovering/Resolving|Not recovered/Not resolved/Ongoing|Unknown|3|6
Recovered/resolved with sequelae|Not yet recovered|Lost to follow-up|Condition improving|Non-fatal
Wiederhergestellt|Noch nicht wiederhergestellt|Bleibender Schaden|Gebessert|Dauert an|Unbekannt
Guérison sans séquelle|Sujet non encore rétabli|En cours de rétablissement|Inconnue|En cours
Recuperado con secuelas|No recuperado/no resuelto|En recuperación|Desconocido|Mejoría
Risoluzione completa|Non ancora guarito|Reazione invariata o peggiorata|Miglioramento|In corso
Cura com sequelas|Em recuperação|Persiste sem recuperação|Não recuperado|Desconhecido
回復|軽快|未回復|回復したが後遺症あり|不明"""
CRITERIA = """Caused/prolonged hospitalisation|Other medically important condition|H, DS
Persistent or significant disability/incapacity|Congenital anomaly/birth defect
Krankenhausaufenthalt|Hospitalisation ou prolongation d'hospitalisation|Hospitalización
Ospedalizzazione o prolungamento|Hospitalização|入院又は入院期間の延長|その他の医学的に重要な状態"""
STRANGE = "Passed away|Did not survive|Ableben|絶命|†|7|Recovered, then succumbed|Hospitalised; RIP"


def table(heading, *values, tier="SERIOUS"):
    rows = [[f"A-{n}", *ROWS[0][1:3], tier, *ROWS[0][4:], text] for n, text in enumerate(values)]
    return [[*HEADER, heading], *rows]


@pytest.mark.parametrize(
    ("heading", "texts"), [("Case Outcome", ORDINARY), ("Seriousness Criteria", CRITERIA)]
)
def test_ordinary_outcomes_and_criteria_ask_nothing(heading, texts):
    cells = table(heading, *texts.replace("\n", "|").split("|"))
    assert errors_of(cells) == ""
    assert {row.seriousness for row in rows_of(cells)} == {"SERIOUS"}


@pytest.mark.parametrize("heading", ["Case Outcome", "Seriousness Criteria", "Verlauf"])
@pytest.mark.parametrize("text", STRANGE.split("|"))
def test_a_strange_word_is_asked_about_and_the_answer_holds(heading, text):
    cells = table(heading, "Recovered", text)
    assert "may mean fatal" in errors_of(cells)
    for answer, tier in [("YES", "FATAL"), ("NO", "SERIOUS")]:
        rows = rows_of(cells, values={"fatal": {text: answer}})
        assert [row.seriousness for row in rows] == ["SERIOUS", tier]


def test_a_row_that_is_fatal_already_is_not_asked_about():
    assert errors_of(table("Case Outcome", "Passed away", tier="FATAL")) == ""


def test_a_seriousness_with_a_strange_word_beside_its_criterion_is_asked_about():
    assert "not a seriousness" in errors_of(table("Age", "7", tier="Hospitalisation and demise"))


def test_the_date_of_an_outcome_is_no_date_of_death():
    (row,) = rows_of(table("Outcome Date", "2026-06-01"))
    assert row.seriousness == "SERIOUS"


def test_in_a_partners_acknowledgements_your_reference_is_our_case():
    header = ["Notre référence", "Votre référence", "Date de l'AR", "Résultat de l'intégration"]
    (listing,) = listings_of([header, ["P-9", "A-1", "2026-06-05", "Non intégré"]], Block.ACKS)
    assert [column.field for column in listing.columns] == [None, "case", "date", "status"]
