"""Put rows in clusters, and let new records move the clusters."""

import hashlib
import json
import threading
from collections.abc import Callable, Iterable
from functools import partial
from itertools import chain
from typing import Any

from pydantic import ValidationError

from newszoo.checkpoint import Checkpoint
from newszoo.cluster.attributes import CLUSTERS, Clusters
from newszoo.cluster.config import LABEL, ClusterConfig
from newszoo.cluster.evaluation import cluster_metrics, report
from newszoo.cluster.kmodes import Measure
from newszoo.cluster.modes import Modes
from newszoo.collector import collector_paused
from newszoo.errors import InputError
from newszoo.predictor import LivePredictor, Options, Record, removed_ids
from newszoo.state import Entry, Store
from newszoo.tables import cells, columns
from newszoo.tables.inputs import tell_of_absent
from newszoo.tables.reader import read_table
from newszoo.tables.roles import OTHER, Schema, key_of
from newszoo.tables.rows import Chunk, refuse_repeated_ids


class ClusterPredictor(LivePredictor):
    def __init__(self, checkpoint: Checkpoint) -> None:
        super().__init__(checkpoint)
        assert isinstance(checkpoint.config, ClusterConfig)
        try:
            self.clusters = Clusters.model_validate_json(checkpoint.path(CLUSTERS).read_bytes())
        except ValidationError:
            raise checkpoint.damaged(f"{CLUSTERS} holds no clusters") from None
        self.measure = Measure(checkpoint.config.fuzziness, checkpoint.config.base)
        self._names, self._told = [each.column for each in self.clusters.attributes], set[str]()
        self.schema, self.labelled_schema = columns.schema_of(self._names), columns.schema_of(self._names, LABEL)
        # A record is stored whole, as a later checkpoint may read other columns of it.
        self.updated_schema = Schema(self.schema.roles, self.schema.needs, others=True)
        self._modes, self._lock = Modes.of(self.clusters, self.measure, {}), threading.Lock()

    def _joins(self, chunk: Chunk) -> bool:
        # A column's other cells can settle how a number or a date is read.
        return len(chunk) == 1 and all(each.kind != "date" for each in self.clusters.attributes)

    def _levels(self, chunk: Chunk) -> list[list[str]]:
        tell_of_absent(chunk, self._names, self._told)
        return [each.read(chunk) for each in self.clusters.attributes]

    def _now(self) -> Modes:
        with self._lock:
            if entries := list(chain.from_iterable(self.store.changes(self._modes.revision) if self.store else ())):
                stored = {entry.key: entry.record for entry in entries if entry.record}
                chunks = read_table(stored.values(), Schema(self.schema.roles, needs=()))
                levels = (row for chunk in chunks for row in zip(*self._levels(chunk), strict=True))
                new = zip(stored, levels, strict=True)
                self._modes = self._modes.changed({entry.key for entry in entries}, new, entries[-1].revision)
            return self._modes

    def modes(self) -> list[dict[str, str]]:
        """Each cluster's typical row, as it stands now."""
        return self._now().named()

    def _predict(self, chunk: Chunk, options: Options) -> list[Record]:
        modes = self._now()
        shares = modes.shares(self._levels(chunk))
        memberships, distances = self.measure.memberships(shares).T.round(6), modes.dissimilarities(shares).round(6)
        fields = (each.tolist() for each in (shares.argmin(axis=0), memberships, modes.are_novel(shares), distances))
        with collector_paused():
            return [
                {"id": own, "cluster": cluster, "memberships": degrees, "novel": novel, "dissimilarity": distance}
                for own, cluster, degrees, novel, distance in zip(chunk.columns["id"], *fields, strict=True)
            ]

    def _remove(self, store: Store, chunks: Iterable[Chunk]) -> dict[str, int]:
        keys = removed_ids(chunks)
        removed = len(self._now().records.keys() & keys)
        store.write(Entry(key, None) for key in keys)
        return {"removed": removed, "unknown": len(keys) - removed, "records": len(self._now().records)}

    def _add(self, store: Store, chunks: Iterable[Chunk]) -> dict[str, int]:
        table, before = Chunk.join(chunks), self._now()
        if not len(table):
            return {"added": 0, "records": len(before.records)}
        novel = int(before.are_novel(before.shares(self._levels(table))).sum())
        roles, keys = [role for role in table.columns if role != "id"], list(map(cells.spelled, table.columns["id"]))
        names = [key_of(role.removeprefix(OTHER)) for role in roles]
        rows = zip(*(columns.each_distinct(table, role, cells.spelled) for role in roles), strict=True)
        records = [dict(zip(names, row, strict=True)) for row in rows]
        # Rows with no id are known by their table, so that sending it twice counts it once.
        batch = hashlib.sha256(json.dumps(records, sort_keys=True).encode()).hexdigest()[:16]
        for row in table.numbered:
            keys[row] = f"{batch}/{row}"
        refuse_repeated_ids(table, keys, {})
        counts = store.add(list(map(Entry, keys, records)), new=len(keys - before.records.keys()))
        after = self._now()
        moved = sum(old != new for old, new in zip(before.named(), after.named(), strict=True))
        return counts | {"novel": novel, "moved_modes": moved, "records": len(after.records)}

    def _evaluate(self, chunks: Iterable[Chunk], options: Options) -> tuple[dict[str, Any], Callable[[], str]]:
        if not len(table := Chunk.join(chunks)):
            raise InputError("There are no rows to evaluate on.")
        metrics = cluster_metrics(self._now(), self._levels(table), table.columns["label"])
        return metrics, partial(report, self.name, metrics, self.modes(), self.manifest.scores["objectives"])
