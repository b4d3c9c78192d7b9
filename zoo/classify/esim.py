"""The second stage: ESIM, which reads an article and a category against each other.

The paper leaves its interaction attention open. Here each side attends to itself, so an article is encoded
once for all its candidates, and a category once for all articles.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from newszoo.classify.config import SEGMENTS

# Far enough below any score to vanish in a softmax, and finite in 16 bits.
MASKED = -1e4


def _penalty(mask: Tensor) -> Tensor:
    return (1 - mask) * MASKED


class BiLSTM(nn.Module):
    """[batch, length, inputs] to [batch, length, 2 × hidden]. Padding never reaches a real position."""

    def __init__(self, inputs: int, hidden: int) -> None:
        super().__init__()
        self.ahead = nn.LSTM(inputs, hidden, batch_first=True)
        self.back = nn.LSTM(inputs, hidden, batch_first=True)

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        lengths = mask.sum(1, dtype=torch.float32).long()
        if torch.onnx.is_in_onnx_export():
            return self._as_operator(states, lengths)
        # Packing is slower than reversing each row's real positions.
        batch, length, _ = states.shape
        steps = torch.arange(length, device=states.device)
        mirrored = torch.where(steps < lengths[:, None], lengths[:, None] - 1 - steps, steps)
        order = (mirrored + torch.arange(batch, device=states.device)[:, None] * length).flatten()
        back = self.back(_Mirror.apply(states, order))[0]
        return torch.cat([self.ahead(states)[0], _Mirror.apply(back, order)], dim=2)

    def _as_operator(self, states: Tensor, lengths: Tensor) -> Tensor:
        """ONNX's own LSTM takes the lengths, and so skips the padding."""

        def both(name: str) -> Tensor:
            gates = torch.stack([getattr(side, name) for side in (self.ahead, self.back)]).chunk(4, dim=1)
            return torch.cat([gates[0], gates[3], gates[1], gates[2]], dim=1)

        hidden = self.ahead.hidden_size
        biases = torch.cat([both("bias_ih_l0"), both("bias_hh_l0")], dim=1)
        output = torch.onnx.ops.symbolic(
            "LSTM",
            [states.transpose(0, 1), both("weight_ih_l0"), both("weight_hh_l0"), biases, lengths.int()],
            {"hidden_size": hidden, "direction": "bidirectional"},
            dtype=states.dtype,
            shape=[states.shape[1], 2, states.shape[0], hidden],
        )
        return output.permute(2, 0, 1, 3).flatten(2)


class _Mirror(torch.autograd.Function):
    """Reorder positions by a permutation that is its own inverse, which spares the gradient a scatter."""

    @staticmethod
    def forward(context: torch.autograd.function.FunctionCtx, states: Tensor, order: Tensor) -> Tensor:
        context.save_for_backward(order)
        return states.flatten(0, 1).index_select(0, order).view(states.shape)

    @staticmethod
    def backward(context: torch.autograd.function.FunctionCtx, gradient: Tensor) -> tuple[Tensor, None]:
        (order,) = context.saved_tensors  # type: ignore[attr-defined]
        return gradient.flatten(0, 1).index_select(0, order).view(gradient.shape), None


class Interaction(nn.Module):
    """Embeddings [batch, length, width], joined to their attention's output and read by a BiLSTM."""

    def __init__(self, width: int, hidden: int) -> None:
        super().__init__()
        self.query = nn.Linear(width, width)
        self.reader = BiLSTM(2 * width, hidden)
        # Without it the products of the two sides start near zero, and the match is never learnt.
        self.scale = nn.LayerNorm(2 * hidden)

    def forward(self, embedded: Tensor, mask: Tensor) -> Tensor:
        scores = (self.query(embedded) * embedded.shape[2] ** -0.5) @ embedded.mT
        attended = (scores + _penalty(mask).to(scores.dtype)[:, None]).softmax(2) @ embedded
        return self.scale(self.reader(torch.cat([embedded.to(attended.dtype), attended], dim=2), mask))


class LocalInference(nn.Module):
    """Align one side to the other, and project [a, ã, a − ã, a ⊙ ã] to `hidden` numbers.

    The projection is linear, so its a − ã part is absorbed by the other two, and those are applied before
    the sides are paired. Only the product is worked out for each pair.
    """

    def __init__(self, hidden: int) -> None:
        super().__init__()
        self.own = nn.Linear(2 * hidden, hidden)
        self.aligned = nn.Linear(2 * hidden, hidden, bias=False)
        self.difference = nn.Linear(2 * hidden, hidden, bias=False)
        self.product = nn.Linear(2 * hidden, hidden, bias=False)

    def forward(self, side: Tensor, other: Tensor, attention: Tensor) -> Tensor:
        """Sides [batch, 1 or candidates, length, 2 × hidden]; attention [batch, candidates, length, other]."""
        own = nn.functional.linear(side, self.own.weight + self.difference.weight, self.own.bias)
        theirs = nn.functional.linear(other, self.aligned.weight - self.difference.weight)
        return (own + attention @ theirs + self.product(side * (attention @ other))).relu()


