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
from newszoo.classify.ngram import Bags, NgramTwin
from newszoo.classify.vocabulary import Vocabulary
from newszoo.manifest import Label, Manifest
from newszoo.network import Feed, Network
from newszoo.tables.writer import to_json
from newszoo.text import codepoints


class ClassifyNetwork(Network):
    """Dev data set the last three buffers.

    `calibration` is two slopes, below and above KNEE, and an offset. It applies to the n-grams' scores, or in
    `paper` to the ESIM's, and keeps their order.
    `mix` weighs, for a shortlist, those calibrated scores, the ESIM's and a constant.
    `thresholds` decide, where a row can have several labels, which it has.
    """

    folds: Tensor
    calibration: Tensor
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
        self.register_buffer("mix", torch.tensor([0.5, 0.5, 0.0]))
        self.register_buffer("thresholds", torch.full((len(labels),), 0.5))

    @classmethod
    def restore(cls, manifest: Manifest, tensors: Mapping[str, Tensor]) -> Self:
        config = ClassifyConfig(**manifest.config)
        vocabulary = Vocabulary(*(tensors[f"vocabulary_{each.name}"].numpy() for each in fields(Vocabulary)))
        bags = Bags(*(tensors[f"ngram.category_{name}"] for name in Bags._fields)) if config.uses_ngram_scores else None
        network = cls(
            config, manifest.labels, tensors["folds"].numpy(), vocabulary, bags, tensors.get("esim.categories")
        )
        network.load_state_dict(tensors)
        return network.eval()

    def graphs(self) -> dict[str, onnx.ModelProto]:
        from newszoo.classify.graphs import MatcherGraphs

        return MatcherGraphs(self).models()

    def metadata(self) -> dict[str, str]:
        metadata = {"input_kind": "codepoints", "labels": to_json([label.name for label in self.labels])}
        return metadata | ({"thresholds": to_json(self.thresholds.tolist())} if self.config.multi_label else {})

    @cached_property
    def encoder(self) -> Encoder:
        return feature_encoder(self.folds.numpy(force=True), self.vocabulary, self.config)

    @torch.no_grad()
    def answer(self, feed: Feed) -> np.ndarray:
        features = {name: torch.from_numpy(array) for name, array in self.encoder(feed).items()}
        if self.ngram:
            rows, values = features["rows"], features["values"]
            starts = torch.arange(len(rows), dtype=torch.int32) * rows.shape[1]
            logits = self.calibrated(self.ngram(Bags(rows.flatten(), values.flatten(), starts)).mean(0))
            if self.esim:
                shortlist = self.shortlist(logits)
                logits = self.mixed(logits, shortlist, self.esim.score(features["sequence"], shortlist).mean(0))
        else:
            assert self.esim
            everything = torch.arange(len(self.labels)).expand(len(features["sequence"]), -1)
            logits = self.calibrated(self.esim.score(features["sequence"], everything).mean(0))
        return self.probabilities(logits).numpy()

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

    def mixed(self, logits: Tensor, shortlist: Tensor, second: Tensor) -> Tensor:
        """Rescore the shortlist of each unsure row. With one label a row, it keeps its total probability."""
        first = logits.gather(1, shortlist)
        both = self.mix[0] * first + self.mix[1] * second + self.mix[2]
        if not self.config.multi_label:
            both = both.log_softmax(1) + first.logsumexp(1, keepdim=True)
        return torch.where(self.unsure(logits)[:, None], logits.scatter(1, shortlist, both), logits)

    def feeds(self, records: Sequence[Mapping[str, Any]]) -> Iterable[Feed]:
        texts = {name: [record.get(name, "") for record in records] for name in ("title", "body")}
        batches = codepoints.batches(texts, self.config.rows_a_batch(len(self.labels)))
        return (codepoints.feed(texts, rows) for rows in batches)

    def awkward_feeds(self) -> Iterable[list[Feed]]:
        known = "。".join(f"{label.name} {label.explanation}" for label in self.labels[:20])
        long = known * (2 * (self.config.head + self.config.tail) // len(known) + 1)
        for title, body in (("", ""), ("a", ""), ("", "。"), (known[:30], known), (long, long[1:])):
            alone = {"title": codepoints.encode([title]), "body": codepoints.encode([body])}
            yield [
                alone,
                {name: array[:, : len(text)] for (name, array), text in zip(alone.items(), (title, body), strict=True)},
                {name: np.pad(array, ((0, 0), (0, 37))) for name, array in alone.items()},
                {"title": codepoints.encode([title, known, ""]), "body": codepoints.encode([body, "", long])},
            ]
