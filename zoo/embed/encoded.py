"""Text vectors from a pretrained encoder."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import onnx
import torch
from torch import Tensor
from torch.nn import functional

from newszoo.embed.network import TINY, EmbedNetwork
from newszoo.embed.vocabulary import WORDS_GRAPH, Vocabulary
from newszoo.encoders.backbone import Backbone, token_arguments
from newszoo.graph import constant, op, to_model
from newszoo.manifest import GRAPH
from newszoo.network import Feed
from newszoo.text.numbered import Numbered


class EncodedNetwork(EmbedNetwork):
    """A text's vector is the encoder's, less the centre. `table` has the words' distilled vectors, of any width."""

    def __init__(self, vocabulary: Vocabulary, parts: Mapping[str, Tensor]) -> None:
        super().__init__(vocabulary, parts)
        self.backbone = Backbone.restore(parts, "backbone.")
        self.width, self.may_shrink = self.backbone.width, True
        self.parts["centre"] = parts.get("centre", torch.zeros(self.width))
        # Training puts a faster way here.
        self.encode: Callable[[Sequence[str]], np.ndarray] = lambda texts: self.backbone.vectors(texts).numpy()

    def metadata(self) -> dict[str, str]:
        return {"input_kind": "token_ids"}

    def _centred(self, vectors: Tensor) -> np.ndarray:
        return functional.normalize(vectors - self.parts["centre"], eps=TINY).numpy()

    @torch.no_grad()
    def answer(self, feed: Feed) -> np.ndarray:
        return self._centred(self.backbone.read(feed)[1])

    def vectors(self, texts: Numbered) -> np.ndarray:
        return self._centred(torch.from_numpy(self.encode(texts.sources)))

    def graphs(self) -> dict[str, onnx.ModelProto]:
        inputs = token_arguments()
        centred = self.backbone.steps()(*inputs)[1] - constant(self.parts["centre"].numpy())
        vector = centred / op.ReduceL2(centred, [1]).at_least(TINY)
        return {
            GRAPH: to_model(inputs, {"vector": (vector, ["batch", self.width])}),
            WORDS_GRAPH: self._words_graph(constant(self.parts["table"].numpy())),
        }

    def feeds(self, records: Sequence[Mapping[str, Any]]) -> Iterable[Feed]:
        return [feed for _, feed in self.backbone.tokens.feeds(self._texts(records))]

    def awkward_feeds(self) -> Iterable[list[Feed]]:
        long = " ".join(self.vocabulary.words[:2_000])
        for text in ("", "a", long):
            yield [self.backbone.tokens.feed([text]), self.backbone.tokens.feed([text, long, ""])]
