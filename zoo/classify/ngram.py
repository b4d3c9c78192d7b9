"""The first stage: twin bags of n-grams, which score all categories at once."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

# A category's text nudges its vector. With more say, the two sides' shared rows chase each other.
TEXT_SHARE = 0.05
# What a graph calls the results of `fold`.
FOLDED = ("ngram.table", "ngram.axes", "ngram.folded_bias")


class Bags(NamedTuple):
    """The vocabulary rows and values of several texts, end to end, and where each text starts."""

    rows: Tensor
    values: Tensor
    starts: Tensor


class NgramTwin(nn.Module):
    """Articles and categories pool one embedding; a pair's score is the product of their vectors.

    The members of the bag lie side by side in one table, so that a batch is looked up once for all.
    Where categories outnumber `width`, members share the category vectors, so that they still fold into one.
    """

    category_rows: Tensor
    category_values: Tensor
    category_starts: Tensor

    def __init__(self, terms: int, categories: Bags, members: int, width: int) -> None:
        super().__init__()
        count = len(categories.starts)
        self.members, self.width = members, min(width, count)
        self.is_crowded = count > width
        table = torch.zeros(terms, members * self.width)
        self.embedding = nn.EmbeddingBag.from_pretrained(table, freeze=False, mode="sum")
        axes = nn.init.orthogonal_(torch.empty(count, self.width))
        self.own = nn.Parameter(functional.normalize(axes).repeat(members, 1, 1))
        self.bias = nn.Parameter(torch.full((members, count), -1.0))
        for name, tensor in categories._asdict().items():
            self.register_buffer(f"category_{name}", tensor)

    def vectors(self, articles: Bags) -> tuple[Tensor, Tensor]:
        """Article vectors [members, batch, width] and category vectors [members or 1, categories, width]."""
        pooled = self.embedding(
            torch.cat([self.category_rows, articles.rows]),
            torch.cat([self.category_starts, articles.starts + len(self.category_rows)]),
            torch.cat([self.category_values, articles.values]),
        )
        pooled = pooled.view(-1, self.members, self.width).transpose(0, 1)
        count = self.own.shape[1]
        categories = self.own + TEXT_SHARE * pooled[:, :count]
        if self.is_crowded:
            categories = categories.mean(0, keepdim=True)
        return pooled[:, count:], functional.normalize(categories, dim=2)

    def forward(self, articles: Bags) -> Tensor:
        """Each member's scores [members, batch, categories]; the difference is their negative."""
        pooled, categories = self.vectors(articles)
        return pooled @ categories.mT + self.bias[:, None]

    @torch.no_grad()
    def fold(self) -> tuple[np.ndarray, np.ndarray | None, np.ndarray]:
        """The mean member as a table [terms, rank], a map [rank, categories] if one is needed, and a bias."""
        nothing = Bags(self.category_rows[:0], self.category_values[:0], self.category_starts[:0])
        table, categories, bias = self.embedding.weight, self.vectors(nothing)[1].mT, self.bias.mean(0).numpy()
        if self.is_crowded:
            return table.view(-1, self.members, self.width).mean(1).numpy(), categories[0].numpy(), bias
        return (table @ categories.flatten(0, 1) / self.members).numpy(), None, bias
