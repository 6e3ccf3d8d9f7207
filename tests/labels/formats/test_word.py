import pytest

from tests.label_files import SMPC, as_word, docx, outline, paragraph, read, run, table, texts

RAISED = '<w:vertAlign w:val="superscript"/>'
LEVELS = (
    '<w:abstractNum w:abstractNumId="0">'
    '<w:lvl w:ilvl="0"><w:start w:val="4"/><w:lvlText w:val="%1."/></w:lvl>'
    '<w:lvl w:ilvl="1"><w:start w:val="1"/><w:lvlText w:val="%1.%2"/></w:lvl></w:abstractNum>'
    '<w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>'
    '<w:num w:numId="2"><w:abstractNumId w:val="0"/>'
    '<w:lvlOverride w:ilvl="1"><w:startOverride w:val="8"/></w:lvlOverride></w:num>'
)


def numbered(level, number=1):
    return f'<w:numPr><w:ilvl w:val="{level}"/><w:numId w:val="{number}"/></w:numPr>'


def picture(points):
    side = points * 12_700
    return f'<w:r><w:drawing><wp:extent cx="{side}" cy="{side}"/><a:blip/></w:drawing></w:r>'


def test_word_reads_as_the_same_text_does():
    assert outline(as_word(SMPC)) == outline(SMPC)


def test_automatic_numbers_are_counted_as_word_counts_them():
    styles = (
        f'<w:style w:styleId="Base"><w:pPr>{numbered(1)}</w:pPr></w:style>'
        '<w:style w:styleId="Sub"><w:basedOn w:val="Base"/></w:style>'
    )
    file = docx(
        paragraph("CLINICAL PARTICULARS", properties=numbered(0)),
        paragraph("Therapeutic indications", properties=numbered(1)),
        paragraph("Posology", properties='<w:pStyle w:val="Sub"/>'),
        paragraph("Undesirable effects", properties=numbered(1, 2)),
        paragraph("Overdose", properties=numbered(1, 2)),
        paragraph(run("Pharmacological properties", "<w:caps/>"), properties=numbered(0)),
        paragraph("Pharmacodynamic properties", properties=numbered(1)),
        numbering=LEVELS,
        styles=styles,
    )

    assert [number for number, _, _ in outline(file)] == [
        "4",
        "4.1",
        "4.2",
        "4.8",
        "4.9",
        "5",
        "5.1",
    ]


@pytest.mark.parametrize(
    ("middle", "shown"),
    [
        ('<w:r><w:sym w:font="Symbol" w:char="F0B3"/></w:r>', "≥"),
        (run("£", '<w:rFonts w:ascii="Symbol"/>'), "≤"),
        (run("\uf06d"), "µ"),
        (run(">", '<w:u w:val="single"/>'), "≥"),
        ("<w:r><w:noBreakHyphen/></w:r>", "-"),
        (run("9", RAISED), "⁹"),
        (f"<m:oMath><m:sSup><m:sup>{run('2')}</m:sup></m:sSup></m:oMath>", "²"),
        (f"<w:sdt><w:sdtContent>{run('x')}</w:sdtContent></w:sdt>", "x"),
        ("<w:r><w:instrText>PAGEREF 7</w:instrText></w:r>", ""),
    ],
)
def test_characters_are_read_as_they_show(middle, shown):
    assert texts(docx(paragraph("Count 10", middle, "5."))) == [f"Count 10{shown}5."]


def test_tracked_changes_are_read_as_accepted_and_that_is_said():
    deleted = "<w:del><w:r><w:delText>7</w:delText></w:r></w:del>"
    (document,) = read(
        docx(
            paragraph("Take for ", deleted, properties="<w:rPr><w:del/></w:rPr>"),
            paragraph(
                f"<w:moveFrom>{run('ever ')}</w:moveFrom><w:ins>{run('14')}</w:ins>", " days."
            ),
            table(["a", "b"]).replace("<w:tr>", "<w:tr><w:trPr><w:del/></w:trPr>"),
        )
    )

    assert [passage.quote for passage in document.passages()] == ["Take for 14 days."]
    assert document.notes == ("Its tracked changes were read as accepted.",)


