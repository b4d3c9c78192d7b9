"""Trained word vectors, and how a text's vector comes from them."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import onnx
import torch
from torch import Tensor
from torch.nn import functional

from newszoo.embed.doc2vec import STEPS, Context, Descent
from newszoo.embed.nnlm import NextWord, Reader
from newszoo.embed.vocabulary import NEXT_GRAPH, WORDS_GRAPH, Vocabulary
from newszoo.graph import Value, argument, constant, full, lookup, op, to_model
from newszoo.manifest import GRAPH, Manifest
from newszoo.network import Feed, Network, as_tensor
from newszoo.text.numbered import Numbered
from newszoo.tracing import trace

TINY = 1e-12
# Unit vectors this far apart have a cosine of 0.999.
NEAR = 0.045
_FROZEN = ("noise", "noise_shares", "inverse")


class EmbedNetwork(Network):
    """Every method leaves `table` [words, width], the word vectors, and `centre` [width], the mean text vector.

    A text's vector is the sum of its words' vectors weighted by TF-IDF, at unit length, less the centre, at unit
    length again. The paper pools the keywords alone, which `pooled_words` does. Doc2vec leaves the parts named in
    `doc2vec.frozen_parts`, and fits the vector in place of that sum; PV-DM also leaves `window`. The NNLM leaves its
    layers, `bias`, and one more row of the table.
    """

    # The vectors are the product, and are handed on as they were trained or imported.
    may_shrink = False

    def __init__(self, vocabulary: Vocabulary, parts: Mapping[str, Tensor]) -> None:
        super().__init__()
        self.vocabulary, self.width = vocabulary, parts["table"].shape[1]
        self.parts = {"centre": torch.zeros(self.width)} | {name: x.detach().cpu() for name, x in parts.items()}

    @classmethod
    def restore(cls, manifest: Manifest, tensors: Mapping[str, Tensor]) -> "EmbedNetwork":
        parts = dict(tensors)
        vocabulary = Vocabulary.model_validate_json(parts.pop("vocabulary").numpy().tobytes())
        return cls.of(vocabulary, parts, manifest.config.get("compact", False))

    @staticmethod
    def of(vocabulary: Vocabulary, parts: Mapping[str, Tensor], compact: bool) -> "EmbedNetwork":
        from newszoo.embed.encoded import EncodedNetwork

        network = (EncodedNetwork if "backbone.design" in parts else EmbedNetwork)(vocabulary, parts)
        network.may_shrink |= compact
        return network

    def agree(self, answers: np.ndarray, expected: np.ndarray) -> np.ndarray:
        return np.linalg.norm(answers - expected, axis=1) <= NEAR

    def state_dict(self) -> dict[str, Tensor]:  # type: ignore[override]
        return {**self.parts, "vocabulary": as_tensor(self.vocabulary)}

    def metadata(self) -> dict[str, str]:
        return {"input_kind": "word_ids", "words": "in order" if self.vocabulary.fitted else "distinct"}

    @torch.no_grad()
    def answer(self, feed: Feed) -> np.ndarray:
        ids, weights = (functional.pad(torch.from_numpy(feed[name]), (0, 1)) for name in ("word_ids", "weights"))
        if self.vocabulary.fitted:
            vectors = self._fit(ids.long(), weights)
        else:
            vectors = functional.embedding_bag(ids, self.parts["table"], mode="sum", per_sample_weights=weights)
        centred = functional.normalize(vectors, eps=TINY) - self.parts["centre"] * vectors.any(1, keepdim=True)
        return functional.normalize(centred, eps=TINY).numpy()

    def vectors(self, texts: Numbered) -> np.ndarray:
        return self.vocabulary.text_vectors(texts, self.answer, self.width)

    def _fit(self, ids: Tensor, weights: Tensor) -> Tensor:
        parts = self.parts
        targets, kept = parts["targets"][ids], parts["kept"][ids] * weights
        total = kept.sum(1, keepdim=True)
        logits = (torch.zeros_like(kept), torch.zeros(len(ids), len(parts["noise"])))
        if "window" in parts:
            logits = Context(int(parts["window"]))(parts["table"][ids], kept, targets, parts["noise"])
        fixed = (targets, kept / total.clamp(TINY), *(parts[name] for name in _FROZEN), parts["prior"] / total.clamp(1))
        state = (*logits, *torch.zeros(2, len(ids), self.width), torch.ones_like(total))
        descent = Descent()
        for _ in range(STEPS):
            state = descent.forward(*fixed, *state)
        return state[2] * (total > 0)

    def graphs(self) -> dict[str, onnx.ModelProto]:
        parts = {name: constant(tensor.numpy()) for name, tensor in self.parts.items()}
        inputs = [argument(name, kind, ["batch", "length"]) for name, kind in (("word_ids", "i4"), ("weights", "f4"))]
        ids, weights = (each.padded(right=1) for each in inputs)
        if self.vocabulary.fitted:
            vectors = self._fit_graph(parts, ids, weights)
        else:
            vectors = op.Squeeze(op.MatMul(op.Unsqueeze(weights, [1]), op.Gather(parts["table"], ids)), [1])
        length = op.ReduceL2(vectors, [1])
        centred = vectors / length.at_least(TINY) - parts["centre"] * (length > 0).to(np.float32)
        result = centred / op.ReduceL2(centred, [1]).at_least(TINY)
        graphs = {
            GRAPH: to_model(inputs, {"vector": (result, ["batch", self.width])}),
            WORDS_GRAPH: self._words_graph(parts["table"]),
        }
        return graphs | ({NEXT_GRAPH: self._next_graph(parts)} if "bias" in parts else {})

    def _words_graph(self, table: Value) -> onnx.ModelProto:
        words = argument("word_ids", np.int32, ["words"])
        return to_model([words], {"vectors": (op.Gather(table, words), ["words", self.parts["table"].shape[1]])})

    def _fit_graph(self, parts: Mapping[str, Value], ids: Value, weights: Value) -> Value:
        targets, kept = op.Gather(parts["targets"], ids), lookup(parts["kept"], ids) * weights
        total, rows, noise = op.ReduceSum(kept, [1]), ids.size(0), self.parts["noise"]
        state = [kept * 0, *(full(0, np.float32, rows, [n]) for n in (len(noise), self.width, self.width))]
        state.append(full(1, np.float32, rows, [1]))

        def example(*shape: int) -> Tensor:
            return torch.ones(2, *shape)

        if "window" in parts:
            given = (example(3, self.width), example(3), example(3, self.width), noise)
            context = trace(Context(int(self.parts["window"])), given, [(0, 1), (0, 1), (0, 1), ()])
            state[:2] = context({}, [op.Gather(parts["table"], ids), kept, targets, parts["noise"]])
        prior = parts["prior"] / total.at_least(1)
        fixed = [targets, kept / total.at_least(TINY), *(parts[name] for name in _FROZEN), prior]
        examples = [example(3, self.width), example(3), *(self.parts[name] for name in _FROZEN)]
        examples += [example(size) for size in (1, 3, len(noise), self.width, self.width, 1)]
        descend = trace(Descent(), examples, [(0, 1), (0, 1), (), (), (), (0,), (0, 1), (0,), (0,), (0,), (0,)])
        for _ in range(STEPS):
            state = descend({}, fixed + state)
        return state[2] * (total > 0).to(np.float32)

    def _next_graph(self, parts: Mapping[str, Value]) -> onnx.ModelProto:
        hidden, joined = self.parts["reader.hidden.weight"].shape
        window = joined // self.width
        example = (torch.zeros(2, window, dtype=torch.long), self.parts["table"], self.parts["bias"])
        next_word = trace(NextWord(Reader(window, self.width, hidden)), example, [(0,), (), ()])
        context = argument("context", np.int64, ["batch", window])
        (result,) = next_word(parts, [context, parts["table"], parts["bias"]])
        return to_model([context], {"log_probabilities": (result, ["batch", len(self.vocabulary.words)])})

    def _texts(self, records: Sequence[Mapping[str, Any]]) -> list[str]:
        return [f"{record.get('title', '')}\n{record.get('body', '')}" for record in records]

    def feeds(self, records: Sequence[Mapping[str, Any]]) -> Iterable[Feed]:
        words = Numbered.cut(self._texts(records), self.vocabulary.reading.segmenter)
        return [feed for _, feed in self.vocabulary.feeds(words)]

    def awkward_feeds(self) -> Iterable[list[Feed]]:
        words = np.random.default_rng(0).integers(1, len(self.vocabulary.words), (2, 700)).astype(np.int32)
        for length in (0, 1, 7, 600):
            padded = words * np.array([np.arange(700) < length, np.ones(700, bool)])
            yield [{"word_ids": ids, "weights": (ids > 0).astype(np.float32)} for ids in (words[:1, :length], padded)]
