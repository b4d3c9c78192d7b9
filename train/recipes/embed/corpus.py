"""A corpus on disk as word numbers. Memory holds its distinct words, and a number for each article."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from newszoo.text.numbered import Numbered, numbering

PAGE_WORDS = 1 << 20


class CorpusWriter:
    def __init__(self, folder: Path) -> None:
        folder.mkdir()
        self.folder, self.articles, self.words = folder, 0, 0
        self._numbers, self._lengths = numbering(), [np.zeros(1, np.int64)]
        # For each term: how often it occurs, and in how many articles.
        self._tallies = np.zeros((2, 0), np.int64)
        (folder / "words.bin").touch()

    def add(self, texts: Numbered) -> None:
        numbers = np.fromiter(map(self._numbers.__getitem__, texts.terms), np.int32, len(texts.terms))
        if self._tallies.shape[1] < len(self._numbers):
            self._tallies = np.pad(self._tallies, ((0, 0), (0, len(self._numbers))))
        self._tallies[:, numbers] += [
            np.bincount(x, minlength=len(numbers)) for x in (texts.ids, texts.counts().indices)
        ]
        with (self.folder / "words.bin").open("ab") as file:
            file.write(numbers[texts.ids].tobytes())
        self._lengths.append(np.diff(texts.starts))
        self.articles, self.words = self.articles + len(texts), self.words + len(texts.ids)

    def close(self) -> None:
        (self.folder / "terms.json").write_text(json.dumps(list(self._numbers)), "ascii")
        np.save(self.folder / "tallies.npy", self._tallies[:, : len(self._numbers)])
        np.save(self.folder / "starts.npy", np.concatenate(self._lengths).cumsum())


@dataclass(frozen=True)
class Corpus:
    """`texts.ids` is mapped from its file. `counts` and `holding` give each term's occurrences and articles."""

    texts: Numbered
    counts: np.ndarray
    holding: np.ndarray

    @classmethod
    def open(cls, folder: Path) -> Self:
        starts = np.load(folder / "starts.npy")
        ids = np.asarray(np.memmap(folder / "words.bin", np.int32, "r")) if starts[-1] else np.zeros(0, np.int32)
        terms = json.loads((folder / "terms.json").read_bytes())
        return cls(Numbered(terms, ids, starts), *np.load(folder / "tallies.npy"))

    def places(self, articles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Where the words of some articles lie in the file, and where each article starts among those."""
        firsts = self.texts.starts[articles]
        lengths = self.texts.starts[articles + 1] - firsts
        starts = np.append(0, lengths.cumsum())
        return np.arange(starts[-1]) + np.repeat(firsts - starts[:-1], lengths), starts

    def take(self, articles: np.ndarray) -> Numbered:
        """As if they had just been cut."""
        places, starts = self.places(articles)
        used, ids = np.unique(self.texts.ids[places], return_inverse=True)
        return Numbered([self.texts.terms[at] for at in used.tolist()], ids.astype(np.int32), starts)

    def sample(self, most: int) -> np.ndarray:
        """Articles at even steps through the corpus."""
        return np.linspace(0, len(self.texts) - 1, min(most, len(self.texts))).astype(int)

    def pages(self) -> Iterator[np.ndarray]:
        edges = np.searchsorted(self.texts.starts[:-1], np.arange(PAGE_WORDS, len(self.texts.ids), PAGE_WORDS))
        return filter(len, np.split(np.arange(len(self.texts)), edges))
