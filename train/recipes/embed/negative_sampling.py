"""Skip-gram, CBOW, PV-DM and PV-DBOW, by negative sampling.

The usual code updates one pair of words at a time. Here a block of neighbouring words shares its noise words, so
that all of its pairs are one small product of matrices, and a step works on hundreds of blocks. A window of random
size gives way to its expected weights. Gradients are written out, as autograd would cost more than the step.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from newszoo.embed.config import DOC2VEC, EmbedConfig
from newszoo.embed.doc2vec import frozen_parts, window_weights
from newszoo.embed.vocabulary import Vocabulary
from newszoo.train.recipes.embed.corpus import Corpus
from newszoo.train.recipes.embed.stage import VectorStage, noise_chances
from newszoo.train.stage import Step

# A row is a span of the corpus. It is cut into blocks, each with its own noise words.
SPAN, BLOCK, NOISE = 256, 16, 16
NOISE_TABLE = 1 << 22
RATES = {"skipgram": 0.1, "cbow": 0.3, "pv-dm": 0.05, "pv-dbow": 0.1}
# Doc2vec takes twice the epochs, up to a corpus of so many words.
EPOCHS, SMALL_CORPUS = 5, 20_000_000
# A vector that occurs n times in a step is pushed n times from one place, and would overshoot. So each push is
# divided by 1 + n / CROWD, and none may be longer than LONGEST.
CROWD, ARTICLE_CROWD, LONGEST = 4, 128, 0.5
# The loss is only reported, so a few blocks stand for all.
SCORED_BLOCKS = 8


class Blocks(NamedTuple):
    """`words` and their `texts` are [blocks, window + BLOCK + window]. Padding is in text -1."""

    words: Tensor
    texts: Tensor
    articles: Tensor
    noise: Tensor


class Tables(nn.Module):
    def __init__(self, words: int, articles: int, width: int) -> None:
        super().__init__()
        self.inputs = nn.Parameter((2 * torch.rand(words, width) - 1) / width, requires_grad=False)
        self.outputs = nn.Parameter(torch.zeros(words, width), requires_grad=False)
        self.articles = nn.Parameter((2 * torch.rand(articles, width) - 1) / width, requires_grad=False)


class NegativeSampling(VectorStage):
    agreement = "weights"

    def __init__(self, corpus: Corpus, vocabulary: Vocabulary, config: EmbedConfig) -> None:
        self.method, self.has_articles = str(config.method), config.method in DOC2VEC
        self.tables = Tables(len(vocabulary.words), len(corpus.texts) if self.has_articles else 1, config.width)
        epochs = EPOCHS * (2 if self.has_articles and len(corpus.texts.ids) < SMALL_CORPUS else 1)
        super().__init__(self.tables, config, -(-len(corpus.texts.ids) // SPAN), epochs, 16)
        self.read_from(corpus, vocabulary)
        counts = np.array([0, *vocabulary.counts[1:]], float)
        # In a vocabulary of a few words every one is common, and none need be thinned.
        ratios = max(config.subsample, 1 / len(counts)) * counts.sum() / counts.clip(1)
        self.kept = (np.sqrt(ratios) + ratios).clip(max=1).astype(np.float32) * (counts > 0)
        self.chances = noise_chances(counts)
        steps = np.diff((self.chances.cumsum() * NOISE_TABLE).round().astype(int), prepend=0)
        self.noise = np.repeat(np.arange(len(counts), dtype=np.int32), steps)
        self.window = 0 if self.method == "pv-dbow" else config.window

    def optimizers(self, device: torch.device) -> list[torch.optim.Optimizer]:
        """It only carries the learning rate."""
        places = torch.arange(BLOCK + 2 * self.window) - self.window - torch.arange(BLOCK)[:, None]
        self.shares = window_weights(places.abs(), max(self.window, 1)).to(device)
        self.crowds = torch.zeros(max(len(self.tables.inputs), len(self.tables.articles)), device=device)
        return [torch.optim.SGD(self.tables.parameters(), self.config.rate or RATES[self.method])]

    def collate(self, rows: np.ndarray, random: np.random.Generator) -> Blocks:
        texts, window = self.corpus.texts, self.window
        places = (np.sort(rows)[:, None] * SPAN + np.arange(SPAN)).ravel()
        places = places[places < len(texts.ids)]
        words = self.numbers[texts.ids[places]]
        kept = random.random(len(words), np.float32) < self.kept[words]
        words, places = words[kept], places[kept]
        articles = np.searchsorted(texts.starts, places, side="right") - 1
        # A window ends with its article, and where two spans that meet here are apart in the corpus.
        breaks = (np.diff(articles, prepend=0) != 0) | (np.diff(places // SPAN, prepend=0) > 1)
        blocks = len(words) // BLOCK + 1
        padded = np.zeros((3, blocks * BLOCK + 2 * window), np.int64)
        padded[1] = -1
        padded[:, window : window + len(words)] = words, breaks.cumsum(), articles
        noise = self.noise[random.integers(len(self.noise), size=(blocks, NOISE))].astype(np.int64)
        return Blocks._make([*torch.from_numpy(padded).unfold(1, BLOCK + 2 * window, BLOCK), torch.from_numpy(noise)])

    def _forward(self, batch: Blocks) -> tuple[Tensor, Tensor, Tensor, Tensor, Tensor]:
        """The vectors that predict [blocks, BLOCK, width]; the words predicted, true then noise, and their vectors;
        the weight of each true pair; and the weight of each context word [blocks, BLOCK, words].
        """
        tables, centre = self.tables, slice(self.window, self.window + BLOCK)
        is_word = batch.texts[:, centre, None] >= 0
        near = (batch.texts[:, centre, None] == batch.texts[:, None]) * (self.shares * is_word)
        if self.method == "skipgram":
            hidden, true, weights = _rows(tables.inputs, batch.words[:, centre]), batch.words, near
        else:
            true, weights = batch.words[:, centre], torch.eye(BLOCK, device=near.device) * is_word
            hidden = _rows(tables.articles, batch.articles[:, centre]) if self.has_articles else torch.zeros(())
            if self.window:
                means = near / near.sum(2, keepdim=True).clamp(1e-6)
                hidden = torch.bmm(means, _rows(tables.inputs, batch.words)).add_(hidden)
        targets = torch.cat([true, batch.noise], 1)
        return hidden, targets, _rows(tables.outputs, targets), weights, near

    def _noise_weights(self, weights: Tensor) -> Tensor:
        return weights.sum(2, keepdim=True) * (self.config.negatives / NOISE)

    def loss(self, network: nn.Module, batch: Blocks) -> Tensor:
        hidden, _, outputs, weights, _ = self._forward(batch)
        logits = torch.bmm(hidden, outputs.mT)
        true = functional.softplus(-logits[..., :-NOISE]) * weights
        false = functional.softplus(logits[..., -NOISE:]) * self._noise_weights(weights)
        return (true.sum() + false.sum()) / weights.sum().clamp(1)

    def update(self, step: Step, batch: Blocks) -> float:
        rate, tables = step.optimizers[0].param_groups[0]["lr"], self.tables
        loss = self.loss(tables, Blocks(*(part[:SCORED_BLOCKS] for part in batch))).item()
        hidden, targets, outputs, weights, near = self._forward(batch)
        errors = torch.bmm(hidden, outputs.mT).sigmoid_()
        errors[..., :-NOISE].sub_(1).mul_(weights)
        errors[..., -NOISE:].mul_(self._noise_weights(weights))
        pulls, centre = torch.bmm(errors, outputs), slice(self.window, self.window + BLOCK)
        self._descend(tables.outputs, targets, torch.bmm(errors.mT, hidden), rate, CROWD)
        if self.method == "skipgram":
            self._descend(tables.inputs, batch.words[:, centre], pulls, rate, CROWD)
        elif self.window:
            # As in word2vec, each context word takes the whole gradient of the mean, and not its share.
            self._descend(tables.inputs, batch.words, torch.bmm(near.mT, pulls), rate, CROWD)
        if self.has_articles:
            self._descend(tables.articles, batch.articles[:, centre], pulls, rate, ARTICLE_CROWD)
        return loss

    def _descend(self, table: Tensor, rows: Tensor, gradients: Tensor, rate: float, crowd: int) -> None:
        rows, gradients = rows.reshape(-1), gradients.flatten(0, 1)
        crowding = self.crowds.index_add_(0, rows, torch.ones_like(rows, dtype=torch.float32)).index_select(0, rows)
        self.crowds.index_fill_(0, rows, 0)
        lengths = torch.linalg.vector_norm(gradients, dim=1)
        sizes = (LONGEST / lengths.clamp_(1e-9)).clamp_(max=rate).div_(crowding.div_(-crowd).sub_(1))
        table.index_add_(0, rows, gradients.mul_(sizes[:, None]))

    def parts(self) -> dict[str, Tensor]:
        inputs, outputs = self.tables.inputs.data.cpu(), self.tables.outputs.data.cpu()
        # A word's two vectors together say more than either, once what all words share is taken off.
        table = outputs if self.method == "pv-dbow" else inputs + outputs
        parts = {"table": inputs if self.method == "pv-dm" and self.vocabulary.fitted else table - table[1:].mean(0)}
        if self.vocabulary.fitted:
            frozen = (torch.from_numpy(self.kept), torch.from_numpy(self.chances), self.config.negatives)
            parts |= frozen_parts(outputs, *frozen) | ({"window": torch.tensor(self.window)} if self.window else {})
        return parts


def _rows(table: Tensor, numbers: Tensor) -> Tensor:
    return table.index_select(0, numbers.reshape(-1)).view(*numbers.shape, -1)
