"""What an index keeps of articles: their names, a vector, keywords and a sketch, but not their bodies."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from pathlib import Path
from typing import Any, Self

import numpy as np
from scipy import sparse

from newszoo.keywords.rarity import Rarity
from newszoo.keywords.weights import heaviest, tf_idf, unit_rows, with_values
from newszoo.ranking import ranges
from newszoo.similar.config import SimilarConfig
from newszoo.similar.reprints import SLOTS, sketch
from newszoo.tables.roles import joined
from newszoo.text.numbered import Numbered, numbering
from newszoo.text.words import Segmenter

NAMES, ARRAYS, RARITY = "articles.json", "articles.npz", "rarity.json"
# The fields that are kept as they came. `published` is in seconds, or None.
LISTED = ("id", "title", "published", "category")


@dataclass(frozen=True)
class Articles:
    """`vectors` [articles, width], `sketches` [articles, SLOTS] and `keywords` [articles, terms], heaviest first."""

    listed: Mapping[str, list[Any]]
    vectors: np.ndarray
    sketches: np.ndarray
    terms: list[str]
    keywords: sparse.csr_array

    def __len__(self) -> int:
        return len(self.vectors)

    def take(self, rows: np.ndarray) -> Self:
        """Some rows, with only the terms that they use."""
        starts, stops = self.keywords.indptr[rows], self.keywords.indptr[rows + 1]
        entries = ranges(starts, stops)[1]
        used, columns = np.unique(self.keywords.indices[entries], return_inverse=True)
        keywords = _rows(self.keywords.data[entries], columns, stops - starts, len(used))
        listed = {name: [values[row] for row in rows.tolist()] for name, values in self.listed.items()}
        terms = [self.terms[at] for at in used.tolist()]
        return type(self)(listed, self.vectors[rows], self.sketches[rows], terms, keywords)

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        numbers = numbering()
        columns = [np.array([numbers[x] for x in part.terms], np.int32)[part.keywords.indices] for part in parts]
        pieces = [
            (part.vectors, part.sketches, part.keywords.data, own, np.diff(part.keywords.indptr))
            for part, own in zip(parts, columns, strict=True)
        ]
        vectors, sketches, weights, indices, lengths = map(np.concatenate, zip(*pieces, strict=True))
        listed = {name: [value for part in parts for value in part.listed[name]] for name in LISTED}
        return cls(listed, vectors, sketches, list(numbers), _rows(weights, indices, lengths, len(numbers)))

    def save(self, folder: Path) -> None:
        (folder / NAMES).write_text(json.dumps({**self.listed, "terms": self.terms}), "ascii")
        rows = {
            "weights": self.keywords.data,
            "columns": self.keywords.indices,
            "lengths": np.diff(self.keywords.indptr),
        }
        np.savez(folder / ARRAYS, allow_pickle=False, vectors=self.vectors, sketches=self.sketches, **rows)

    @classmethod
    def load(cls, path_of: Callable[[str], Path]) -> Self:
        listed = json.loads(path_of(NAMES).read_bytes())
        terms = listed.pop("terms")
        with np.load(path_of(ARRAYS), allow_pickle=False) as arrays:
            keywords = _rows(arrays["weights"], arrays["columns"], arrays["lengths"], len(terms))
            keywords.check_format()
            return cls(listed, arrays["vectors"], arrays["sketches"], terms, keywords)

    def packed(self) -> list[bytes]:
        """What was derived from each article, for the state store: its sketch, its vector, then its keywords."""
        words, weights = [self.terms[at] for at in self.keywords.indices.tolist()], self.keywords.data.tolist()
        keywords = (json.dumps([words[a:b], weights[a:b]]).encode() for a, b in pairwise(self.keywords.indptr.tolist()))
        rows = zip(self.sketches, self.vectors.astype("<f4"), keywords, strict=True)
        return [b"".join(row) for row in rows]

    @classmethod
    def unpack(cls, records: Sequence[Mapping[str, Any]], packed: Sequence[bytes], width: int) -> Self:
        size, numbers = SLOTS + 4 * width, numbering()
        fixed = np.frombuffer(b"".join(each[:size] for each in packed), np.uint8).reshape(-1, size)
        pairs = [json.loads(each[size:]) for each in packed]
        columns = np.array([numbers[word] for words, _ in pairs for word in words], np.int32)
        weights = np.fromiter(chain.from_iterable(weights for _, weights in pairs), np.float32)
        keywords = _rows(weights, columns, np.array([len(words) for words, _ in pairs], int), len(numbers))
        listed = {name: [record[name] for record in records] for name in LISTED}
        return cls(listed, fixed[:, SLOTS:].copy().view("<f4"), fixed[:, :SLOTS].copy(), list(numbers), keywords)


def _rows(weights: np.ndarray, columns: np.ndarray, lengths: np.ndarray, terms: int) -> sparse.csr_array:
    starts = np.append(0, lengths.cumsum()).astype(np.int32)
    return sparse.csr_array((weights, columns.astype(np.int32, copy=False), starts), (len(lengths), max(terms, 1)))


@dataclass(frozen=True)
class Describer:
    """Turns rows into `Articles`, in the same way for the index, for updates and for queries."""

    segmenter: Segmenter
    vectors: Callable[[Numbered], np.ndarray]
    rarity: Rarity
    config: SimilarConfig

    def keywords(self, words: Numbered, most: int) -> sparse.csr_array:
        """Unit rows over `words.terms`, whose products are the keyword overlaps."""
        best = heaviest(tf_idf(words.keywords(self.segmenter), self.rarity.idf(words), self.config.lead), most)
        return unit_rows(best if self.config.weighted_overlap else with_values(best, np.ones_like(best.data)))

    def describe(self, columns: Mapping[str, list[Any]], words: Numbered | None = None) -> Articles:
        words = Numbered.cut(joined(columns), self.segmenter) if words is None else words
        keywords = self.keywords(words, self.config.keywords)
        listed = {name: columns.get(name) or [None] * len(words) for name in LISTED}
        return Articles(listed, self.vectors(words), sketch(words), words.terms, keywords).take(np.arange(len(words)))
