"""The second stages as graph steps, with every category encoded beforehand."""

from collections.abc import Sequence

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from newszoo.classify.config import MENTION_LOGITS, SHARPNESS
from newszoo.classify.esim import EsimBag
from newszoo.classify.transformer import EncoderMatcher
from newszoo.encoders.backbone import token_arguments
from newszoo.graph import Shape, Value, argument, constant, op, to_model
from newszoo.tracing import trace, weights_of


class Comparisons:
    """Members that each compare an article with candidates. One trace serves them all.

    A member is its module, the prefix of its weights' names, and its encoded categories.
    """

    def __init__(self, members: Sequence[tuple[nn.Module, str, Tensor]], mask: Tensor, width: int) -> None:
        self._members = [(weights_of(each, name), constant(x.numpy(force=True))) for each, name, x in members]
        self._category_mask, pairs = constant(mask.numpy()), torch.zeros(5, 7, dtype=torch.long)
        module, _, categories = members[0]
        example = (torch.zeros(5, 11, width), torch.ones(5, 11), categories[pairs], mask[pairs])
        self._compare = trace(module, example, free_axes=[(0, 1)] * 4)

    def __call__(self, articles: Sequence[Value], mask: Value, candidates: Value) -> tuple[Value, Value]:
        """The mean member's scores [batch, candidates] and attention [batch, candidates, tokens, length]."""
        category_mask = op.Gather(self._category_mask, candidates)
        outputs = [
            self._compare(weights, [own, mask, op.Gather(categories, candidates), category_mask])
            for own, (weights, categories) in zip(articles, self._members, strict=True)
        ]
        differences, attention = (op.Sum(*each) / len(outputs) for each in zip(*outputs, strict=True))
        return op.Neg(differences), attention


class EsimSteps:
    """Weights have the names that they have in the network, so that training can start from the graph alone."""

    @torch.no_grad()
    def __init__(self, bag: EsimBag) -> None:
        members, self._tables = [], []
        for number, member in enumerate(bag.members):
            name = f"esim.member.{number}."
            categories, mask = member.encode_categories(bag.categories, torch.arange(len(bag.categories)))
            members.append((member.comparison, f"{name}comparison.", categories))
            tables = weights_of(member, name)
            self._tables.append((tables["terms.weight"], tables["segments.weight"]))
        self._compare = Comparisons(members, mask, member.terms.embedding_dim)

    def __call__(self, terms: Value, segments: Value, candidates: Value) -> tuple[Value, Value]:
        embedded = [
            op.ReduceSum(op.Gather(term_table, terms), [2], keepdims=0) + op.Gather(segment_table, segments)
            for term_table, segment_table in self._tables
        ]
        return self._compare(embedded, (segments > 0).to(np.float32), candidates)


class EncoderSteps:
    @torch.no_grad()
    def __init__(self, matcher: EncoderMatcher) -> None:
        self.arguments, self._encode, self._matcher = token_arguments(), matcher.backbone.steps(), matcher
        self._adapter, self._targets = constant(matcher.adapter.numpy()), constant(matcher.targets().T.numpy())
        states, mask = matcher.category_states, matcher.category_mask
        members = [(head, f"head.{n}.", head.encode_categories(states, mask)) for n, head in enumerate(matcher.heads)]
        self._compare = Comparisons(members, mask, matcher.backbone.width)

    def _placed(self, vectors: Value, side: int) -> Value:
        centred = vectors - constant(self._matcher.centres[side].numpy())
        adapted = centred + op.MatMul(centred, self._adapter)
        return adapted / op.ReduceL2(adapted, [1]).at_least(1e-12)

    def read(self, ids: Value, mask: Value) -> tuple[Value, Value]:
        """The tokens' states, and the cosines' logits."""
        states, vectors = self._encode(ids, mask)
        bias = constant(self._matcher.bias.numpy(force=True))
        return states, op.MatMul(self._placed(vectors, 0) * SHARPNESS, self._targets) + bias

    def compare(self, states: Value, mask: Value, candidates: Value) -> Value:
        return self._compare([states] * len(self._matcher.heads), mask.to(np.float32), candidates)[0]

    def by_text(self) -> onnx.ModelProto:
        """The graph for categories that come with a request, each as the mean `vector` of its phrases."""
        width, vectors = self._matcher.backbone.width, self._encode(*self.arguments)[1]
        categories = argument("categories", np.float32, ["categories", width])
        mentions = argument("mentions", np.float32, ["batch", "categories"])
        cosines = op.MatMul(self._placed(vectors, 0), op.Transpose(self._placed(categories, 1)))
        outputs: dict[str, tuple[Value, Shape]] = {
            "vector": (vectors, ["batch", width]),
            "scores": (op.Softmax(cosines * SHARPNESS + mentions * MENTION_LOGITS, axis=1), ["batch", "categories"]),
        }
        return to_model([*self.arguments, categories, mentions], outputs)
