"""Encoders for short texts, with a head that scores each token's role.

They share the weights of a transformers model, and spend less on a step than its own code does.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from reconcile.readers.network import WINDOW
from reconcile.readers.roles import Gist, Role

DROPOUT = 0.1


class BaseTagger(nn.Module):  # type: ignore[misc]
    def __init__(self, base: Any, kept_tokens: list[int]) -> None:
        super().__init__()
        self.heads = base.config.num_attention_heads
        self.words = nn.Embedding.from_pretrained(
            base.embeddings.word_embeddings.weight[kept_tokens]
        )
        self.word_norm = base.embeddings.LayerNorm.requires_grad_(False)
        self.layers = base.encoder.layer
        self.scorer = nn.Linear(base.config.hidden_size, len(Role) + len(Gist))

    def by_head(self, values: Tensor) -> Tensor:
        return values.unflatten(-1, (self.heads, -1)).transpose(-3, -2)

    def _scored(
        self, embedded: Tensor, present: Tensor, attend: Callable[[Any, Tensor], tuple[Any, Any]]
    ) -> Tensor:
        """`attend` gives a layer's attention scores and its values."""
        padding = torch.where(present, 0.0, -1e4)[:, None, None, :]
        hidden = self.word_norm(embedded)
        for layer in self.layers:
            scores, value = attend(layer.attention.self, hidden)
            mixed = ((scores + padding).softmax(-1) @ value).transpose(1, 2).flatten(2)
            hidden = self._add(layer.attention.output, mixed, hidden)
            hidden = self._add(
                layer.output, functional.gelu(layer.intermediate.dense(hidden)), hidden
            )
        return self.scorer(hidden)

    def _add(self, output: Any, update: Tensor, hidden: Tensor) -> Tensor:
        update = output.dense(update)
        if self.training:
            # Several times faster on a CPU than the Bernoulli draws of nn.Dropout.
            update = update * ((torch.rand_like(update) > DROPOUT) / (1 - DROPOUT))
        return output.LayerNorm(hidden + update)


class Tagger(BaseTagger):
    """DeBERTa-v3. Of its 512 relative positions, only those that a batch can use are projected."""

    def __init__(self, base: Any, kept_tokens: list[int]) -> None:
        super().__init__(base, kept_tokens)
        self.positions = base.encoder.get_rel_embedding().detach()

    def forward(self, tokens: Tensor, present: Tensor) -> Tensor:
        length = tokens.shape[1]
        steps = torch.arange(length)
        offsets = steps[:, None] - steps[None, :] + length - 1
        attend = partial(self._attend, self.positions_within(length), offsets)
        return self._scored(self.words(tokens), present, attend)

    def positions_within(self, length: int) -> Tensor:
        """Valid up to 128 tokens, beyond which DeBERTa puts distances into buckets."""
        middle = len(self.positions) // 2
        return self.positions[middle - length + 1 : middle + length]

    def _attend(
        self, positions: Tensor, offsets: Tensor, weights: Any, hidden: Tensor
    ) -> tuple[Tensor, Tensor]:
        query = self.by_head(weights.query_proj(hidden))
        key = self.by_head(weights.key_proj(hidden))
        scores = query @ key.mT
        to_position = query @ self.by_head(weights.key_proj(positions)).mT
        from_position = key @ self.by_head(weights.query_proj(positions)).mT
        scores = scores + to_position.gather(-1, offsets.expand_as(scores))
        scores = scores + from_position.gather(-1, offsets.T.expand_as(scores)).mT
        return scores * (3 * query.shape[-1]) ** -0.5, self.by_head(weights.value_proj(hidden))


class BertTagger(BaseTagger):
    """BERT or XLM-RoBERTa, which add each token's position to its embedding."""

    def __init__(self, base: Any, kept_tokens: list[int]) -> None:
        super().__init__(base, kept_tokens)
        embeddings = base.embeddings
        # RoBERTa counts positions from after its padding token.
        first = getattr(embeddings, "padding_idx", -1) + 1
        positions = embeddings.position_embeddings.weight[first : first + WINDOW]
        self.positions = (positions + embeddings.token_type_embeddings.weight[0]).detach()

    def forward(self, tokens: Tensor, present: Tensor) -> Tensor:
        embedded = self.words(tokens) + self.positions[: tokens.shape[1]]
        return self._scored(embedded, present, self._attend)

    def _attend(self, weights: Any, hidden: Tensor) -> tuple[Tensor, Tensor]:
        query, key = self.by_head(weights.query(hidden)), self.by_head(weights.key(hidden))
        return query @ key.mT * query.shape[-1] ** -0.5, self.by_head(weights.value(hidden))


TAGGERS = {"deberta-v2": Tagger, "bert": BertTagger, "xlm-roberta": BertTagger}
