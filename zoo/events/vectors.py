"""Articles as their weightiest words, and the pairs of them that are alike."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from newszoo.keywords.rarity import table_idf
from newszoo.keywords.weights import heaviest, inverse_frequency, row_of_entries, tf_idf, unit_rows, with_values
from newszoo.similar.reprints import sketch
from newszoo.text.numbered import Numbered, numbering
from newszoo.text.sentences import headline
from newszoo.text.words import Segmenter
from newszoo.threads import in_parallel

LEAD, KEYWORDS, PAGE_ROWS = 2, 100, 2_000
# A small pile counts as part of a larger one, or the words that all its articles share would weigh nothing.
UNSEEN_ARTICLES = 200
# Pairs are looked for by so many of each row's words. A common word pairs a row only with those near it in order,
# so that the work stays within about so many products a row.
PROBES, PRODUCTS_A_ROW, FEWEST_PRODUCTS, NEIGHBOURS = 24, 1_000, 20_000_000, 20
# These name a kind of piece or its carrier, and would bind a standing column into a story.
_TRADE = (
    "本台 本报 本报记者 播发 央视 总台 快评 时评 社论 评论员 特写 通讯员 新华社 中新网 人民日报 新闻"
    " 消息 专访 访谈 栏目"
)
TRADE_WORDS = _TRADE.split()


@dataclass(frozen=True)
class Described:
    """`weights` [articles, terms] are TF-IDF, heaviest first, and `words` each article's number of distinct ones."""

    terms: list[str]
    weights: sparse.csr_array
    words: np.ndarray
    sketches: np.ndarray

    @classmethod
    def of(cls, columns: Mapping[str, list[str]], most: int = KEYWORDS, by_corpus: bool = True) -> Self:
        """Without `by_corpus`, an article's weights do not depend on the others, and there are no sketches."""
        segmenter, numbers, pages, sketches = Segmenter(stop_words=TRADE_WORDS), numbering(), [], []
        for start in range(0, len(columns["title"]), PAGE_ROWS):
            rows = zip(*(columns[name][start : start + PAGE_ROWS] for name in ("title", "body")), strict=True)
            words = Numbered.cut((f"{headline(title)}\n{body.removeprefix(title)}" for title, body in rows), segmenter)
            sketches.append(sketch(words) if by_corpus else np.empty((len(words), 0)))
            counts = tf_idf(words.keywords(segmenter), np.ones(len(words.terms), np.float32), LEAD)
            own = np.fromiter(map(numbers.__getitem__, words.terms), np.int32, len(words.terms))
            pages.append(sparse.csr_array((counts.data, own[counts.indices], counts.indptr), (len(words), 1 << 30)))
        terms = list(numbers)
        idf, holding = (
            table_idf(terms).astype(np.float32),
            np.bincount(np.concatenate([x.indices for x in pages]), minlength=len(terms)),
        )
        if by_corpus:
            # Names bind a story, and words such as 会见 do not, however few of these articles have them.
            idf = idf**2 * inverse_frequency(holding, len(columns["title"]) + UNSEEN_ARTICLES)
        weights = sparse.vstack([heaviest(with_values(x, x.data * idf[x.indices]), most) for x in pages], "csr")
        weights.resize(weights.shape[0], max(len(numbers), 1))
        return cls(terms, weights, np.concatenate([np.diff(x.indptr) for x in pages]), np.vstack(sketches))

    @property
    def vectors(self) -> sparse.csr_array:
        return unit_rows(self.weights)


def neighbours(vectors: sparse.csr_array, least: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Pairs of rows, the earlier first, and their products, where those reach `least`.

    A small table is searched whole. In a large one each row meets its likeliest partners among nearby rows.
    """
    count, holding = vectors.shape[0], np.bincount(vectors.indices, minlength=1).astype(float)
    if holding @ holding <= FEWEST_PRODUCTS:
        products = sparse.triu(vectors @ vectors.T, 1, "coo")
        kept = products.data >= least
        return products.row[kept], products.col[kept], products.data[kept]
    probes = _in_runs(heaviest(vectors, PROBES), max(FEWEST_PRODUCTS, PRODUCTS_A_ROW * count))
    by_run, vectors = sparse.csr_array(probes.T), vectors.sorted_indices()

    def candidates(start: int) -> np.ndarray:
        shared = probes[start : start + PAGE_ROWS] @ by_run
        shared.data[shared.data < least / 4] = 0
        shared.eliminate_zeros()
        best = heaviest(shared, NEIGHBOURS + 1)
        one, other = row_of_entries(best) + start, best.indices
        return (np.minimum(one, other) * count + np.maximum(one, other))[one != other]

    one, other = np.divmod(np.unique(np.concatenate(list(in_parallel(candidates, range(0, count, PAGE_ROWS))))), count)
    pages = [slice(at, at + 20_000) for at in range(0, len(one) + 1, 20_000)]
    products = np.concatenate(list(in_parallel(lambda x: vectors[one[x]].multiply(vectors[other[x]]).sum(1), pages)))
    return one[products >= least], other[products >= least], products[products >= least]


def _in_runs(rows: sparse.csr_array, budget: int) -> sparse.csr_array:
    """Give a word a new column for each run of rows that hold it, with runs as long as the budget allows."""
    by_word = rows.tocsc()
    holding = np.diff(by_word.indptr).astype(np.int64)
    run = max(x for x in _run_lengths(len(holding) and holding.max()) if holding @ holding.clip(max=x) <= budget)
    words = np.repeat(np.arange(len(holding)), holding)
    # Each word's runs break at other places.
    runs = (np.arange(by_word.nnz) - by_word.indptr[words] + (words * 7_919 % run) * (holding[words] > run)) // run
    columns = (np.diff(words, prepend=0) + np.diff(runs, prepend=0) ** 2 > 0).cumsum()
    return sparse.csr_array((by_word.data, (by_word.indices, columns)), (rows.shape[0], columns[-1] + 1))


def _run_lengths(longest: int) -> Iterator[int]:
    return (int(2 * 1.3**power) for power in range(int(np.log(longest + 1) / np.log(1.3)) + 1))
