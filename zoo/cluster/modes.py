"""The clusters as they stand, once the records that came after training have had their vote."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from newszoo.cluster.attributes import Clusters, Slots
from newszoo.cluster.kmodes import Measure, Rows, settle

Levels = tuple[str, ...]


@dataclass(frozen=True)
class Modes:
    """They depend only on the checkpoint and on which `records` there are, not on when those came."""

    clusters: Clusters
    measure: Measure
    records: Mapping[str, Levels]
    slots: Slots
    modes: np.ndarray
    revision: int = 0

    @classmethod
    def of(cls, clusters: Clusters, measure: Measure, records: Mapping[str, Levels], revision: int = 0) -> Self:
        slots, modes = Slots(clusters.attributes), np.array(clusters.modes)
        if distinct := sorted(Counter(records.values()).items()):
            levels = list(zip(*(row for row, _ in distinct), strict=True))
            slots.extend(levels)
            rows = Rows(slots.of(levels), np.array(slots.owners), np.array([count for _, count in distinct], float))
            earlier = np.pad(clusters.tallies, ((0, 0), (0, len(slots.owners) - len(clusters.tallies[0]))))
            modes = settle(rows, modes, measure, earlier).modes
        return cls(clusters, measure, records, slots, modes, revision)

    def changed(self, gone: set[str], new: Iterable[tuple[str, Levels]], revision: int) -> Self:
        kept = {key: row for key, row in self.records.items() if key not in gone}
        return self.of(self.clusters, self.measure, kept | dict(new), revision)

    def named(self) -> list[dict[str, str]]:
        names = [each.column for each in self.clusters.attributes]
        return [dict(zip(names, map(self.slots.levels.__getitem__, mode), strict=True)) for mode in self.modes.tolist()]

    def shares(self, levels: Sequence[Sequence[str]]) -> np.ndarray:
        """[clusters, rows]: the share of attributes that differ, from each attribute's column of levels."""
        return Rows(self.slots.of(levels), np.array(self.slots.owners)).shares(self.modes)

    def dissimilarities(self, shares: np.ndarray) -> np.ndarray:
        """Each row's, to its nearest mode."""
        return self.measure.dissimilarities(shares.min(axis=0))

    def are_novel(self, shares: np.ndarray) -> np.ndarray:
        return shares.min(axis=0) > self.clusters.novel_above + 1e-9
