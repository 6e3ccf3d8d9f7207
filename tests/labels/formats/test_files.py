import io
import re
from pathlib import Path

import pytest
from PIL import Image
from reportlab.pdfgen.canvas import Canvas

from cxr_site.files.problems import BadInputError
from labels.engine.documents import Role
from labels.formats.deviations import read_deviations
from labels.formats.files import read_content
from labels.formats.folders import read_folder
from labels.formats.limits import MAX_CHARACTERS, MAX_PAGES, MAX_SCANNED_PAGES, MAX_TAGS
from labels.formats.proposals import propose
from tests.label_files import SMPC, as_pdf, as_word, docx, read
from tests.listing_files import xlsx_file

REAL = Path(__file__).parents[4] / "shared" / "labels" / "real"
CARTON = """\
PARTICULARS TO APPEAR ON THE OUTER PACKAGING
1. NAME OF THE MEDICINAL PRODUCT
Velorin 10 mg tablets
9. SPECIAL STORAGE CONDITIONS
Do not freeze.
"""
LEAFLET = """\
Package leaflet: Information for the patient
Velorin 10 mg tablets
1. What Velorin is and what it is used for
It calms a tremor.
"""
PRODUCT_INFORMATION = (
    f"ANNEX I\n{SMPC}{SMPC.replace('10 mg', '20 mg')}ANNEX II\n{'A condition of supply. ' * 10}\n"
    f"ANNEX III\nLABELLING AND PACKAGE LEAFLET\nA. LABELLING\n{CARTON}{CARTON}"
    f"B. PACKAGE LEAFLET\n{LEAFLET}{LEAFLET}"
)
LOG = [
    ["id", "document", "section", "description", "approved"],
    ["D-1", "us-pi", "2.10", "Longer titration", "2025-02-11"],
]


def pages(count, *, scanned=False, **options):
    file = io.BytesIO()
    canvas = Canvas(file, **options)
    for _ in range(count):
        if scanned:
            canvas.drawInlineImage(Image.new("L", (2, 2)), 0, 0, 595, 842)
        canvas.showPage()
    canvas.save()
    return file.getvalue()


def png(size):
    file = io.BytesIO()
    Image.new("1", size).save(file, "PNG")
    return file.getvalue()


