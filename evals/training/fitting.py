"""The training loop."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any

import torch
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn import functional

from evals.banks import LabelledNote, Template
from evals.training.encoder import BaseTagger
from evals.training.examples import Example, example_of, varied
from reconcile.readers.language import ENGLISH
from reconcile.readers.network import WINDOW
from reconcile.readers.roles import ROLES_BY_KIND, Role

TOKENS_PER_BATCH = 420
LEARNING_RATE = 1.8e-4
HEAD_LEARNING_RATE = 1e-3
LAYER_DECAY = 0.92
FROZEN_LAYERS = 3
GIST_WEIGHT = 0.5
# A note that was read with less loss than this is seen again only now and then.
LEARNT_BELOW = 0.06
SHARE_OF_LEARNT = 0.35


@dataclass(frozen=True, slots=True)
class Encoded:
    source: int
    example: Example
    tokens: list[int]
    places: list[list[int]]


@dataclass(slots=True)
class Schedule:
    """The learning rate climbs, holds, and falls to nothing over the last part of the notes."""

    notes: int  # how many are shown in all
    warm_up: int = 1200
    falling: float = 0.6
    share_of_english: float = 1.0  # of the English templates, in each pass

    def rate_at(self, shown: float) -> float:
        falling = (self.notes - shown) / (self.falling * self.notes)
        return max(0.0, min(shown / self.warm_up, 1.0, falling))


def fit(
    tagger: BaseTagger,
    tokenizer: Tokenizer,
    sources: Sequence[Template | LabelledNote],
    schedule: Schedule,
    random: Random,
) -> Iterator[tuple[int, float]]:
    """After each step, yields how many notes have been shown and the step's mean loss."""
    optimiser = _optimiser(tagger)
    rates = [group["lr"] for group in optimiser.param_groups]
    templates = [source for source in sources if isinstance(source, Template)]
    losses = [1.0] * len(sources)
    shares = [
        schedule.share_of_english if isinstance(one, Template) and one.language == ENGLISH else 1.0
        for one in sources
    ]
    shown = 0

    def encode(number: int) -> Encoded:
        source = sources[number]
        note = varied(source, templates, random) if isinstance(source, Template) else source
        return encoded(number, example_of(note), tokenizer)

    tagger.train()
    while True:
        for batch in batches(_worth_showing(losses, shares, encode, random), random):
            for group, rate in zip(optimiser.param_groups, rates, strict=True):
                group["lr"] = rate * schedule.rate_at(shown + len(batch) / 2)
            batch_losses = _step(tagger, optimiser, batch)
            for item, loss in zip(batch, batch_losses, strict=True):
                losses[item.source] = max(loss, losses[item.source] / 20)
            shown += len(batch)
            yield shown, sum(batch_losses) / len(batch)
            if shown >= schedule.notes:
                tagger.eval()
                return


def encoded(source: int, example: Example, tokenizer: Tokenizer) -> Encoded:
    encoding = tokenizer.encode(example.note.text)
    return Encoded(source, example, encoding.ids, example.note.tokens_of_slots(encoding.offsets))


def _worth_showing(
    losses: list[float], shares: list[float], encode: Callable[[int], Encoded], random: Random
) -> list[Encoded]:
    chosen = (
        encode(number)
        for number, (loss, share) in enumerate(zip(losses, shares, strict=True))
        if random.random() < share * (SHARE_OF_LEARNT if loss < LEARNT_BELOW else 1)
    )
    return [item for item in chosen if len(item.tokens) <= WINDOW]


def batches(items: list[Encoded], random: Random) -> list[list[Encoded]]:
    """Notes of about one length go together, so that little is spent on padding."""
    filled: list[list[Encoded]] = []
    for item in sorted(items, key=lambda item: len(item.tokens) + 1.5 * random.random()):
        if not filled or len(item.tokens) * (len(filled[-1]) + 1) > TOKENS_PER_BATCH:
            filled.append([])
        filled[-1].append(item)
    random.shuffle(filled)
    return filled


def scores_of(tagger: BaseTagger, batch: list[Encoded]) -> Tensor:
    rows = [torch.tensor(item.tokens) for item in batch]
    tokens = torch.nn.utils.rnn.pad_sequence(rows, batch_first=True)
    lengths = torch.tensor([len(row) for row in rows])
    return tagger(tokens, torch.arange(tokens.shape[1]) < lengths[:, None])


def _step(tagger: BaseTagger, optimiser: Any, batch: list[Encoded]) -> list[float]:
    scores = scores_of(tagger, batch)
    losses = torch.stack([_loss(row, item) for row, item in zip(scores, batch, strict=True)])
    optimiser.zero_grad()
    (losses.sum() / 16).backward()
    torch.nn.utils.clip_grad_norm_(tagger.parameters(), 1.0)
    optimiser.step()
    return [float(loss) for loss in losses.detach()]


def _loss(scores: Tensor, item: Encoded) -> Tensor:
    example = item.example
    loss = -GIST_WEIGHT * functional.log_softmax(scores[0, len(Role) :], -1)[example.gist]
    for slot, role, places in zip(example.note.slots, example.roles, item.places, strict=True):
        possible = ROLES_BY_KIND[slot.kind]
        pooled = scores[places].mean(0)[list(possible)]
        loss = loss - functional.log_softmax(pooled, -1)[possible.index(role)]
    return loss


def _optimiser(tagger: BaseTagger) -> Any:
    tagger.layers[:FROZEN_LAYERS].requires_grad_(False)
    groups = [{"params": tagger.scorer.parameters(), "lr": HEAD_LEARNING_RATE}] + [
        {"params": layer.parameters(), "lr": LEARNING_RATE * LAYER_DECAY**depth}
        for depth, layer in enumerate(reversed(tagger.layers[FROZEN_LAYERS:]))
    ]
    return torch.optim.AdamW(groups, betas=(0.9, 0.99), weight_decay=0.01, fused=True)
