"""Labelled note templates: model-written and model-labelled, each bank in its own voice."""

from evals.banks.loading import development_banks, frozen_bank, unlabelled_notes
from evals.banks.templates import LabelledNote, Template

__all__ = ["LabelledNote", "Template", "development_banks", "frozen_bank", "unlabelled_notes"]
