"""The matcher, reading one text in place of an article."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import onnx
from torch import Tensor

from newszoo.classify.network import ClassifyNetwork
from newszoo.classify.scheme import CATEGORIES_GRAPH
from newszoo.manifest import GRAPH, Manifest
from newszoo.network import Feed
from newszoo.sentiment.config import SentimentConfig
from newszoo.sentiment.feeds import as_text
from newszoo.sentiment.hybrid import Hybrid


class SentimentNetwork(ClassifyNetwork):
    @classmethod
    def restore(cls, manifest: Manifest, tensors: Mapping[str, Tensor]) -> Any:
        reads_words = SentimentConfig(**manifest.config).reads_words
        return Hybrid.restore(manifest, tensors) if reads_words else super().restore(manifest, tensors)

    def graphs(self) -> dict[str, onnx.ModelProto]:
        graphs = super().graphs()
        graphs.pop(CATEGORIES_GRAPH, None)
        main = graphs[GRAPH].graph
        del main.input[0]
        main.input[0].name, main.input[0].type.tensor_type.shape.dim[1].dim_param = "text", "length"
        main.node.insert(0, onnx.helper.make_node("Identity", ["text"], ["body"]))
        return graphs

    def answer(self, feed: Feed) -> np.ndarray:
        return super().answer(feed | {"title": feed["text"][:, :0], "body": feed["text"]})

    def feeds(self, records: Sequence[Mapping[str, Any]]) -> Iterable[Feed]:
        return map(as_text, super().feeds([{"body": each.get("text") or each.get("body", "")} for each in records]))

    def awkward_feeds(self) -> Iterable[list[Feed]]:
        return ([*map(as_text, group)] for group in super().awkward_feeds())
