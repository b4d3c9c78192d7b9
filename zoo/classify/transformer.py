"""The second stage of `transformer`: a pretrained encoder is the representation of both sides.

The cosine of the pooled vectors scores every category. Bagged ESIM networks then compare the token states of the
article with those of a shortlist.
"""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from newszoo.classify.categories import phrases
from newszoo.classify.config import CATEGORY_TOKENS, SHARPNESS, ClassifyConfig
from newszoo.classify.esim import Comparison
from newszoo.encoders.backbone import Backbone
from newszoo.manifest import Label

# An encoder that was not trained for cosines puts all texts in one narrow cone, whose axis is then taken away.
NARROW_FROM = 0.7


class Head(nn.Module):
    """One member of the bag: an ESIM whose embedding is a projection of the encoder's states."""

    def __init__(self, inputs: int, width: int, hidden: int) -> None:
        super().__init__()
        self.projection = nn.Sequential(nn.Linear(inputs, width), nn.LayerNorm(width))
        self.comparison = Comparison(width, hidden)

    def encode_categories(self, states: Tensor, mask: Tensor) -> Tensor:
        return self.comparison.interaction(self.projection(states), mask)

    def forward(self, states: Tensor, mask: Tensor, categories: Tensor, category_mask: Tensor) -> tuple[Tensor, Tensor]:
        return self.comparison(self.projection(states), mask, categories, category_mask)


class EncoderMatcher(nn.Module):
    """The category side is kept in buffers, which `describe` renews as the encoder learns."""

    centres: Tensor  # [2, width]: of articles, and of categories
    described: Tensor  # [categories, width]: the mean vector of each one's phrases
    category_states: Tensor  # [categories, tokens, width]
    category_mask: Tensor

    def __init__(self, backbone: Backbone, labels: list[Label], config: ClassifyConfig) -> None:
        super().__init__()
        self.backbone, self._phrases, count, width = backbone, list(map(phrases, labels)), len(labels), backbone.width
        # Both sides pass through it, so that what it learns holds for categories that it never saw.
        self.adapter = nn.Parameter(torch.zeros(width, width))
        # What a category's text leaves unsaid.
        self.own, self.bias = nn.Parameter(torch.zeros(count, width)), nn.Parameter(torch.zeros(count))
        self.heads = [Head(width, config.esim_width, config.esim_hidden) for _ in range(config.members)]
        self.head = nn.ModuleList(self.heads)
        whole = backbone.tokens.ids([each[0] for each in self._phrases])
        self._feed = backbone.tokens.padded([ids[:-1][: CATEGORY_TOKENS - 1] + ids[-1:] for ids in whole])
        self.register_buffer("centres", torch.zeros(2, width))
        self.register_buffer("described", torch.zeros(count, width))
        self.register_buffer("category_mask", torch.from_numpy(self._feed["attention_mask"]).float())
        self.register_buffer("category_states", torch.zeros(*self.category_mask.shape, width))

    @property
    def described_tokens(self) -> int:
        """About how many tokens `describe` reads."""
        return int(3 * self.category_mask.sum())

    @torch.no_grad()
    def find_centre(self, articles: Tensor) -> None:
        """From the unit vectors of some articles."""
        if (centre := articles.mean(0)).norm() >= NARROW_FROM:
            self.centres[0] = centre

    @torch.no_grad()
    def describe(self) -> None:
        was_training = self.backbone.training
        self.backbone.eval()
        vectors = self.backbone.vectors([text for each in self._phrases for text in each])
        self.described.copy_(torch.stack([part.mean(0) for part in vectors.split(list(map(len, self._phrases)))]))
        if self.centres[0].any():
            self.centres[1] = self.described.mean(0)
        for rows in np.array_split(np.arange(len(self.own)), -(-len(self.own) // 32)):
            self.category_states[rows] = self.backbone.read({name: x[rows] for name, x in self._feed.items()})[0]
        self.backbone.train(was_training)

    def placed(self, vectors: Tensor, side: int) -> Tensor:
        centred = vectors - self.centres[side]
        return functional.normalize(centred + centred @ self.adapter)

    def targets(self) -> Tensor:
        """The trained categories' unit vectors."""
        return functional.normalize(self.placed(self.described, 1) + self.own)

    def cosines(self, vectors: Tensor) -> tuple[Tensor, Tensor]:
        """Logits [batch, categories]: with all that was learnt of each category, and by its text alone."""
        with torch.autocast(vectors.device.type, enabled=False):
            articles = SHARPNESS * self.placed(vectors, 0)
            return articles @ self.targets().T + self.bias, articles @ self.placed(self.described, 1).T

    def compare(self, states: Tensor, mask: Tensor, candidates: Tensor) -> Tensor:
        """The ESIM members' scores [members, batch, candidates]."""
        numbers, slots = candidates.unique(return_inverse=True)
        theirs, their_mask = self.category_states[numbers], self.category_mask[numbers]
        scores = [
            -head(states, mask, head.encode_categories(theirs, their_mask)[slots], their_mask[slots])[0]
            for head in self.heads
        ]
        return torch.stack(scores).float()

    def forward(self, ids: Tensor, mask: Tensor, truth: Tensor, rivals: int) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """For training: both `cosines`; the true categories with their hardest `rivals`; and those compared."""
        states, vectors = self.backbone(ids, mask)
        learnt, by_text = self.cosines(vectors)
        size = min(truth.shape[1], int((truth > 0).sum(1).max()) + rivals)
        candidates = (learnt.detach() + 1e3 * (truth > 0)).topk(size).indices
        return learnt, by_text, candidates, self.compare(states.detach(), mask.float(), candidates)
