"""DeBERTa-v3 classification on a processor, with the weights that transformers loaded.

transformers pads each batch, projects all 512 relative positions anew in every layer and
finishes every token although only the first is classified. Leaving that out halves the time.
"""

import math
from collections.abc import Sequence
from itertools import accumulate, chain
from typing import Any

import torch
from torch.nn import functional

from evalcore.models.local.int8 import Int8Linear, Tensor


class _Linear:
    """Exact, unless told to learn from its next inputs and work in integers from then on."""

    def __init__(self, *modules: Any) -> None:
        weight = torch.cat([module.weight for module in modules])
        self._exact = (weight, torch.cat([module.bias for module in modules]))
        self._integer: Int8Linear | None = None
        self.quantize_next = False

    def __call__(self, inputs: Tensor) -> Tensor:
        if self._integer:
            return self._integer(inputs)
        outputs = functional.linear(inputs, *self._exact)
        if self.quantize_next:
            self._integer = Int8Linear(*self._exact, inputs)
            del self._exact
        return outputs


class _Layer:
    def __init__(self, layer: Any, positions: Tensor) -> None:
        attention = layer.attention.self
        self._heads = attention.num_attention_heads
        self._position_queries, self._position_keys = (
            projection(positions).unflatten(1, (self._heads, -1)).permute(1, 2, 0).contiguous()
            for projection in (attention.query_proj, attention.key_proj)
        )
        self.project = _Linear(attention.query_proj, attention.key_proj, attention.value_proj)
        self.mix = _Linear(layer.attention.output.dense)
        self.widen = _Linear(layer.intermediate.dense)
        self.narrow = _Linear(layer.output.dense)
        self._norms = (layer.attention.output.LayerNorm, layer.output.LayerNorm)

    def attend(self, states: Tensor, buckets: list[Tensor]) -> Tensor:
        texts = self.project(states).split([len(each) for each in buckets])
        return torch.cat(list(map(self._attend_within, texts, buckets)))

    def finish(self, states: Tensor, attended: Tensor) -> Tensor:
        states = self._norms[0](self.mix(attended).add_(states))
        return self._norms[1](self.narrow(functional.gelu(self.widen(states))).add_(states))

    def _attend_within(self, projected: Tensor, buckets: Tensor) -> Tensor:
        """Disentangled attention: content to content, to position, and position to content."""
        queries, keys, values = projected.unflatten(1, (3, self._heads, -1)).permute(1, 2, 0, 3)
        used = slice(int(buckets[0, -1]), int(buckets[-1, 0]) + 1)
        index = (buckets - used.start).expand(self._heads, -1, -1)
        scores = (queries @ self._position_keys[..., used]).gather(2, index)
        scores += (keys @ self._position_queries[..., used]).gather(2, index.mT).mT
        scale = 1 / math.sqrt(3 * queries.shape[-1])
        weights = scores.baddbmm_(queries, keys.mT, beta=scale, alpha=scale).softmax(-1)
        return (weights @ values).transpose(0, 1).flatten(1)


class PackedDeberta:
    """Runs texts of any lengths end to end, without padding. Use it in inference mode."""

    def __init__(self, model: Any) -> None:
        # The vocabulary is most of the weights and is only looked up, so it stays as stored.
        self._vocabulary = model.deberta.embeddings.word_embeddings
        self._norm = model.deberta.embeddings.LayerNorm.float()
        encoder = model.deberta.encoder.float()
        positions = encoder.get_rel_embedding()
        longest = torch.empty(1, model.config.max_position_embeddings, 1)
        buckets = encoder.get_rel_pos(longest)[0] + len(positions) // 2
        self._buckets = buckets.clamp(0, len(positions) - 1)
        self._layers = [_Layer(layer, positions) for layer in encoder.layer]
        self._pooler, self._classifier = model.pooler.float(), model.classifier.float()

    def quantize(self, typical: Sequence[list[int]]) -> None:
        """Work in integers from now on, with scales taken from these texts."""
        *inner, last = self._layers
        for layer in inner:
            for linear in (layer.project, layer.mix, layer.widen, layer.narrow):
                linear.quantize_next = True
        last.project.quantize_next = True
        self(typical)

    def __call__(self, texts: Sequence[list[int]]) -> Tensor:
        lengths = [len(text) for text in texts]
        buckets = [self._buckets[:length, :length] for length in lengths]
        tokens = torch.tensor(list(chain.from_iterable(texts)))
        states = self._norm(self._vocabulary(tokens).float())
        *inner, last = self._layers
        for layer in inner:
            states = layer.finish(states, layer.attend(states, buckets))
        firsts = [0, *accumulate(lengths[:-1])]
        states = last.finish(states[firsts], last.attend(states, buckets)[firsts])
        return self._classifier(self._pooler(states[:, None]))
