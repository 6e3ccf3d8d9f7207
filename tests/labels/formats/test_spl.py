import pytest

from tests.label_files import read

SPL = """<?xml version="1.0"?>
<document xmlns="urn:hl7-org:v3"><title>VELORIN tablets</title>
<component><structuredBody>
<component><section><code code="48780-1"/><subject>Velorin</subject></section></component>
<component><section><code code="34068-7"/><title>2 DOSAGE AND ADMINISTRATION</title>
  <excerpt><highlight><text><paragraph>Take 10 mg.</paragraph></text></highlight></excerpt>
  <component><section><code code="42229-5"/><title>2.1 Adults</title><text>
    <paragraph>Give 5 mg/m<sup>2</sup> <content styleCode="bold">once</content>
      daily.<footnote>With food.</footnote></paragraph>
    <list><item><caption>*</caption>Do not crush</item></list>
    <table><tbody>
      <tr><td>Adults</td><td>10 mg</td><td rowspan="2">daily</td></tr>
      <tr><td>Elderly</td><td>5 mg</td></tr>
    </tbody></table>
    <renderMultiMedia referencedObject="figure"/>
  </text></section></component>
</section></component>
<component><section><code code="44425-7" displayName="STORAGE AND HANDLING SECTION"/>
  <text>Do not freeze.</text></section></component>
</structuredBody></component></document>"""


@pytest.fixture(scope="module")
def document():
    return read(SPL, "us-pi")[0]


def test_highlights_come_first_and_a_section_has_its_own_or_its_parents_code(document):
    assert [(s.number, s.heading, s.code) for s in document.sections] == [
        ("", "HIGHLIGHTS OF PRESCRIBING INFORMATION", ""),
        ("", "DOSAGE AND ADMINISTRATION", ""),
        ("2", "DOSAGE AND ADMINISTRATION", "34068-7"),
        ("2.1", "Adults", "34068-7"),
        ("", "STORAGE AND HANDLING", "44425-7"),
    ]


def test_paragraphs_footnotes_lists_and_tables_are_read(document):
    assert [passage.text for passage in document.sections[3].passages] == [
        "Give 5 mg/m² once daily.",
        "With food.",
        "Do not crush",
        "Adults | 10 mg | daily",
        "Elderly | 5 mg | daily",
    ]


def test_a_figure_is_reported(document):
    assert [(each.place, each.section) for each in document.unread] == [("line 15", 3)]
