"""From a table to fuzzy k-modes clusters. There is no network to train, so all is done in `finish`."""

import logging
from pathlib import Path
from typing import Any

import numpy as np

from newszoo.cluster import kmodes
from newszoo.cluster.attributes import CLUSTERS, Attribute, Clusters, Slots
from newszoo.cluster.config import ClusterConfig
from newszoo.cluster.network import ClusterNetwork
from newszoo.errors import InputError, listing
from newszoo.tables import columns
from newszoo.tables.inputs import input_columns
from newszoo.tables.reader import read_table
from newszoo.tables.roles import key_of
from newszoo.tables.rows import Chunk
from newszoo.train.prepared import store_arrays
from newszoo.train.recipe import ClosedForm, Job, Trained

log = logging.getLogger(__name__)
# A column of numbers with more distinct values than this is cut into bands of equal size.
MOST_VALUES, BANDS = 12, 4
MOST_TRIED = 8


class ClusterRecipe(ClosedForm):
    def __init__(self, job: Job) -> None:
        super().__init__(job)
        assert isinstance(job.config, ClusterConfig)
        self.config = job.config

    def read(self, folder: Path) -> str:
        table = Chunk.join(read_table(self.job.data, self.job.schema))
        if "label" in table.given:
            log.info("The label column is no input: `evaluate` scores the clusters by it")
        self.attributes, levels = [], []
        for name, kind in input_columns(table, self.job.schema, self.config.categorical):
            attribute = Attribute(column=name)
            if (
                kind != "category"
                and len(set(columns.each_distinct(table, key_of(name), columns.level, name))) > MOST_VALUES
            ):
                attribute = Attribute.model_validate({"column": name, "kind": kind})
                attribute.edges = np.unique(
                    np.nanquantile(attribute.measures(table), np.arange(1, BANDS) / BANDS)
                ).tolist()
            levels.append(attribute.read(table))
            attribute.levels = sorted(set(levels[-1]))
            self.attributes.append(attribute)
        if not any(len(each.levels) > 1 for each in self.attributes):
            raise InputError(f"{table.source}: the rows differ in no column but ids. Give rows with attributes.")
        if banded := [each.column for each in self.attributes if each.edges]:
            log.info("Cut into bands: %s", listing(banded))
        self.slots, keys = Slots(self.attributes), [key_of(each.column) for each in self.attributes]
        self.rows = self.slots.of(levels)
        self.samples = [{key: table.columns[key][row] for key in keys} for row in range(min(len(table), 500))]
        return store_arrays(
            folder, {"rows": self.rows}, {"attributes": [each.model_dump() for each in self.attributes]}
        )

    def finish(self) -> Trained:
        config, measure = self.config, kmodes.Measure(self.config.fuzziness, self.config.base)
        rows = kmodes.Rows.distinct(self.rows, np.array(self.slots.owners))
        if (config.clusters or 2) > len(rows.slots):
            raise InputError(f"There are only {len(rows.slots)} distinct rows. Set clusters to that or fewer.")
        tried = [config.clusters] if config.clusters else range(2, min(MOST_TRIED, len(rows.slots)) + 1)
        results = [
            kmodes.fit(rows, count, measure, config.starts, np.random.default_rng(config.seed)) for count in tried
        ]
        silhouettes = [kmodes.separation(rows, each.modes) for each in results]
        best = results[int(np.argmax(silhouettes))]
        log.info("%d rows, %d clusters, silhouette %.2f", len(self.rows), len(best.modes), max(silhouettes))

        shares = rows.shares(best.modes)
        order = np.argsort(-np.bincount(shares.argmin(axis=0), rows.weights, len(shares)), kind="stable")
        far = np.quantile(shares.min(axis=0), 1 - config.novel_share, weights=rows.weights, method="inverted_cdf")
        clusters = Clusters(
            attributes=self.attributes,
            modes=best.modes[order].tolist(),
            tallies=best.tallies[order].tolist(),
            novel_above=far,
        )
        config = config.model_copy(update={"clusters": len(order)})
        # The modes, which the checkpoint holds anyway, and a row with nothing in it.
        reference: list[dict[str, Any]] = [
            {
                x.column: self.slots.levels[slot] if x.kind == "category" else None
                for x, slot in zip(self.attributes, mode, strict=True)
            }
            for mode in clusters.modes[:3]
        ]
        return Trained(
            network=ClusterNetwork(config, clusters),
            config=config,
            data={"rows": len(self.rows), "distinct_rows": len(rows.slots), "attributes": len(self.attributes)},
            scores={"objectives": best.objectives, "silhouettes": dict(zip(map(str, tried), silhouettes, strict=True))},
            samples=self.samples,
            reference_inputs=[*reference, dict.fromkeys(reference[0])],
            description=f"Puts rows of {len(self.attributes)} attributes in {len(order)} clusters, by fuzzy k-modes.",
            files={CLUSTERS: clusters.model_dump_json().encode()},
        )
