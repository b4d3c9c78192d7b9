"""The whole bagged matcher: both stages, and how their scores become one answer."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields
from functools import cached_property
from typing import Any, Self

import numpy as np
import onnx
import torch
from torch import Tensor

from newszoo.classify.config import KNEE, ClassifyConfig
from newszoo.classify.encoder import Encoder, feature_encoder
from newszoo.classify.esim import EsimBag
from newszoo.classify.feeds import Feeder
from newszoo.classify.ngram import Bags, NgramTwin
from newszoo.classify.transformer import EncoderMatcher
from newszoo.classify.vocabulary import Vocabulary
from newszoo.encoders.backbone import Backbone
from newszoo.manifest import Label, Manifest
from newszoo.network import Feed, Network
from newszoo.registry import Task
from newszoo.tables.writer import to_json


class ClassifyNetwork(Network):
    """Dev data set the buffers named here.

    `calibration` is two slopes, below and above KNEE, and an offset. It applies to the n-grams' scores, or in
    `paper` to the ESIM's, and keeps their order.
    `blend`, in `transformer`, weighs those calibrated scores, the encoder's cosines and a constant.
    `mix` weighs, for a shortlist, the scores so far, the ESIM's and a constant.
    `thresholds` decide, where a row can have several labels, which it has.
    """

    folds: Tensor
    calibration: Tensor
    blend: Tensor
    mix: Tensor
    thresholds: Tensor

    def __init__(
        self,
        config: ClassifyConfig,
        labels: list[Label],
        folds: np.ndarray,
        vocabulary: Vocabulary,
        category_bags: Bags | None,
        category_sequences: Tensor | None,
        backbone: Backbone | None = None,
    ) -> None:
        super().__init__()
        self.config, self.labels, self.vocabulary = config, labels, vocabulary
        self.register_buffer("folds", torch.tensor(folds))
        for name, array in vars(vocabulary).items():
            self.register_buffer(f"vocabulary_{name}", torch.tensor(array))
        self.ngram = category_bags and NgramTwin(len(vocabulary), category_bags, config.members, config.ngram_width)
        self.esim = None
        if category_sequences is not None:
            terms = vocabulary.common.item()
            self.esim = EsimBag(terms, category_sequences, config.members, config.esim_width, config.esim_hidden)
        self.register_buffer("calibration", torch.tensor([2.0, 2.0, 0.0]))
        self.transformer = EncoderMatcher(backbone, labels, config) if backbone else None
        if backbone:
            self.register_buffer("blend", torch.tensor([0.3, 0.7, 0.0]))
        self.register_buffer("mix", torch.tensor([0.9, 0.1, 0.0] if backbone else [0.5, 0.5, 0.0]))
        self.feeder = Feeder(config, len(labels), backbone.tokens if backbone else None)
        self.register_buffer("thresholds", torch.full((len(labels),), 0.5))

    @classmethod
    def restore(cls, manifest: Manifest, tensors: Mapping[str, Tensor]) -> Self:
        config = Task(manifest.task).config(**manifest.config)
        assert isinstance(config, ClassifyConfig)
        vocabulary = Vocabulary(*(tensors[f"vocabulary_{each.name}"].numpy() for each in fields(Vocabulary)))
        bags = Bags(*(tensors[f"ngram.category_{name}"] for name in Bags._fields)) if config.uses_ngram_scores else None
        backbone = Backbone.restore(tensors, "transformer.backbone.") if config.uses_encoder else None
        folds, sequences = tensors["folds"].numpy(), tensors.get("esim.categories")
        network = cls(config, manifest.labels, folds, vocabulary, bags, sequences, backbone)
        network.load_state_dict(tensors)
        return network.eval()

    def graphs(self) -> dict[str, onnx.ModelProto]:
        from newszoo.classify.graphs import MatcherGraphs

        return MatcherGraphs(self).models()

    def metadata(self) -> dict[str, str]:
        kind = "token_ids" if self.transformer else "codepoints"
        metadata = {"input_kind": kind, "labels": to_json([label.name for label in self.labels])}
        return metadata | ({"thresholds": to_json(self.thresholds.tolist())} if self.config.multi_label else {})

    @cached_property
    def encoder(self) -> Encoder:
        return feature_encoder(self.folds.numpy(force=True), self.vocabulary, self.config)

    def features(self, feed: Feed) -> dict[str, Tensor]:
        arrays = self.encoder({name: feed[name] for name in ("title", "body")})
        return {name: torch.from_numpy(array) for name, array in arrays.items()}

    def first_logits(self, features: Mapping[str, Tensor]) -> Tensor:
        if self.ngram:
            rows, values = features["rows"], features["values"]
            starts = torch.arange(len(rows), dtype=torch.int32) * rows.shape[1]
            return self.calibrated(self.ngram(Bags(rows.flatten(), values.flatten(), starts)).mean(0))
        assert self.esim
        everything = torch.arange(len(self.labels)).expand(len(features["sequence"]), -1)
        return self.calibrated(self.esim.score(features["sequence"], everything).mean(0))

    @torch.no_grad()
    def answer(self, feed: Feed) -> np.ndarray:
        features = self.features(feed)
        logits = self.first_logits(features)
        if self.transformer:
            cosines, shortlist, members = self.ask_encoder(feed, logits)
            logits = self.gated(logits, self.mixed(self.blended(logits, cosines), shortlist, members.mean(0)))
        elif self.ngram and self.esim:
            shortlist = self.shortlist(logits)
            second = self.esim.score(features["sequence"], shortlist).mean(0)
            logits = self.gated(logits, self.mixed(logits, shortlist, second))
        return self.probabilities(logits).numpy()

    def ask_encoder(self, feed: Feed, logits: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Given the first stage's logits: the cosines' logits, the shortlist, and each ESIM's scores for that."""
        assert self.transformer
        states, vectors, mask = self.transformer.backbone.read(feed)
        cosines = self.transformer.cosines(vectors)[0]
        shortlist = self.shortlist(logits.to(cosines.device) + cosines)
        return cosines.cpu(), shortlist.cpu(), self.transformer.compare(states, mask, shortlist).cpu()

    def calibrated(self, scores: Tensor) -> Tensor:
        below, above, offset = self.calibration
        return scores.clamp(max=KNEE) * below + scores.clamp(min=KNEE) * above + offset

    def probabilities(self, logits: Tensor) -> Tensor:
        return logits.sigmoid() if self.config.multi_label else logits.softmax(1)

    def shortlist(self, logits: Tensor) -> Tensor:
        """The categories most in doubt: the likeliest, or of several labels those nearest to even odds."""
        doubt = -logits.abs() if self.config.multi_label else logits
        return doubt.argsort(dim=1, descending=True, stable=True)[:, : self.config.shortlist]

    def unsure(self, logits: Tensor) -> Tensor:
        sureness = logits.abs().amin(1).sigmoid() if self.config.multi_label else logits.softmax(1).amax(1)
        return sureness <= self.config.sure_above

    def blended(self, logits: Tensor, cosines: Tensor) -> Tensor:
        return self.blend[0] * logits + self.blend[1] * cosines + self.blend[2]

    def mixed(self, logits: Tensor, shortlist: Tensor, second: Tensor) -> Tensor:
        """Rescore the shortlist. With one label a row, it keeps its total probability."""
        first = logits.gather(1, shortlist)
        both = self.mix[0] * first + self.mix[1] * second + self.mix[2]
        if not self.config.multi_label:
            both = both.log_softmax(1) + first.logsumexp(1, keepdim=True)
        return logits.scatter(1, shortlist, both)

    def gated(self, first: Tensor, second: Tensor) -> Tensor:
        return torch.where(self.unsure(first)[:, None], second, first)

    def feeds(self, records: Sequence[Mapping[str, Any]]) -> Iterable[Feed]:
        texts = {name: [record.get(name, "") for record in records] for name in ("title", "body")}
        batches, feed_of = self.feeder.batches(texts)
        return map(feed_of, batches)

    def awkward_feeds(self) -> Iterable[list[Feed]]:
        known = "。".join(f"{label.name} {label.explanation}" for label in self.labels[:20])
        long = known * (2 * (self.config.head + self.config.tail) // len(known) + 1)
        for title, body in (("", ""), ("a", ""), ("", "。"), (known[:30], known), (long, long[1:])):
            alone = self._feed([title], [body])
            yield [
                alone,
                alone | {"title": alone["title"][:, : len(title)], "body": alone["body"][:, : len(body)]},
                alone | {name: np.pad(alone[name], ((0, 0), (0, 37))) for name in ("title", "body")},
                self._feed([title, known, ""], [body, "", long]),
            ]

    def _feed(self, titles: list[str], bodies: list[str]) -> Feed:
        texts = {"title": titles, "body": bodies}
        return self.feeder.batches(texts)[1](np.arange(len(titles)))
