"""Drift that leaves every word and figure somewhere in the label."""

import pytest

from labels.engine.documents import LabelSet
from labels.pipeline import check_set
from tests.label_files import docx, paragraph, read, table

HEAD, ROW = ["Weight", "Starting dose", "Maximum dose"], ["Under 50 kg", "15 mg", "45 mg"]
NOTE = '<w:r><w:footnoteReference w:id="2"/></w:r>'


def label(
    head=HEAD, row=ROW, notes=(NOTE, ""), marks="ᵃᵇ", step="Day %1:", sign="-", order="Do not give"
):
    return docx(
        paragraph("1. Dosage and administration"),
        paragraph("The dose for tremor is 10 mg once daily.", notes[0]),
        paragraph("The dose for epilepsy is 40 mg twice daily.", notes[1]),
        paragraph("Take 2 mg.", properties='<w:numPr><w:numId w:val="1"/></w:numPr>'),
        table(head, row),
        table(["Age", "Dose"], ["Children", f"3 mg{marks[0]}"], ["Adults", f"6 mg{marks[1]}"]),
        paragraph("ᵃ Measure ALT monthly."),
        paragraph("ᵇ Give with food."),
        paragraph("2. Contraindications"),
        paragraph("Velorin must not be used:"),
        paragraph(f"- with aliskiren. {order} velorin within 36 hours of an ACE inhibitor."),
        paragraph("3. Storage"),
        paragraph(f"Store at {sign}20 °C."),
        footnotes=f'<w:footnote w:id="2">{paragraph("Halve it in the elderly.")}</w:footnote>',
        numbering='<w:abstractNum w:abstractNumId="1"><w:lvl w:ilvl="0"><w:start w:val="1"/>'
        f'<w:lvlText w:val="{step}"/></w:lvl></w:abstractNum>'
        '<w:num w:numId="1"><w:abstractNumId w:val="1"/></w:num>',
    )


def swapped(cells):
    return [cells[0], cells[2], cells[1]]


@pytest.mark.parametrize(
    ("change", "verdict"),
    [
        ({"head": swapped(HEAD), "row": swapped(ROW)}, "CONSISTENT"),
        ({"head": swapped(HEAD)}, "DRIFTED"),
        ({"row": swapped(ROW)}, "DRIFTED"),
        ({"notes": ("", NOTE)}, "REVIEW"),
        ({"marks": "ᵇᵃ"}, "REVIEW"),
        ({"step": "Week %1:"}, "DRIFTED"),
        ({"sign": ""}, "DRIFTED"),
        ({"order": "Give"}, "DRIFTED"),
    ],
)
def test_what_a_figure_or_note_belongs_to_is_compared(change, verdict):
    documents = *read(label(), "ccds"), *read(label(**change), "local-x")

    assert check_set(LabelSet("set", documents)).result.verdict == verdict