def test_a_text_box_and_a_footnote_are_each_read_once():
    box = f"<w:drawing><w:txbxContent>{paragraph('Do not freeze.')}</w:txbxContent></w:drawing>"
    both = f"<mc:Choice>{box}</mc:Choice><mc:Fallback>{box}</mc:Fallback>"
    file = docx(
        paragraph(
            "Store cold.",
            f"<w:r><mc:AlternateContent>{both}</mc:AlternateContent></w:r>",
            '<w:r><w:footnoteReference w:id="2"/></w:r>',
        ),
        footnotes=f'<w:footnote w:id="2">{paragraph("Below 8°C.")}</w:footnote>',
    )

    assert texts(file) == ["Store cold.", "Do not freeze.", "Below 8°C."]


def test_what_is_left_out_is_said():
    (document,) = read(
        docx(
            paragraph("Do ", run("not ", "<w:strike/>"), "chew.", run("Ask Ann.", "<w:vanish/>")),
            paragraph(picture(12)),
            table(["Dose", paragraph("5 mg", picture(300))]),
        )
    )

    assert [(each.place, each.why[:21]) for each in document.unread] == [
        ("paragraph 1", "struck-through text w"),
        ("paragraph 4", "a picture, whose text"),
    ]
    assert "hidden text" in document.notes[0]


def test_a_table_that_lays_out_a_page_is_read_as_paragraphs():
    left = paragraph("4.3 Contraindications") + paragraph("Pregnancy. Shock.")
    file = docx(table([left, paragraph("Gout.")], ["4.9", "Overdose"], ["•", "Call for help."]))

    assert outline(file) == outline(
        "4.3 Contraindications\nPregnancy. Shock.\nGout.\n4.9 Overdose\n- Call for help."
    )


def test_each_reaction_keeps_its_frequency_in_merged_and_stacked_cells():
    starts, goes_on = (f'<w:tcPr><w:vMerge w:val="{v}"/></w:tcPr>' for v in ("restart", "continue"))
    file = docx(
        table(
            [starts + paragraph("Skin"), "Rash", starts + paragraph("Rare")],
            [goes_on, "Acne", goes_on],
            [
                "Eye",
                paragraph("Pain") + paragraph("Glaucoma"),
                paragraph("Common") + paragraph("Rare"),
            ],
        )
    )

    assert [(p.lead_in, p.text) for p in read(file)[0].passages()] == [
        ("", "Skin | Rash | Rare"),
        ("Skin", "Acne | Rare"),
        ("", "Eye | Pain | Common"),
        ("", "Eye | Glaucoma | Rare"),
    ]


def test_a_line_break_ends_a_heading_but_not_half_a_sentence():
    line_break = "<w:r><w:br/></w:r>"
    file = docx(paragraph("4.9 Overdose", line_break, "Do not induce", line_break, "vomiting."))

    assert outline(file) == outline("4.9 Overdose\nDo not induce vomiting.")


WHITE, NAVY = '<w:color w:val="FFFFFF"/>', '<w:shd w:val="clear" w:fill="000080"/>'


@pytest.mark.parametrize(
    ("look", "cell", "shows"),
    [
        (WHITE, "", False),
        ('<w:sz w:val="2"/>', "", False),
        ('<w:color w:val="000080"/>', NAVY, False),
        (WHITE + '<w:highlight w:val="white"/>', NAVY, False),
        (WHITE, NAVY, True),
        (WHITE + NAVY, "", True),
        (WHITE, None, True),  # the table's style shades it
    ],
)
def test_text_that_does_not_show_is_reported_and_does_not_count(look, cell, shows):
    grid = table([f"<w:tcPr>{cell or ''}</w:tcPr>" + paragraph("Do ", run("not ", look), "chew.")])
    if cell is None:
        grid = grid.replace("<w:tbl>", '<w:tbl><w:tblPr><w:tblStyle w:val="T"/></w:tblPr>')
    style = (
        f'<w:style w:styleId="T"><w:tblStylePr w:type="firstRow">{NAVY}</w:tblStylePr></w:style>'
    )
    (document,) = read(docx(grid, styles=style))

    assert [each.text for each in document.passages()] == ["Do not chew." if shows else "Do chew."]
    assert len(document.unread) == (not shows)
