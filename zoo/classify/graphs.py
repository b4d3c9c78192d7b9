"""The bagged matcher as ONNX: from raw code points to scores, in one file."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np
import onnx

from newszoo.classify.config import FEATURES, KNEE, Feature
from newszoo.classify.explanation import ALIGN_GRAPH, EXPLAIN_GRAPH
from newszoo.classify.inputs import Features, Sequence, text_arguments
from newszoo.classify.ngram import FOLDED
from newszoo.classify.scheme import CATEGORIES_GRAPH
from newszoo.classify.steps import EncoderSteps, EsimSteps
from newszoo.classify.vocabulary import Lookups
from newszoo.graph import Shape, Value, argument, constant, full, join, op, to_model, top, when
from newszoo.manifest import GRAPH

if TYPE_CHECKING:
    from newszoo.classify.network import ClassifyNetwork


class MatcherGraphs:
    """Mirrors `ClassifyNetwork.answer`, which the exporter checks it against."""

    def __init__(self, network: "ClassifyNetwork") -> None:
        self.network, self.config = network, network.config
        title, body = text_arguments()
        self.encoder = EncoderSteps(network.transformer) if network.transformer else None
        self.texts = [title, body, *(self.encoder.arguments if self.encoder else ())]
        self.article = self.config.article(title, body, constant(network.folds.numpy()))
        self.features = Features(self.article, Lookups(network.vocabulary))
        folded = zip(FOLDED, network.ngram.fold(), strict=True) if network.ngram else ()
        self.folded = [each if each is None else constant(each, name=name) for name, each in folded]
        self.esim = EsimSteps(network.esim) if network.esim else None
        self.has_two_stages = bool(self.folded and (self.esim or self.encoder))

    def models(self) -> dict[str, onnx.ModelProto]:
        sequence = self.features.article_sequence() if self.esim else None
        logits = self.first_logits(sequence)
        if self.has_two_stages:
            logits = self.second_stage(logits, sequence, self.unsure(logits))
        scores = op.Sigmoid(logits) if self.config.multi_label else op.Softmax(logits, axis=1)
        main = to_model(self.texts, {"scores": (scores, ["batch", len(self.network.labels)])})
        models = {GRAPH: main, EXPLAIN_GRAPH: self.switched()}
        if sequence:
            models[ALIGN_GRAPH] = self.aligner(sequence)
        if self.encoder:
            models[CATEGORIES_GRAPH] = self.encoder.by_text()
        return models

    def switched(self) -> onnx.ModelProto:
        """The same model, told which features to read and which rows go to the second stage."""
        flags, second = (
            argument("switches", np.float32, ["batch", len(FEATURES)]),
            argument("second", bool, ["batch"]),
        )
        switches = {name: flags.columns(at, at + 1) for at, name in enumerate(FEATURES)}
        sequence = self.features.article_sequence(switches) if self.esim else None
        logits, uses_esim = self.first_logits(sequence, switches), full(bool(self.esim), bool, second.size(0))
        if self.has_two_stages:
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

    def shortlist(self, logits: Value) -> Value:
        doubt = op.Neg(op.Abs(logits)) if self.config.multi_label else logits
        return top(doubt, min(self.config.shortlist, len(self.network.labels)))

    def second_stage(self, logits: Value, sequence: Sequence | None, chosen: Value) -> Value:
        """Rescore the chosen rows. The others cost nothing."""
        rows = op.Transpose(op.NonZero(chosen, dtype=np.int64))
        own = op.GatherND(logits, rows)
        if self.encoder:
            ids, mask = (op.GatherND(each, rows) for each in self.encoder.arguments)
            states, cosines = self.encoder.read(ids, mask)
            shortlist, blend = self.shortlist(own + cosines), self.network.blend.tolist()
            own, second = own * blend[0] + cosines * blend[1] + blend[2], self.encoder.compare(states, mask, shortlist)
        else:
            assert self.esim
            assert sequence
            shortlist = self.shortlist(own)
            second = self.esim(op.GatherND(sequence.terms, rows), op.GatherND(sequence.segments, rows), shortlist)[0]
        first, mix = own.pick(shortlist), self.network.mix.tolist()
        both = first * mix[0] + second * mix[1] + mix[2]
        if not self.config.multi_label:
            both = op.LogSoftmax(both, axis=1) + op.ReduceLogSumExp(first, [1])
        rescored = op.ScatterND(logits, rows, op.ScatterElements(own, shortlist, both, axis=1))
        return when(rows.size(0) > 0, rescored, logits)
