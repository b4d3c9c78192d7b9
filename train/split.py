"""Hold out dev rows: the latest where there is time, and never half of a group of reprints."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from newszoo.tables.roles import SHORTEST_REPRINTED, identity

MOST_DEV_ROWS = 10_000
_SENTENCE_END = re.compile(r"[。！？!?\n]|\.\s")


def reprint_groups(articles: Iterable[tuple[str, str]]) -> np.ndarray:
    """A number for each (title, body), the same for those that share a headline or half of their sentences."""
    groups, first_seen = DisjointSet(), dict[int, int]()
    for row, (title, body) in enumerate(articles):
        groups.add(row)
        groups.merge(row, first_seen.setdefault(hash(("title", identity(title, body))), row))
        sentences = dict.fromkeys(x for x in map(str.strip, _SENTENCE_END.split(body)) if len(x) >= SHORTEST_REPRINTED)
        shared = Counter[int]()
        for sentence in sentences:
            shared[groups[first_seen.setdefault(hash(sentence), row)]] += len(sentence)
        for other, characters in shared.items():
            if 2 * characters >= shared.total():
                groups.merge(row, other)
    return np.array([groups[row] for row in range(len(groups))])


def hold_out(
    strata: Sequence[int], groups: np.ndarray, times: np.ndarray | None, share: float, random: np.random.Generator
) -> np.ndarray:
    """Whether each row is a dev row. Every stratum keeps at least half of its rows for training.

    By time, the groups that first appeared last are taken. Otherwise each stratum gives its share, at random.
    """
    share = min(share, MOST_DEV_ROWS / len(groups))
    sizes = np.bincount(strata)
    order = np.argsort(groups, kind="stable")
    members = np.split(order, np.flatnonzero(np.diff(groups[order])) + 1)
    members = [members[at] for at in random.permutation(len(members))]
    room, wanted = sizes // 2, max(1, round(share * len(groups)))
    if times is None:
        room, wanted = np.minimum(room, np.ceil(share * sizes).astype(int)), len(groups)
    else:
        known = np.nan_to_num(times, nan=-np.inf)
        members.sort(key=lambda rows: -known[rows].min())
    held = np.zeros(len(groups), bool)
    for rows in members:
        needs = Counter(strata[row] for row in rows)
        if wanted > 0 and all(count <= room[stratum] for stratum, count in needs.items()):
            held[rows], wanted = True, wanted - len(rows)
            room[list(needs)] -= list(needs.values())
    return held
