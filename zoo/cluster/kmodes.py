"""Fuzzy k-modes with the log dissimilarity.

Rows are [rows, attributes] of slots: numbers that run through the levels of all attributes. With d of p attributes
differing, d_log = log((b − 1)·d/p + 1) / log b, and the objective is Σ wᵅ·d_log over rows and clusters.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

MOST_ROUNDS = 100


@dataclass(frozen=True)
class Measure:
    fuzziness: float
    base: float

    def dissimilarities(self, shares: np.ndarray) -> np.ndarray:
        """From the shares d / p."""
        return np.log1p((self.base - 1) * shares) / np.log(self.base)

    def memberships(self, shares: np.ndarray) -> np.ndarray:
        """Shares and memberships are [clusters, rows]. Modes at distance 0 take all of a row."""
        distances = self.dissimilarities(shares)
        ratios = np.divide(distances.min(axis=0), distances, out=np.ones_like(distances), where=distances > 0)
        pulls = ratios ** (1 / (self.fuzziness - 1))
        return pulls / pulls.sum(axis=0)


class Rows:
    """`owners` gives each slot's attribute, and `weights` how often each row occurs."""

    def __init__(self, slots: np.ndarray, owners: np.ndarray, weights: np.ndarray | None = None) -> None:
        self.slots, self.owners, self.attributes = slots, owners, slots.shape[1]
        self.weights = np.ones(len(slots)) if weights is None else weights
        cells = (np.ones(slots.size, np.float32), slots.ravel(), np.arange(0, slots.size + 1, self.attributes))
        flags = sparse.csr_array(cells, (len(slots), len(owners)))
        # Few levels to an attribute make the full matrix the quicker one.
        self._flags = flags.toarray() if len(owners) <= 8 * self.attributes else flags

    @classmethod
    def distinct(cls, slots: np.ndarray, owners: np.ndarray) -> Self:
        """Each row once, with its count as its weight."""
        whole = np.ascontiguousarray(slots).view(f"V{slots.shape[1] * slots.itemsize}")
        _, firsts, counts = np.unique(whole.ravel(), return_index=True, return_counts=True)
        return cls(slots[firsts], owners, counts.astype(float))

    def shares(self, modes: np.ndarray) -> np.ndarray:
        """[modes, rows]: the share of attributes that differ."""
        flags = np.zeros((len(self.owners), len(modes)), np.float32)
        flags[modes, np.arange(len(modes))[:, None]] = 1
        return 1 - np.ascontiguousarray((self._flags @ flags).T, float) / self.attributes

    def tallies(self, weights: np.ndarray) -> np.ndarray:
        """[modes, slots]: the weights [modes, rows] summed over the rows that have each slot."""
        return (weights * self.weights).astype(np.float32) @ self._flags


@dataclass(frozen=True)
class Clustering:
    """`tallies` are the rows' votes for each mode's slots, and `objectives` has one entry a round."""

    modes: np.ndarray
    tallies: np.ndarray
    objectives: list[float]


def settle(rows: Rows, modes: np.ndarray, measure: Measure, earlier: np.ndarray | float = 0) -> Clustering:
    """Update memberships and modes in turn until the modes stay. `earlier` is the fixed tallies of other rows.

    The usual vote by wᵅ can raise this objective. The log is concave, so its tangent at the present distance lies
    above it; a vote weighted by that tangent's slope lowers the tangent, and with it the objective.
    """
    objectives, clusters = [], np.arange(len(modes))[:, None]
    order = np.argsort(rows.owners, kind="stable")
    starts = np.searchsorted(rows.owners[order], np.arange(rows.attributes))
    while True:
        shares = rows.shares(modes)
        pulls = measure.memberships(shares) ** measure.fuzziness
        objectives.append(float((pulls * measure.dissimilarities(shares)).sum(axis=0) @ rows.weights))
        tallies = rows.tallies(pulls / (1 + (measure.base - 1) * shares)) + earlier
        most = np.maximum.reduceat(tallies[:, order], starts, axis=1)
        winners = np.where(tallies[:, order] == most[:, rows.owners[order]], order, len(order))
        # A mode keeps its slot on a tie, which rounding might otherwise break back and forth.
        moves = most > tallies[clusters, modes] * (1 + 1e-5)
        if not moves.any() or len(objectives) == MOST_ROUNDS:
            return Clustering(modes, tallies, objectives)
        modes = np.where(moves, np.minimum.reduceat(winners, starts, axis=1), modes)


def fit(rows: Rows, clusters: int, measure: Measure, starts: int, random: np.random.Generator) -> Clustering:
    """Settle several first guesses: Cao's, of dense rows far apart, then random rows far apart.

    The tightest clusters are kept. The objective sees only the modes, and is the worse guide among local minima.
    """
    frequencies = rows.tallies(np.ones((1, len(rows.slots))))[0]
    density, results = frequencies[rows.slots].sum(axis=1), []
    for start in range(starts):
        chosen, nearest = list[int](), np.ones(len(rows.slots))
        while len(chosen) < clusters:
            chances = rows.weights * nearest**2
            chosen.append(
                int(random.choice(len(chances), p=chances / chances.sum()) if start else (density * nearest).argmax())
            )
            nearest = np.minimum(nearest, rows.shares(rows.slots[chosen[-1:]])[0])
        results.append(settle(rows, rows.slots[chosen], measure))
    return min(results, key=lambda result: _scatter(rows, result.modes))


def _nearest(rows: Rows, modes: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Which mode is each row's nearest [modes, rows], and the clusters' sizes and tallies by that."""
    nearest = np.eye(len(modes))[:, rows.shares(modes).argmin(axis=0)]
    return nearest, nearest @ rows.weights, rows.tallies(nearest).astype(float)


def _scatter(rows: Rows, modes: np.ndarray) -> float:
    """How much the rows of a cluster differ from each other, summed over rows."""
    _, sizes, tallies = _nearest(rows, modes)
    return float(np.sum(sizes * rows.attributes - (tallies**2).sum(axis=1) / sizes.clip(1)))


def separation(rows: Rows, modes: np.ndarray, most: int = 1_000) -> float:
    """The mean silhouette of a sample of the rows."""
    picked = np.random.default_rng(0).choice(len(rows.slots), most, p=rows.weights / rows.weights.sum())
    nearest, sizes, tallies = _nearest(rows, modes)
    own = nearest[:, picked] > 0
    differing = sizes[:, None] - tallies[:, rows.slots[picked]].mean(axis=2)
    means = differing / (sizes[:, None] - own).clip(1e-9)
    inside, outside = means.T[own.T], np.where(own | (sizes[:, None] == 0), np.inf, means).min(axis=0)
    return float(np.mean((sizes @ own > 1) * (outside - inside) / np.maximum(inside, outside).clip(1e-9, 1)))
