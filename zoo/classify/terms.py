"""Which words mark which category: document frequency, mutual information and chi-square."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, get_args

import numpy as np
from scipy import sparse

from newszoo.classify.config import LABELLED
from newszoo.classify.labels import LabelSet, labelled_chunks
from newszoo.errors import InputError, listing
from newszoo.metrics import label_matrix
from newszoo.tables.cells import spelled
from newszoo.tables.reader import Data, read_table
from newszoo.tables.roles import joined
from newszoo.text.words import Segmenter, is_word, read_dictionary

Measure = Literal["chi_square", "mutual_information", "document_frequency"]


class TermTable:
    """How many articles of each category hold each word. Articles are (text, category numbers)."""

    def __init__(self, articles: Iterable[tuple[str, Sequence[int]]], segmenter: Segmenter) -> None:
        by_labels: dict[tuple[int, ...], Counter[str]] = defaultdict(Counter)
        sizes: Counter[tuple[int, ...]] = Counter()
        for text, labels in articles:
            by_labels[tuple(labels)].update(segmenter.terms(text))
            sizes[tuple(labels)] += 1
        self.terms = sorted(filter(is_word, set[str]().union(*by_labels.values())))
        numbers = {term: number for number, term in enumerate(self.terms)}
        cells = [
            (row, numbers[term], n)
            for row, seen in enumerate(by_labels.values())
            for term, n in seen.items()
            if term in numbers
        ]
        rows, columns, counts = np.array(cells, np.int64).reshape(-1, 3).T
        by_set = sparse.csr_array((counts, (rows, columns)), shape=(len(by_labels), len(self.terms)))
        membership = label_matrix(list(by_labels), 1 + max(map(max, by_labels), default=-1)).T.astype(np.int64)

        self.segmenter, self.articles = segmenter, sizes.total()
        self.frequency = by_set.sum(axis=0)
        self.counts = sparse.csr_array(membership @ by_set).sorted_indices()
        self.sizes = membership @ np.array([sizes[labels] for labels in by_labels])

    def measures(self, category: int) -> tuple[np.ndarray, dict[Measure, np.ndarray]]:
        """The words that are commoner inside a category than outside it, and their measures."""
        row = self.counts[[category]]
        total, size = float(self.articles), float(self.sizes[category])
        above = row.data * total > self.frequency[row.indices] * size
        words, inside = row.indices[above], row.data[above].astype(float)
        holding = self.frequency[words].astype(float)
        observed = np.array([inside, holding - inside, size - inside, total - holding - size + inside])
        expected = np.array([a * b for a in (holding, total - holding) for b in (size, total - size)]) / total
        return words, {
            "document_frequency": inside.astype(np.int64),
            "mutual_information": (observed * np.log2(np.maximum(observed, 1) / expected)).sum(axis=0) / total,
            "chi_square": ((observed - expected) ** 2 / expected).sum(axis=0),
        }

    def ranked(self, category: int, most: int, by: Measure = "chi_square") -> Iterator[dict[str, Any]]:
        words, measures = self.measures(category)
        for at in np.argsort(-measures[by], kind="stable")[:most]:
            yield {"term": self.terms[words[at]], **{name: each[at].item() for name, each in measures.items()}}

    def stop_words(self, most: int) -> Iterator[dict[str, Any]]:
        """The commonest words that favour no category: nowhere in over twice their overall share of articles."""
        shares = sparse.csr_array(self.counts / np.maximum(self.sizes, 10)[:, None]).max(axis=0).toarray()
        even = np.flatnonzero(shares < 2 * self.frequency / self.articles - 1e-9)
        for word in even[np.argsort(-self.frequency[even], kind="stable")[:most]]:
            yield {"term": self.terms[word], "document_frequency": int(self.frequency[word])}

    def draft_explanation(self, category: int) -> str:
        terms = [entry["term"] for entry in self.ranked(category, 40) if len(entry["term"]) > 1]
        return " ".join(terms[:10])


def find_terms(
    data: Data,
    *,
    top: int = 20,
    by: Any = "chi_square",
    stop_words: int = 20,
    segmenter: Any = "rjieba",
    dictionary: str | Path | None = None,
    label_separator: str | None = None,
    columns: Mapping[str, str] | None = None,
    ignore: Iterable[str] = (),
) -> list[dict[str, Any]]:
    """A record for each category's `top` terms, then for each stop-word candidate, whose category is None."""
    if by not in get_args(Measure):
        raise InputError(f"There is no measure {by!r}. Choose from {listing(get_args(Measure))}.")
    labels = LabelSet(separator=label_separator)
    chunks = labelled_chunks(read_table(data, LABELLED.using(columns, ignore)), labels)
    articles = (pair for chunk in chunks for pair in zip(joined(chunk), chunk["category"], strict=True))
    table = TermTable(articles, Segmenter(segmenter, read_dictionary(dictionary)))
    names = labels.names
    if len(names) < 2:
        raise InputError(f"Every row has the category {names[0]!r}. Terms are found by contrast: add rows of another.")
    blank = {"category": None, "term": None, **dict.fromkeys(sorted(get_args(Measure))), "stop_word": False}
    order = sorted(range(len(names)), key=lambda number: spelled(names[number]))
    records = [
        blank | {"category": names[number], **entry} for number in order for entry in table.ranked(number, top, by)
    ]
    return records + [blank | entry | {"stop_word": True} for entry in table.stop_words(stop_words)]
