"""Average-link clustering of articles into events, and of events into stories."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from newszoo.events.vectors import Described, neighbours
from newszoo.keywords.weights import heaviest, row_of_entries, unit_rows
from newszoo.similar.reprints import are_reprints
from newszoo.tables.dates import DAY

CENTROID_WORDS, MOST_PASSES = 200, 4


@dataclass(frozen=True)
class Level:
    """Groups join while the mean cosine of their articles is over `least`.

    Past `near` days apart the cosine is halved every `half_life` days, down to `floor` of it.
    """

    least: float
    near: float
    half_life: float
    floor: float


EVENT, STORY = Level(0.25, 2, 7, 0.2), Level(0.03, 14, 60, 0.5)


def membership(groups: np.ndarray, weights: np.ndarray | None = None) -> sparse.csr_array:
    """[groups, rows]."""
    values = np.ones(len(groups), np.float32) if weights is None else weights.astype(np.float32)
    return sparse.csr_array((values, (groups, np.arange(len(groups)))))


def renumbered(groups: np.ndarray) -> np.ndarray:
    """From 0, in the order of each group's first row."""
    _, firsts, inverse = np.unique(groups, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(firsts))[inverse]


def connected(one: np.ndarray, other: np.ndarray, count: int) -> np.ndarray:
    return connected_components(sparse.coo_array((np.ones(len(one)), (one, other)), (count, count)), directed=False)[1]


def originals(articles: Described, times: np.ndarray) -> np.ndarray:
    """For each article, the first of those that it is a reprint of, or itself.

    A text that returns after over a month, as notices do, starts afresh.
    """
    one, other, _ = neighbours(unit_rows(heaviest(articles.weights, 16)), 0.5)
    same = are_reprints(articles.sketches[one], articles.sketches[other]) & ~(abs(times[one] - times[other]) > 31 * DAY)
    groups = connected(one[same], other[same], len(times))
    return np.unique(groups, return_index=True)[1][groups]


def grouped(
    vectors: sparse.csr_array,
    weights: np.ndarray,
    times: np.ndarray,
    start: np.ndarray,
    fixed: np.ndarray,
    level: Level,
) -> np.ndarray:
    """Join the groups of `start`. Two that each hold a `fixed` article never join."""
    groups, is_dated = renumbered(start), ~np.isnan(times)
    for _ in range(MOST_PASSES):
        sizes, dated = np.bincount(groups, weights), np.bincount(groups, is_dated)
        means = heaviest(membership(groups, weights / sizes[groups]) @ vectors, CENTROID_WORDS)
        days = np.bincount(groups, np.nan_to_num(times)) / np.where(dated, dated, np.nan) / DAY
        one, other, alike = neighbours(means, level.least / 4)
        gaps = (np.nan_to_num(abs(days[one] - days[other])) - level.near).clip(0)
        alike = alike * np.maximum(0.5 ** (gaps / level.half_life), level.floor)
        joined = _average_link(one, other, alike, sizes, np.bincount(groups, fixed) > 0, level.least)
        groups = renumbered(joined[groups])
        # Pairs that the search missed count as unlike, so another pass may find more.
        if groups.max() + 1 > 0.99 * len(sizes):
            break
    return groups


def _average_link(
    one: np.ndarray, other: np.ndarray, alike: np.ndarray, sizes: np.ndarray, fixed: np.ndarray, least: float
) -> np.ndarray:
    """In each round, all groups that are each other's nearest join. One pair at a time would end the same."""
    sums = sparse.csr_array((alike * sizes[one] * sizes[other], (one, other)), (len(sizes),) * 2)
    sums, names, final = sums + sums.T, np.arange(len(sizes)), np.arange(len(sizes))
    random, joins = np.random.default_rng(0), []
    while True:
        rows, columns = row_of_entries(sums), sums.indices
        # Ties would let only one pair of many equals join in a round.
        noise = 1 + 1e-9 * random.random(len(sizes))
        means = sums.data / (sizes[rows] * sizes[columns]) * (noise[rows] * noise[columns])
        open_ = (means > least) & (rows != columns) & ~(fixed[rows] & fixed[columns])
        if not open_.any():
            break
        rows, columns, means = rows[open_], columns[open_], means[open_]
        best, nearest = np.zeros(len(sizes)), np.full(len(sizes), -1)
        np.maximum.at(best, rows, means)
        nearest[rows[means == best[rows]]] = columns[means == best[rows]]
        # A group with no partner now never gets one, as a mean of low cosines is low.
        active = np.flatnonzero(nearest >= 0)
        into = np.where(nearest[nearest[active]] == active, np.minimum(active, nearest[active]), active)
        joins.append((names[active], names[into]))
        kept, groups = np.unique(into, return_inverse=True)
        if len(kept) == len(active):
            break
        merge = sparse.csr_array((np.ones(len(active)), (groups, active)), (len(kept), len(sizes)))
        sums, sizes, fixed, names = (
            sparse.csr_array(merge @ sums @ merge.T),
            merge @ sizes,
            merge @ fixed > 0,
            names[kept],
        )
    for members, heads in reversed(joins):
        final[members] = final[heads]
    return final


def paper_pairs(articles: Described, share: float, least: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The paper's test: the cosine of each text's weightiest `share` of words is over `least`."""
    weights = articles.weights.copy()
    rows = row_of_entries(weights)
    weights.data[np.arange(weights.nnz) - weights.indptr[rows] >= np.ceil(share * articles.words[rows])] = 0
    weights.eliminate_zeros()
    return neighbours(unit_rows(weights), least)