class Composition(nn.Module):
    """A second BiLSTM, then average and max pooling: [batch, candidates, length, hidden] to 4 × hidden."""

    def __init__(self, hidden: int) -> None:
        super().__init__()
        self.reader = BiLSTM(hidden, hidden)

    def forward(self, local: Tensor, mask: Tensor) -> Tensor:
        mask = mask.expand(local.shape[:3]).flatten(0, 1)
        states = self.reader(local.flatten(0, 1), mask)
        average = ((mask / mask.sum(1, keepdim=True))[:, None] @ states).squeeze(1)
        largest = (states + _penalty(mask).to(states.dtype)[:, :, None]).max(1).values
        return torch.cat([average, largest], dim=1)


class Comparison(nn.Module):
    """Everything after the embedding: from an article and its encoded candidates to their differences."""

    def __init__(self, width: int, hidden: int) -> None:
        super().__init__()
        self.interaction = Interaction(width, hidden)
        self.local_inference = LocalInference(hidden)
        self.composition = Composition(hidden)
        self.prediction = nn.Sequential(nn.Linear(8 * hidden, 2 * hidden), nn.GELU(), nn.Linear(2 * hidden, 1))

    def forward(
        self, embedded: Tensor, mask: Tensor, categories: Tensor, category_mask: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Articles [batch, length, width] and categories [batch, candidates, tokens, 2 × hidden] to
        differences [batch, candidates] and the categories' attention [batch, candidates, tokens, length]."""
        article, mask = self.interaction(embedded, mask)[:, None], mask[:, None]
        affinity = article @ (categories * categories.shape[3] ** -0.5).mT
        to_category = (affinity + _penalty(category_mask).to(affinity.dtype)[:, :, None]).softmax(3)
        to_article = (affinity.mT + _penalty(mask).to(affinity.dtype)[:, :, None]).softmax(3)
        pooled = [
            self.composition(self.local_inference(article, categories, to_category), mask),
            self.composition(self.local_inference(categories, article, to_article), category_mask),
        ]
        return self.prediction(torch.cat(pooled, dim=1)).view(category_mask.shape[:2]), to_article


class Esim(nn.Module):
    """One member of the bag. Articles and categories share its embedding and its first BiLSTM."""

    def __init__(self, terms: int, categories: int, width: int, hidden: int) -> None:
        super().__init__()
        self.terms = nn.Embedding(terms, width, padding_idx=0)
        self.segments = nn.Embedding(len(SEGMENTS), width)
        # What a category's text leaves unsaid.
        self.own = nn.Embedding(categories, width)
        self.comparison = Comparison(width, hidden)
        with torch.no_grad():
            self.terms.weight.mul_(0.1)
            self.segments.weight.mul_(0.2)

    def embed(self, sequences: Tensor) -> tuple[Tensor, Tensor]:
        """(unigram, bigram, segment) [batch, length, 3] to [batch, length, width], and a mask, 0 in padding."""
        segments = sequences[..., 2]
        return self.terms(sequences[..., :2]).sum(2) + self.segments(segments), (segments > 0).float()

    def encode_categories(self, categories: Tensor, numbers: Tensor) -> tuple[Tensor, Tensor]:
        embedded, mask = self.embed(categories[numbers])
        return self.comparison.interaction(embedded + self.own(numbers)[:, None], mask), mask

    def forward(self, articles: Tensor, candidates: Tensor, categories: Tensor) -> Tensor:
        """Scores [batch, candidates], the negatives of the differences."""
        numbers, slots = candidates.unique(return_inverse=True)
        encoded, mask = self.encode_categories(categories, numbers)
        paired = encoded.index_select(0, slots.flatten()).unflatten(0, slots.shape)
        return -self.comparison(*self.embed(articles), paired, mask[slots])[0].float()


class EsimBag(nn.Module):
    """The members, and the categories' sequences that they all read."""

    categories: Tensor

    def __init__(self, terms: int, categories: Tensor, members: int, width: int, hidden: int) -> None:
        super().__init__()
        self.members = [Esim(terms, len(categories), width, hidden) for _ in range(members)]
        self.member = nn.ModuleList(self.members)
        self.register_buffer("categories", categories)

    def forward(self, batches: Sequence[tuple[int, Tensor, Tensor]]) -> list[Tensor]:
        """For each (member's number, articles, candidates), that member's scores."""
        return [self.members[number](*batch, self.categories) for number, *batch in batches]

    def score(self, articles: Tensor, candidates: Tensor) -> Tensor:
        """[members, batch, candidates]."""
        return torch.stack([member(articles, candidates, self.categories) for member in self.members])
