"""From the base model and labelled notes to a model folder."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from random import Random
from typing import Any

import torch
from tokenizers import Tokenizer
from tokenizers.models import Unigram
from transformers import AutoModel, AutoTokenizer

from cxr_site.errors import ReaderError
from evals.banks import LabelledNote, Template
from evals.training.calibration import SURE_ABOVE, calibrated
from evals.training.encoder import TAGGERS, BaseTagger, Tagger
from evals.training.export import export
from evals.training.fitting import Schedule, fit
from evals.training.pruning import pruned, pruned_to_languages
from reconcile.readers.model_folder import NETWORK, TOKENIZER, Calibration, write_manifest
from reconcile.readers.network import Network


def untrained(base_model: str, texts: Iterable[str] = ()) -> tuple[BaseTagger, Tokenizer]:
    """A multilingual base keeps only the part of its vocabulary that `texts` call for."""
    try:
        base = AutoModel.from_pretrained(base_model)
        full_tokenizer = AutoTokenizer.from_pretrained(base_model).backend_tokenizer
    except (OSError, ValueError) as error:
        raise ReaderError(f"The base model {base_model} cannot be loaded: {error}") from error
    tagger = TAGGERS.get(base.config.model_type)
    if not tagger or not isinstance(full_tokenizer.model, Unigram):
        raise ReaderError(
            f"The base model {base_model} is not a DeBERTa-v3 model, "
            "nor one with XLM-RoBERTa's vocabulary"
        )
    tokenizer, kept = (
        pruned(full_tokenizer) if tagger is Tagger else pruned_to_languages(full_tokenizer, texts)
    )
    return tagger(base.float(), kept), tokenizer


def trained(
    base_model: str,
    sources: Sequence[Template | LabelledNote],
    schedule: Schedule,
    *,
    seed: int,
    threads: int,
    report: Callable[[int, float], None],
) -> tuple[BaseTagger, Tokenizer]:
    torch.manual_seed(seed)
    torch.set_num_threads(threads)
    torch.set_flush_denormal(True)
    tagger, tokenizer = untrained(base_model, (source.text for source in sources))
    for shown, loss in fit(tagger, tokenizer, sources, schedule, Random(seed)):
        report(shown, loss)
    return tagger, tokenizer


def save(
    tagger: BaseTagger,
    tokenizer: Tokenizer,
    folder: Path,
    held_out: Sequence[LabelledNote],
    training: dict[str, Any],
) -> None:
    """Calibrates the quantised network, since that is the one that will read."""
    export(tagger, folder / NETWORK)
    tokenizer.save(str(folder / TOKENIZER), pretty=False)
    write_manifest(folder, Calibration(1.0, SURE_ABOVE), training)
    write_manifest(folder, calibrated(Network(folder), held_out), training)
