"""Fuzzy k-modes against the `kmodes` package with Cao's start."""

import logging
import statistics
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
from kmodes.kmodes import KModes
from measure import arguments, rates, show, train

import newszoo
from newszoo.cluster import kmodes
from newszoo.cluster.attributes import Attribute, Slots
from newszoo.cluster.config import ClusterConfig


def fit_ours(cells: np.ndarray, clusters: int) -> None:
    """From a matrix of texts, as the peer's `fit` is given."""
    levels, config = cells.T.tolist(), ClusterConfig.resolve({})
    slots = Slots([Attribute(column="", levels=sorted(set(own))) for own in levels])
    rows = kmodes.Rows.distinct(slots.of(levels), np.array(slots.owners))
    kmodes.fit(rows, clusters, kmodes.Measure(config.fuzziness, config.base), config.starts, np.random.default_rng(0))


def measure(path: Path, work: Path, seeds: int) -> None:
    rows = pd.read_csv(path, dtype=str, keep_default_na=False)
    cells, clusters, runs = rows.drop(columns=["label", "animal"], errors="ignore").to_numpy(), rows.label.nunique(), []
    for seed in range(seeds):
        model = newszoo.train.fit("cluster", path, out=work / "cluster", overwrite=True, clusters=clusters, seed=seed)
        runs.append(model.evaluate(path)["purity"])
    found = KModes(clusters, init="Cao").fit_predict(cells)
    peer = sum(max(Counter(rows.label[found == at]).values()) for at in set(found)) / len(rows)
    show(f"{path.stem}: purity", newszoo=statistics.mean(runs), seeds=[round(run, 3) for run in runs], kmodes=peer)
    if path.stem == "mushroom":
        peer = KModes(clusters, init="Cao").fit(cells)
        fits = {"newszoo": lambda x: fit_ours(x, clusters), "kmodes": KModes(clusters, init="Cao").fit}
        show("mushroom: fit, rows a CPU second", **rates(fits, cells))
        show("mushroom: predict", **rates({"newszoo": lambda _: model.predict(rows), "kmodes": peer.predict}, cells))
        show("mushroom: the whole command", **train(path, work / "cluster", "--set", "clusters=2", task="cluster"))


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    chosen = arguments(__doc__, ["soybean-small", "zoo", "congressional-votes", "mushroom"])
    for name in chosen.only:
        measure(chosen.data / "uci-categorical" / f"{name}.csv", chosen.work, chosen.seeds)
