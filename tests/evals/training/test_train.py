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
from reconcile.readers.local import LocalReader
from reconcile.readers.model_folder import MANIFEST, MULTILINGUAL, SHIPPED, read_folder
from reconcile.readers.network import Network
from reconcile.readers.slots import mask
from tests.note_reading import IDS

GERMAN = "Die Übermittlung TX-1 wurde abgelegt."
ARCHITECTURES = {
    "deberta-v2": {
        "relative_attention": True,
        "position_buckets": 256,
        "position_biased_input": False,
        "share_att_key": True,
        "norm_rel_ebd": "layer_norm",
        "pos_att_type": ["p2c", "c2p"],
    },
    "bert": {},
    "xlm-roberta": {},
}


def run(*arguments):
    parser = argparse.ArgumentParser()
    train.add_arguments(parser)
    return train.run(parser.parse_args([str(argument) for argument in arguments]))


def tiny_tokenizer():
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
    return tokenizer


@pytest.fixture(scope="module", params=ARCHITECTURES)
def base(request, tmp_path_factory):
    torch = pytest.importorskip("torch", reason="needs the train extra")
    transformers = pytest.importorskip("transformers", reason="needs the train extra")

    tokenizer = tiny_tokenizer()
    config = transformers.AutoConfig.for_model(
        request.param,
        vocab_size=tokenizer.get_vocab_size(),
        hidden_size=16,
        intermediate_size=32,
        num_hidden_layers=4,
        num_attention_heads=2,
        initializer_range=0.2,
        **ARCHITECTURES[request.param],
    )
    folder = tmp_path_factory.mktemp(request.param)
    torch.manual_seed(1)
    transformers.AutoModel.from_config(config).save_pretrained(folder)
    transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer).save_pretrained(folder)
    return folder


def test_the_fast_encoder_computes_what_the_library_does(base):
    import torch
    from transformers import AutoModel

    from evals.training.encoder import TAGGERS

    library = AutoModel.from_pretrained(base).eval()
    tagger = TAGGERS[library.config.model_type](library, list(range(100))).eval()
    tokens = torch.arange(4, 44).reshape(2, 20)
    expected = tagger.scorer(library(tokens).last_hidden_state)
    assert torch.allclose(tagger(tokens, tokens > 0), expected, atol=1e-4)


def test_the_exported_network_scores_nearly_as_the_trained_one(base, tmp_path):
    import torch

    from evals.training.recipe import save, untrained

    note = mask("The partner has withdrawn ACK-1 but not ACK-2.", IDS)
    tagger, tokenizer = untrained(str(base), [note.text])
    save(tagger.eval(), tokenizer, tmp_path, [], {})
    tokens = torch.tensor([tokenizer.encode(note.text).ids])
    expected = tagger(tokens, tokens >= 0)[0, 0, -3:].tolist()
    assert Network(tmp_path).scores([note])[0].gist == pytest.approx(expected, abs=0.05)


@pytest.mark.parametrize(
    ("base", "network", "trained", "copied", "learnt", "scored"),
    [
        ("deberta-v2", "english", "", MULTILINGUAL, ["TX-9 OK."], 10),
        ("bert", MULTILINGUAL, MULTILINGUAL, "", ["TX-9 OK.", GERMAN], 40),
    ],
    indirect=["base"],
)
def test_training_again_with_the_same_seed_gives_the_same_model(
    base, network, trained, copied, learnt, scored, tmp_path, capsys, monkeypatch
):
    def few(language):
        return {name: bank[:10] for name, bank in development_banks(language).items()}

    monkeypatch.setattr(train, "development_banks", few)
    monkeypatch.setattr("evals.training.spelling._STEPS", 5)
    decisions = tmp_path / "decisions.jsonl"
    line = {"text": "TX-1 ok", "ids": {"transmission": ["TX-1"]}, "effects": []}
    lines = [line, line | {"text": GERMAN}, line | {"text": "TX-1 filed", "held_out": True}]
    decisions.write_text("\n".join(map(json.dumps, lines)))
    options = "--base", base, "--notes", 40, "--threads", 1, "--decisions", decisions
    one, two = tmp_path / "one", tmp_path / "two"
    for folder in (one, two):
        assert run(folder, "--network", network, *options) == 0
    assert LocalReader(one).digest == LocalReader(two).digest != LocalReader().digest
    assert read_folder(one / copied).digest == read_folder(SHIPPED / copied).digest
    manifest = json.loads((one / trained / MANIFEST).read_text())
    assert manifest["training"]["decisions"] == len(learnt)
    assert trained_on(one) == set(map(wording_of, learnt))
    assert f"| all | {scored} |" in capsys.readouterr().out


def test_an_existing_folder_is_never_overwritten(tmp_path):
    with pytest.raises(BadInputError, match="exists already"):
        run(tmp_path)


def test_an_unknown_bank_is_refused(tmp_path):
    with pytest.raises(BadInputError, match="no such bank"):
        run(tmp_path / "model", "--hold-out", "test")
