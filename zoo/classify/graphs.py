"""The bagged matcher as ONNX: from raw code points to scores, in one file."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np
import onnx
import torch

from newszoo.classify.config import FEATURES, KNEE, Feature
from newszoo.classify.esim import EsimBag
from newszoo.classify.explanation import ALIGN_GRAPH, EXPLAIN_GRAPH
from newszoo.classify.inputs import Article, Features, Sequence, text_arguments
from newszoo.classify.vocabulary import Lookups
from newszoo.graph import Shape, Value, argument, constant, full, join, op, to_model, top, when
from newszoo.manifest import GRAPH
from newszoo.tracing import trace, weights_of

if TYPE_CHECKING:
    from newszoo.classify.network import ClassifyNetwork


class EsimSteps:
    """The ESIM members as graph steps, with every category encoded beforehand."""

    @torch.no_grad()
    def __init__(self, bag: EsimBag) -> None:
        self._members: list[tuple[dict[str, Value], list[Value]]] = []
        for member in bag.members:
            categories, mask = member.encode_categories(bag.categories, torch.arange(len(bag.categories)))
            tables = (member.terms.weight, member.segments.weight, categories)
            self._members.append((weights_of(member.comparison), [constant(t.numpy(force=True)) for t in tables]))
        self._category_mask = constant(mask.numpy())
        pairs = torch.zeros(5, 7, dtype=torch.long)
        example = (torch.zeros(5, 11, member.terms.embedding_dim), torch.ones(5, 11), categories[pairs], mask[pairs])
        self._compare = trace(member.comparison, example, free_axes=[(0, 1)] * 4)

    def __call__(self, terms: Value, segments: Value, candidates: Value) -> tuple[Value, Value]:
        """The mean member's scores [batch, candidates] and attention [batch, candidates, tokens, length]."""
        mask, category_mask = (segments > 0).to(np.float32), op.Gather(self._category_mask, candidates)
        outputs = []
        for weights, (term_table, segment_table, categories) in self._members:
            embedded = op.ReduceSum(op.Gather(term_table, terms), [2], keepdims=0) + op.Gather(segment_table, segments)
            outputs.append(self._compare(weights, [embedded, mask, op.Gather(categories, candidates), category_mask]))
        differences, attention = (op.Sum(*each) / len(outputs) for each in zip(*outputs, strict=True))
        return op.Neg(differences), attention


class MatcherGraphs:
    """Mirrors `ClassifyNetwork.answer`, which the exporter checks it against."""

    def __init__(self, network: "ClassifyNetwork") -> None:
        self.network, self.config = network, network.config
        self.texts = title, body = text_arguments()
        self.article = Article(title, body, constant(network.folds.numpy()), self.config)
        self.features = Features(self.article, Lookups(network.vocabulary))
        self.folded = (
            [each if each is None else constant(each) for each in network.ngram.fold()] if network.ngram else []
        )
        self.esim = EsimSteps(network.esim) if network.esim else None

    def models(self) -> dict[str, onnx.ModelProto]:
        sequence = self.features.article_sequence() if self.esim else None
        logits = self.first_logits(sequence)
        if sequence and self.folded:
            logits = self.second_stage(logits, sequence, self.unsure(logits))
        scores = op.Sigmoid(logits) if self.config.multi_label else op.Softmax(logits, axis=1)
        main = to_model(self.texts, {"scores": (scores, ["batch", len(self.network.labels)])})
        return {GRAPH: main, EXPLAIN_GRAPH: self.switched()} | (
            {ALIGN_GRAPH: self.aligner(sequence)} if sequence else {}
        )

    def switched(self) -> onnx.ModelProto:
        """The same model, told which features to read and which rows go to the second stage."""
        flags, second = (
            argument("switches", np.float32, ["batch", len(FEATURES)]),
            argument("second", bool, ["batch"]),
        )
        switches = {name: flags.columns(at, at + 1) for at, name in enumerate(FEATURES)}
        sequence = self.features.article_sequence(switches) if self.esim else None
        logits, uses_esim = self.first_logits(sequence, switches), full(bool(self.esim), bool, second.size(0))
        if sequence and self.folded:
            logits, uses_esim = self.second_stage(logits, sequence, second), self.unsure(logits)
        outputs = {"logits": (logits, ["batch", "labels"]), "uses_esim": (uses_esim, ["batch"])}
        return to_model([*self.texts, flags, second], outputs)

    def aligner(self, sequence: Sequence) -> onnx.ModelProto:
        """One category's attention over the article, with what it takes to find each position in the text."""
        assert self.esim
        category = argument("category", np.int64, ["batch", 1])
        attention = op.Squeeze(self.esim(sequence.terms, sequence.segments, category)[1], [1])
        outputs: dict[str, tuple[Value, Shape]] = {
            "attention": (attention, ["batch", "category_tokens", "positions"]),
            "terms": (sequence.terms, ["batch", "positions", 2]),
            "segments": (sequence.segments, ["batch", "positions"]),
            "places": (sequence.places, ["batch", "positions"]),
            "words": (self.features.body_words(), ["batch", "body_tokens", 2]),
            "title_begun": (self.article.title.begun, ["batch", "title_read"]),
            "body_begun": (self.article.body.begun, ["batch", "body_read"]),
        }
        return to_model([*self.texts, category], outputs)

    def first_logits(self, sequence: Sequence | None, switches: Mapping[Feature, Value] | None = None) -> Value:
        if self.folded:
            table, axes, bias = self.folded
            rows, values = self.features.bag(switches)
            pooled = op.Squeeze(op.MatMul(op.Unsqueeze(values, [1]), op.Gather(table, rows)), [1])
            scores = (op.MatMul(pooled, axes) if axes else pooled) + bias
        else:
            assert self.esim
            assert sequence
            count = len(self.network.labels)
            everything = op.Expand(np.arange(count), join([sequence.terms.size(0), constant([count])], axis=0))
            scores = self.esim(sequence.terms, sequence.segments, everything)[0]
        below, above, offset = self.network.calibration.tolist()
        return scores.at_most(KNEE) * below + scores.at_least(KNEE) * above + offset

    def unsure(self, logits: Value) -> Value:
        if self.config.multi_label:
            return op.Sigmoid(op.ReduceMin(op.Abs(logits), [1], keepdims=0)) <= self.config.sure_above
        return op.ReduceMax(op.Softmax(logits, axis=1), [1], keepdims=0) <= self.config.sure_above

    def second_stage(self, logits: Value, sequence: Sequence, chosen: Value) -> Value:
        """Rescore the chosen rows. The others cost nothing."""
        assert self.esim
        rows = op.Transpose(op.NonZero(chosen, dtype=np.int64))
        own, terms, segments = (op.GatherND(each, rows) for each in (logits, sequence.terms, sequence.segments))
        doubt = op.Neg(op.Abs(own)) if self.config.multi_label else own
        shortlist = top(doubt, min(self.config.shortlist, len(self.network.labels)))
        first, mix = own.pick(shortlist), self.network.mix.tolist()
        both = first * mix[0] + self.esim(terms, segments, shortlist)[0] * mix[1] + mix[2]
        if not self.config.multi_label:
            both = op.LogSoftmax(both, axis=1) + op.ReduceLogSumExp(first, [1])
        rescored = op.ScatterND(logits, rows, op.ScatterElements(own, shortlist, both, axis=1))
        return when(rows.size(0) > 0, rescored, logits)
