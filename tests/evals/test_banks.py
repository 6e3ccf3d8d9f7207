import pytest

from evals.banks import Template, development_banks, frozen_bank
from reconcile.engine.effects import Merge, VoidAcknowledgement
from reconcile.readers.language import LANGUAGES


@pytest.mark.parametrize("language", LANGUAGES)
def test_no_frozen_wording_is_in_a_development_bank(language):
    banks, frozen = development_banks(language), frozen_bank(language)
    development = {one.text.casefold() for bank in banks.values() for one in bank}
    assert len(frozen) >= 900
    assert sum(one.text.casefold() in development for one in frozen) == 0


def test_a_template_is_filled_with_ids_and_gives_its_effects():
    template = Template.labelled("a", "merge", "{VER} of {PCASE} is in {LG}.")
    filled = template.fill({"VER": "FU2", "PCASE": "P-1", "LG": "LG-9"})
    assert filled == ("FU2 of P-1 is in LG-9.", (Merge("P-1", "LG-9", "FU2"),))


def test_a_void_acknowledgement_with_no_id_is_named_through_its_transmission():
    template = Template.labelled("g", "void_ack", "The ack for {TX} is void.")
    assert template.fill({"TX": "TX-1"})[1] == (VoidAcknowledgement("TX-1"),)


def test_a_label_on_something_that_the_text_lacks_is_refused():
    with pytest.raises(ValueError, match="lacks a placeholder"):
        Template.labelled("a", "void_tx", "{TX2} is void.")