def folder_of(path, files):
    for name, content in files.items():
        (path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def test_an_eu_file_is_split_into_its_parts_and_loses_nothing():
    documents = read(PRODUCT_INFORMATION, "pi-en")

    assert [document.name.removeprefix("pi-en ") for document in documents] == [
        *("smpc 1", "smpc 2", "annex 1", "carton 1", "carton 2", "leaflet 1", "leaflet 2")
    ]
    assert documents[1].title == "Velorin 20 mg tablets"
    sections = [section for document in documents for section in document.sections]
    quotes = [q for s in sections for q in (s.quote, *(passage.quote for passage in s.passages))]
    words = re.compile(r"\d+|\w\w+")  # the letter of "A. LABELLING" is a list's marker
    assert words.findall(" ".join(quotes)) == words.findall(PRODUCT_INFORMATION)


def test_an_eu_file_in_a_fourth_language_is_split_by_its_shape():
    spanish = (
        PRODUCT_INFORMATION.replace("ANNEX", "ANEXO")
        .replace("PARTICULARS TO APPEAR ON THE OUTER PACKAGING", "INFORMACIÓN DEL EMBALAJE")
        .replace("Package leaflet: Information for the patient", "Prospecto: para el paciente")
    )

    assert [(d.role, len(list(d.passages()))) for d in read(spanish, "pi-es")] == [
        (d.role, len(list(d.passages()))) for d in read(PRODUCT_INFORMATION, "pi-en")
    ]


@pytest.mark.skipif(not REAL.is_dir(), reason="the approved labels are not in this checkout")
def test_approved_translations_have_the_same_parts_and_sections():
    shapes = {}
    for document in read_folder(REAL / "cuprior").documents:
        numbers = [section.number for section in document.sections if section.number]
        shapes.setdefault(document.language, []).append((document.role, len(numbers)))

    expected = [("smpc", 28), ("annex", 0), ("carton", 18), ("carton", 5), ("leaflet", 6)]
    assert shapes == dict.fromkeys(("de", "en", "fr"), expected)


@pytest.mark.parametrize(
    ("text", "stem"),
    [
        (f"Company Core Data Sheet\n{SMPC}", "ccds"),
        ("1 INDICATIONS AND USAGE\nVelorin is indicated for tremor.", "us-pi"),
        (SMPC, "smpc-en"),
        (PRODUCT_INFORMATION, "pi-en"),
        (LEAFLET, "leaflet-en"),
        ("Velorin 10 mg Tabletten\nArzneimittel für Kinder unzugänglich aufbewahren.", "carton-de"),
        (f"Australian Product Information\n{SMPC}", "local-en"),
    ],
    ids=lambda value: value[:10],
)
def test_role_and_language_are_proposed_from_the_content(text, stem):
    assert propose(read_content(text.encode(), "upload")).stem == stem


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: b" \n", "has no text"),
        (lambda: b"a" * (MAX_CHARACTERS + 1), "limit of 3,000,000 characters"),
        (lambda: b"a\n" * 200_001, "limit of 200,000 lines"),
        (lambda: docx("<p/>" * MAX_TAGS), "limit of 1,000,000 tags"),
        (lambda: docx("<w:sdt>" * 200 + "</w:sdt>" * 200), "deeper than the limit of 100"),
        (lambda: as_word(SMPC)[:-40], "damaged or cut off"),
        (lambda: xlsx_file(LOG), "not a Word document"),
        (lambda: as_pdf(SMPC)[:900], "damaged or cut off"),
        (lambda: pages(1, encrypt="secret"), "password"),
        (lambda: pages(MAX_PAGES + 1), "limit of 1,000 pages"),
        (lambda: pages(MAX_SCANNED_PAGES + 1, scanned=True), "11 pages that are pictures"),
        (lambda: png((8_000, 8_000)), "limit of 60,000,000 pixels"),
        (lambda: png((500, 500))[:60], "damaged or cut-off picture"),
        (lambda: b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "save it as .docx"),
        (lambda: rb"{\rtf1 Take one.}", "is RTF"),
        (lambda: b"<!DOCTYPE html><p>Take one.", "is a web page"),
        (lambda: b'<?xml version="1.0"?><ichicsr/>', "not a label in SPL"),
    ],
)
def test_a_file_that_cannot_be_read_is_refused_with_its_name_and_the_cause(make, cause):
    with pytest.raises(BadInputError, match=f"^label.*{cause}"):
        read_content(make(), "label")


def test_a_file_with_no_eu_headings_is_not_taken_for_product_information():
    with pytest.raises(BadInputError, match="holds no SmPC, carton or leaflet"):
        read("Take one tablet.", "pi-en")


@pytest.mark.parametrize(
    "log",
    [
        {"deviations.csv": "\n".join(map(";".join, LOG))},
        {"Deviations.xlsx": xlsx_file(LOG)},
    ],
    ids=["csv", "workbook"],
)
def test_a_folder_is_a_set_whose_stems_give_the_roles(tmp_path, log):
    files = {"CCDS.docx": as_word(SMPC), "local-canada.txt": SMPC, "old.txt": "", "~$ccds.docx": ""}
    label_set = read_folder(folder_of(tmp_path, files | log))

    assert [(d.stem, d.role, d.language) for d in label_set.documents] == [
        ("ccds", Role.CCDS, "en"),
        ("local-canada", Role.LOCAL, "en"),
    ]
    assert [(line.id, line.section) for line in label_set.deviations] == [("D-1", "2.10")]
    assert label_set.ignored == ("old.txt",)


@pytest.mark.parametrize(
    ("status", "approved"),
    [("", "2026-01-05"), ("Approved by QA", "2026-01-05"), ("Expired", "not in force (Expired)")],
)
def test_a_line_whose_status_has_ended_is_not_approved(status, approved):
    log = f"id,document,section,description,approved,Status\nD-1,us-pi,2,Dose,2026-01-05,{status}"
    assert read_deviations(log.encode(), "log.csv")[0].approved == approved


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"ccds.pdf": SMPC}, "has both ccds.pdf and ccds.txt"),
        ({"deviations.csv": "id,document,section\n"}, "these columns: description, approved"),
        ({"deviations.csv": "\n".join(map(",".join, [*LOG, LOG[1]]))}, "line 3: has the id 'D-1'"),
    ],
)
def test_a_set_that_could_be_read_in_two_ways_is_refused(tmp_path, files, cause):
    with pytest.raises(BadInputError, match=cause):
        read_folder(folder_of(tmp_path, {"ccds.txt": SMPC, **files}))
