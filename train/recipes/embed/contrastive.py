"""Word vectors that are trained to be pooled: a few of an article's words must find the rest of them.

Each article's distinct words are dealt at random to two sides, which so share none. Both are pooled as a text is,
and a softmax over the batch's cosines must pair the sides of one article. This is no method of the papers.
"""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from newszoo.embed.config import EmbedConfig
from newszoo.embed.vocabulary import Vocabulary
from newszoo.keywords.weights import row_of_entries
from newszoo.text.numbered import Numbered
from newszoo.train.recipes.embed.corpus import Corpus
from newszoo.train.recipes.embed.stage import VectorStage

# The words on each side of a long article. Few words and a soft softmax favour its subject over its particulars.
SIDES, TEMPERATURE = (32, 96), 0.5
BATCH, RATE, STEPS = 256, 0.02, 400


class Pooling(nn.Module):
    def __init__(self, words: int, width: int) -> None:
        super().__init__()
        self.table = nn.Embedding(words, width)
        nn.init.normal_(self.table.weight, std=0.01)

    def forward(self, words: Tensor, entries: Tensor, starts: Tensor, weights: Tensor) -> Tensor:
        """Unit vectors of bags, whose `entries` are places in `words`. Each distinct word is looked up once."""
        pooled = functional.embedding_bag(entries, self.table(words), starts, mode="sum", per_sample_weights=weights)
        return functional.normalize(pooled)


class Contrastive(VectorStage):
    def __init__(self, corpus: Corpus, vocabulary: Vocabulary, config: EmbedConfig) -> None:
        self.pooling, articles = Pooling(len(vocabulary.words), config.width), len(corpus.texts)
        super().__init__(self.pooling, config, articles, int(np.clip(round(STEPS * BATCH / articles), 2, 10)), BATCH)
        self.read_from(corpus, vocabulary)

    def optimizers(self, device: torch.device) -> list[torch.optim.Optimizer]:
        # NCCL cannot add sparse gradients, and a GPU does not need them.
        self.pooling.table.sparse = device.type == "cpu"
        return [torch.optim.Adagrad(self.pooling.parameters(), self.config.rate or RATE)]

    def collate(self, rows: np.ndarray, random: np.random.Generator) -> tuple[Tensor, ...]:
        places, starts = self.corpus.places(rows)
        bags = self.vocabulary.bags(
            Numbered(self.vocabulary.words, self.numbers[self.corpus.texts.ids[places]], starts)
        )
        owners = row_of_entries(bags)
        draws, lengths = random.random(len(owners)), np.diff(bags.indptr)[owners]
        first = draws < np.minimum(0.5, SIDES[0] / lengths)
        second = ~first & (1 - draws < SIDES[1] / lengths)
        chosen = np.r_[np.flatnonzero(first), np.flatnonzero(second)]
        bag_starts = np.searchsorted(owners[chosen] + len(rows) * second[chosen], np.arange(2 * len(rows)))
        words, entries = np.unique(bags.indices[chosen].astype(np.int64), return_inverse=True)
        return tuple(map(torch.from_numpy, (words, entries, bag_starts, bags.data[chosen])))

    def loss(self, network: nn.Module, batch: tuple[Tensor, ...]) -> Tensor:
        first, second = network(*batch).chunk(2)
        logits, own = first @ second.T / TEMPERATURE, torch.arange(len(first), device=first.device)
        return (functional.cross_entropy(logits, own) + functional.cross_entropy(logits.T, own)) / 2

    def parts(self) -> dict[str, Tensor]:
        return {"table": self.pooling.table.weight}
