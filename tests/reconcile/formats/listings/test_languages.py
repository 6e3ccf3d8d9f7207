import tomllib
from datetime import date
from pathlib import Path

import pytest
from babel.dates import format_date

from cxr_site.files.dates import parse_date
from reconcile.formats import vocabulary
from tests.listing_files import HEADER, ROWS, cells_of, errors_of, listings_of, rows_of, with_cell

LANGUAGES = [
    "Fallnummer,Version,Produkt,Schwerwiegend,Tag 0,Versanddatum,Erstmeldung,1. Folgemeldung,J,N",
    "N° de cas,Initial/Suivi,Produit,Gravité,J0,Date d’envoi,Initiale,Suivi n°1,Grave,Non grave",
    "Nº de caso,Versión,Producto,Gravedad,Día 0,Fecha de envio,Inicial,Seguimiento 1,Sí,No grave",
    "Numero caso,Versione,Prodotto,Gravità,Giorno 0,Data di invio,Iniziale,Follow-up 1,Grave,No",
    "Nº do caso,Versão,Produto,Gravidade,Dia 0,Data de envio,Inicial,1º seguimento,Sim,Não grave",
    "症例番号,報告回数,製品名,重篤性,起算日,送信日,初回,追加報告1,重篤,非重篤",
]


@pytest.mark.parametrize("words", LANGUAGES, ids=["de", "fr", "es", "it", "pt", "ja"])
def test_headings_and_values_are_read_in_each_language(words):
    *header, initial, follow_up, serious, mild = words.split(",")
    own = {"INITIAL": initial, "FU1": follow_up, "SERIOUS": serious, "NON-SERIOUS": mild}
    assert cells_of([header, *([own.get(cell, cell) for cell in row] for row in ROWS)]) == ROWS


def test_a_country_is_known_by_its_name_in_those_languages():
    names = ["Deutschland", "Royaume-Uni", "日本"]
    table = [[*HEADER, "Land"], *([*row, name] for row, name in zip(ROWS, names, strict=True))]
    assert [row.country for row in rows_of(table)] == ["DE", "GB", "JP"]


def test_no_heading_has_two_meanings_and_no_language_has_entries_of_its_own():
    assert {
        key: kinds for key, kinds in vocabulary.index("headings").items() if len(kinds) > 1
    } == {}
    folder = Path(vocabulary.__file__).parent
    files = {path.stem: tomllib.loads(path.read_text("utf-8")) for path in folder.glob("*.toml")}
    for language in files.values():
        assert language["headings"].keys() <= files["en"]["headings"].keys()
        assert language["values"].keys() <= files["en"]["values"].keys()


@pytest.mark.parametrize(
    "locale", ["en", "de", "fr", "es", "it", "pt", "nl", "ru", "tr", "ja", "ko"]
)
def test_dates_are_read_in_a_locales_own_spellings(locale):
    for day in (date(2026, month, month + 12) for month in range(1, 13)):
        for length in ("long", "full"):
            assert parse_date(" ".join(format_date(day, length, locale).split())) == day


@pytest.mark.parametrize(
    "written",
    [
        *("2026. 6. 3.", "3º de junio de 2026", "Wed Jun 3 08:00:00 CET 2026", "令和8年6月3日"),
        *("3 June 2026 10:00 Central European Summer Time", "3 juin 2026 à 10h30"),
        *("2026年6月3日(水)", "the 3rd of June 2026", "3 czerwca 2026 r."),
        *("R8.6.3", "3-VI-2026"),
    ],
)
def test_ordinals_weekdays_and_zones_do_not_change_the_day(written):
    assert cells_of(with_cell("Day 0", written)) == ROWS


@pytest.mark.parametrize(
    ("written", "cause"), [("3 listopada 2026", "two readings"), ("Mon 3 June 2026", "not a date")]
)
def test_a_date_with_two_readings_or_the_wrong_weekday_is_refused(written, cause):
    assert cause in errors_of(with_cell("Day 0", written))


@pytest.mark.parametrize(
    ("column", "heading"),
    [
        ("Date Sent", "Date de transmission au titulaire de l'AMM"),
        ("Date Sent", "Weiterleitungsdatum"),
        ("Date Sent", "貴社への連絡日"),
        ("Day 0", "Data da última informação recebida"),
        ("Day 0", "Fecha de recepción (día 0)"),
        ("Day 0", "Eingangsdatum"),
        ("Case Number", "ID della segnalazione"),
        ("Product", "Nom commercial du médicament incriminé"),
    ],
)
def test_a_heading_may_be_built_of_known_words(column, heading):
    assert cells_of([[heading if each == column else each for each in HEADER], *ROWS]) == ROWS


@pytest.mark.parametrize(
    ("column", "heading"),
    [
        ("Day 0", "Date de réception par l'ANSM"),
        ("Case Number", "Code partenaire"),
        ("Product", "Medicamento concomitante"),
    ],
)
def test_one_unknown_word_leaves_a_heading_unknown(column, heading):
    assert "no column gives" in errors_of([[heading if h == column else h for h in HEADER], *ROWS])


def test_a_date_received_after_the_sending_is_no_day_0():
    header = [*HEADER[:4], "Date Sent", "Date Received"]
    assert "no column gives the day 0" in errors_of([header, *ROWS])


