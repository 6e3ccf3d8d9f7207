"""Trains a model of a few thousand weights, so as to need no download."""

import argparse
import json
from string import ascii_letters, digits, punctuation

import pytest
from tokenizers import Tokenizer, models, pre_tokenizers, processors

from cxr_site.files.problems import BadInputError
from evals.banks import development_banks
from evals.commands import train
from evals.training.decisions import trained_on, wording_of
from reconcile.readers.model_folder import MANIFEST, read_folder
from reconcile.readers.network import Network
from reconcile.readers.slots import mask
from tests.note_reading import IDS


def run(*arguments):
    parser = argparse.ArgumentParser()
    train.add_arguments(parser)
    return train.run(parser.parse_args([str(argument) for argument in arguments]))


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    torch = pytest.importorskip("torch", reason="needs the train extra")
    transformers = pytest.importorskip("transformers", reason="needs the train extra")

    words = {
        f"▁{word}"
        for template in development_banks()["a"]
        for word in template.text.lower().replace(".", " ").replace(",", " ").split()
    }
    letters = ascii_letters + digits + punctuation + "▁"
    pieces = ["[PAD]", "[CLS]", "[SEP]", "[UNK]", *sorted(words), *letters]
    tokenizer = Tokenizer(models.Unigram([(piece, -1.0) for piece in pieces], unk_id=3))
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
    tokenizer.post_processor = processors.TemplateProcessing(
        single="[CLS] $A [SEP]", special_tokens=[("[CLS]", 1), ("[SEP]", 2)]
    )
    config = transformers.DebertaV2Config(
        vocab_size=len(pieces),
        hidden_size=16,
        intermediate_size=32,
        num_hidden_layers=4,
        num_attention_heads=2,
        initializer_range=0.2,
        relative_attention=True,
        position_buckets=256,
        position_biased_input=False,
        share_att_key=True,
        norm_rel_ebd="layer_norm",
        pos_att_type=["p2c", "c2p"],
    )
    folder = tmp_path_factory.mktemp("base")
    torch.manual_seed(1)
    transformers.DebertaV2Model(config).save_pretrained(folder)
    transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer).save_pretrained(folder)
    return folder


def test_the_fast_encoder_computes_what_the_library_does(base):
    import torch
    from transformers import AutoModel

    from evals.training.encoder import Tagger

    library = AutoModel.from_pretrained(base).eval()
    tagger = Tagger(library, list(range(100))).eval()
    tokens = torch.arange(4, 44).reshape(2, 20)
    expected = tagger.scorer(library(tokens).last_hidden_state)
    assert torch.allclose(tagger(tokens, tokens > 0), expected, atol=1e-4)


def test_the_exported_network_scores_nearly_as_the_trained_one(base, tmp_path):
    import torch

    from evals.training.recipe import save, untrained

    tagger, tokenizer = untrained(str(base))
    save(tagger.eval(), tokenizer, tmp_path, [], {})
    note = mask("The partner has withdrawn ACK-1 but not ACK-2.", IDS)
    tokens = torch.tensor([tokenizer.encode(note.text).ids])
    expected = tagger(tokens, tokens >= 0)[0, 0, -3:].tolist()
    assert Network(tmp_path).scores([note])[0].gist == pytest.approx(expected, abs=0.05)


def test_training_again_with_the_same_seed_gives_the_same_model(
    base, tmp_path, capsys, monkeypatch
):
    banks = {name: bank[:10] for name, bank in development_banks().items()}
    monkeypatch.setattr(train, "development_banks", banks.copy)
    decisions = tmp_path / "decisions.jsonl"
    line = {"text": "TX-1 ok", "ids": {"transmission": ["TX-1"]}, "effects": []}
    held_out = line | {"text": "TX-1 filed", "held_out": True}
    decisions.write_text(f"{json.dumps(line)}\n{json.dumps(held_out)}")
    options = "--base", base, "--notes", 40, "--hold-out", "g", "--threads", 1
    for name in ("one", "two"):
        assert run(tmp_path / name, *options, "--decisions", decisions) == 0
    assert read_folder(tmp_path / "one").digest == read_folder(tmp_path / "two").digest
    assert json.loads((tmp_path / "one" / MANIFEST).read_text())["training"]["decisions"] == 1
    assert trained_on(tmp_path / "one") == {wording_of("TX-9 OK.")}
    assert "| all | 10 |" in capsys.readouterr().out


def test_an_existing_folder_is_never_overwritten(tmp_path):
    with pytest.raises(BadInputError, match="exists already"):
        run(tmp_path)


def test_an_unknown_bank_is_refused(tmp_path):
    with pytest.raises(BadInputError, match="no such bank"):
        run(tmp_path / "model", "--hold-out", "test")