@pytest.mark.parametrize(
    ("heading", "cell"), [("Version", "第2報"), ("Version", "Suivi 1 / FU 1"), ("N° du suivi", "1")]
)
def test_the_first_follow_up_is_known_however_it_is_counted(heading, cell):
    _, *rows = with_cell("Version", cell, row=1)
    assert cells_of([[HEADER[0], heading, *HEADER[2:]], *rows]) == ROWS


def test_a_sentence_may_say_that_there_were_no_cases():
    (nil,) = listings_of([HEADER, ["Im Berichtszeitraum sind keine Fälle eingegangen."]])
    assert nil.stated_empty
    assert errors_of([HEADER, ["Bitte vermerken, falls keine Fälle eingegangen sind."]])


def _without_seriousness(*lines):
    at = HEADER.index("Seriousness")
    return [line[:at] + line[at + 1 :] for line in lines]


@pytest.mark.parametrize("more", [None, [], ["Comment"]], ids=["once", "repeated", "widened"])
@pytest.mark.parametrize(
    "bands",
    [
        ("1. Serious cases", "2. Non-serious cases (1)"),
        ("Casos graves:", "Casos no graves:"),
        ("重篤症例", "非重篤症例"),
    ],
)
def test_a_bare_band_gives_the_seriousness_of_the_rows_under_it(bands, more):
    header = [] if more is None else [HEADER + more]
    table = _without_seriousness([bands[0]], HEADER, ROWS[0], [bands[1]], *header, ROWS[1])
    assert cells_of(table) == ROWS[:2]


@pytest.mark.parametrize("header", [[], [[*HEADER, "Comment"]]])
@pytest.mark.parametrize(
    "line", ["Serious cases that came in during the month of June", "☐ Serious cases", "Deaths"]
)
def test_rows_under_an_unclear_line_do_not_stay_non_serious(line, header):
    table = _without_seriousness(["Non-serious cases"], HEADER, ROWS[1], [line], *header, ROWS[0])
    assert "seriousness" in errors_of(table)


def test_a_band_over_a_table_with_other_headings_replaces_the_last():
    header, one, two = (row[:2] + row[3:] for row in (HEADER, *ROWS[:2]))
    table = [["Product: A"], header, one, ["Product: B"], [*header, "Comment"], two]
    assert [row.products for row in rows_of(table)] == [("A",), ("B",)]


def test_a_date_of_report_is_the_date_sent_only_if_it_follows_day_0():
    assert cells_of([[*HEADER[:4], "Día 0", "Fecha de reporte"], *ROWS]) == ROWS
    assert "date sent" in errors_of([[*HEADER[:4], "Fecha de reporte", "Día 0"], *ROWS])


def test_a_nil_return_may_have_a_date_received_for_its_day_0():
    assert rows_of([[*HEADER[:4], "Eingangsdatum", "Versanddatum"], ["Keine Fälle"]]) == []


def test_a_bare_word_for_a_number_heads_the_cases_unless_it_counts_the_lines():
    header = ["Folio", *HEADER[1:]]
    assert cells_of([header, *ROWS]) == ROWS
    lines = ([f"00{number}", *row[1:]] for number, row in enumerate(ROWS, 1))
    assert "no column gives the case" in errors_of([header, *lines])


@pytest.mark.parametrize(
    ("heading", "text", "seriousness"),
    [
        ("Patient gestorben", "ja", "FATAL"),
        ("Ausgang der UAW", "Exitus letalis", "FATAL"),
        ("Mise en danger de la vie", "Oui", "FATAL"),
        ("Critério de gravidade", "Colocou a vida em risco", "FATAL"),
        ("Criterio de gravedad", "Puso en riesgo la vida", "FATAL"),
        ("Desfecho", "Faleceu", "FATAL"),
        ("重篤理由", "生命の危険", "FATAL"),
        ("Desenlace", "Peor calidad de vida", "SERIOUS"),
    ],
)
def test_death_and_danger_to_life_are_known_in_ordinary_words(heading, text, seriousness):
    assert rows_of([[*HEADER, heading], [*ROWS[0], text]])[0].seriousness == seriousness


@pytest.mark.parametrize(
    ("text", "version"),
    [
        ("Cas initial", "INITIAL"),
        ("Primer seguimiento", "FU1"),
        ("Second follow-up", "FU2"),
        ("Follow-up-Bericht 3", "FU3"),
        ("S2", "FU2"),
        ("3報目", "FU2"),
        ("Initial/Suivi", None),
        ("Second report", None),
    ],
)
def test_a_version_may_be_a_phrase(text, version):
    table = with_cell("Version", text)
    assert rows_of(table)[0].version == version if version else "not a version" in errors_of(table)


@pytest.mark.parametrize(
    "text",
    [
        "5. 3. 2026 9:05 SEČ",
        "05.03.2026 10:00 МСК",
        "5.03.2026 г. 14:30 ч.",
        "2026-03-05 14:30 hrs",
        "do 5 mrt. '26",
        "Thu Mar 05 2026 10:00:00 GMT+0100 (Midden-Europese standaardtijd)",
        "令和 8年 3月 5日 14時",
    ],
)
def test_local_times_zones_and_short_years_leave_the_day(text):
    assert parse_date(text) == date(2026, 3, 5)
