"""Put rows in clusters, and let new records move the clusters."""

import hashlib
import json
import threading
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from pydantic import ValidationError

from newszoo.checkpoint import Checkpoint
from newszoo.cluster.attributes import CLUSTERS, Clusters, Slots
from newszoo.cluster.config import LABEL, ClusterConfig
from newszoo.cluster.kmodes import Measure, Rows, settle
from newszoo.errors import InputError
from newszoo.page import line_chart, page, score_tables, section, table
from newszoo.predictor import LivePredictor, Options, Record, collector_paused
from newszoo.state import Entry, Store
from newszoo.tables import cells, columns
from newszoo.tables.inputs import tell_of_absent
from newszoo.tables.reader import read_table
from newszoo.tables.roles import OTHER, Schema, key_of
from newszoo.tables.rows import Chunk, refuse_repeated_ids


@dataclass(frozen=True)
class _Present:
    """The modes once the stored records, up to a revision, have had their vote."""

    slots: Slots
    modes: np.ndarray
    records: dict[str, tuple[str, ...]]
    revision: int = 0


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
        self._present = _Present(Slots(self.clusters.attributes), np.array(self.clusters.modes), {})
        self._lock = threading.Lock()

    def _levels(self, chunk: Chunk) -> list[list[str]]:
        tell_of_absent(chunk, self._names, self._told)
        return [each.read(chunk) for each in self.clusters.attributes]

    def _now(self) -> _Present:
        if self.store:
            with self._lock:
                if entries := [entry for entries in self.store.changes(self._present.revision) for entry in entries]:
                    self._present = self._caught_up(entries)
        return self._present

    def _caught_up(self, entries: list[Entry]) -> _Present:
        """The result depends only on the checkpoint and on which records there are, not on when they came."""
        records = dict(self._present.records)
        for entry in entries:
            records.pop(entry.key, None)
        stored = [entry for entry in entries if entry.record]
        chunks = read_table([entry.record for entry in stored], Schema(self.schema.roles, ()))
        levels = (row for chunk in chunks for row in zip(*self._levels(chunk), strict=True))
        records |= zip((entry.key for entry in stored), levels, strict=True)
        slots, modes = Slots(self.clusters.attributes), np.array(self.clusters.modes)
        if distinct := sorted(Counter(records.values()).items()):
            own = list(zip(*(row for row, _ in distinct), strict=True))
            slots.extend(own)
            rows = Rows(slots.of(own), np.array(slots.owners), np.array([count for _, count in distinct], float))
            earlier = np.pad(self.clusters.tallies, ((0, 0), (0, len(slots.owners) - len(self.clusters.tallies[0]))))
            modes = settle(rows, modes, self.measure, earlier).modes
        return _Present(slots, modes, records, entries[-1].revision)

    def modes(self) -> list[dict[str, str]]:
        """Each cluster's typical row, as it stands now."""
        now = self._now()
        return [
            {name: now.slots.levels[slot] for name, slot in zip(self._names, mode, strict=True)}
            for mode in now.modes.tolist()
        ]

    def _shares(self, chunk: Chunk) -> np.ndarray:
        now = self._now()
        return Rows(now.slots.of(self._levels(chunk)), np.array(now.slots.owners)).shares(now.modes)

    def _is_novel(self, shares: np.ndarray) -> np.ndarray:
        return shares.min(axis=0) > self.clusters.novel_above + 1e-9

    def _predict(self, chunk: Chunk, options: Options) -> list[Record]:
        shares = self._shares(chunk)
        fields = (
            shares.argmin(axis=0),
            self.measure.memberships(shares).T.round(6),
            self._is_novel(shares),
            self.measure.dissimilarities(shares.min(axis=0)).round(6),
        )
        with collector_paused():
            return [
                {"id": own, "cluster": cluster, "memberships": memberships, "novel": novel, "dissimilarity": distance}
                for own, cluster, memberships, novel, distance in zip(
                    chunk.columns["id"], *(each.tolist() for each in fields), strict=True
                )
            ]

    def _update(self, store: Store, chunks: Iterable[Chunk], remove: bool) -> dict[str, int]:
        table, before, modes = Chunk.join(chunks), self._now(), self.modes()
        if not len(table):
            return {"records": len(before.records)}
        keys = list(map(cells.spelled, table.columns["id"]))
        if remove:
            for row in list(table.numbered)[:1]:
                raise InputError(f"{table.where(row)}: there is no id. Records are removed by their ids.")
            store.write(Entry(key, None) for key in keys)
            return {
                "removed": len(before.records.keys() & keys),
                "unknown": len(keys - before.records.keys()),
                "records": len(self._now().records),
            }
        novel = int(self._is_novel(self._shares(table)).sum())
        given = {
            key_of(role.removeprefix(OTHER)): columns.each_distinct(table, role, cells.spelled)
            for role in table.columns
            if role != "id"
        }
        records = [dict(zip(given, row, strict=True)) for row in zip(*given.values(), strict=True)]
        # Rows with no id are known by their table, so that sending it twice counts it once.
        batch = hashlib.sha256(json.dumps(records, sort_keys=True).encode()).hexdigest()[:16]
        for row in table.numbered:
            keys[row] = f"{batch}/{row}"
        refuse_repeated_ids(table, keys, {})
        written, added = store.write(map(Entry, keys, records)), len(keys - before.records.keys())
        counts = {"added": added, "replaced": max(written - added, 0), "unchanged": len(keys) - max(written, added)}
        moved = sum(old != new for old, new in zip(modes, self.modes(), strict=True))
        return counts | {"novel": novel, "moved_modes": moved, "records": len(self._now().records)}

    def _evaluate(self, chunks: Iterable[Chunk], options: Options) -> tuple[dict[str, Any], Callable[[], str]]:
        if not len(rows := Chunk.join(chunks)):
            raise InputError("There are no rows to evaluate on.")
        shares, levels = self._shares(rows), self._levels(rows)
        nearest, one_mode = (
            shares.argmin(axis=0),
            [np.array(own) != Counter(own).most_common(1)[0][0] for own in levels],
        )
        metrics: dict[str, Any] = {
            "rows": len(rows),
            "dissimilarity": float(self.measure.dissimilarities(shares.min(axis=0)).mean()),
            "novel": float(self._is_novel(shares).mean()),
        }
        baseline = {
            "name": "one cluster",
            "dissimilarity": float(self.measure.dissimilarities(np.mean(one_mode, axis=0)).mean()),
        }
        if pairs := Counter(
            (at, cells.folded(x))
            for at, x in zip(nearest.tolist(), rows.columns["label"], strict=True)
            if x is not None
        ):
            commonest, labels = Counter[int](), Counter[str]()
            for (cluster, label), count in pairs.items():
                commonest[cluster], labels[label] = max(commonest[cluster], count), labels[label] + count
            metrics["purity"], baseline["purity"] = (
                commonest.total() / pairs.total(),
                max(labels.values()) / pairs.total(),
            )
        sizes = np.bincount(nearest, minlength=len(shares)).tolist()
        metrics |= {
            "per_cluster": [{"cluster": at, "rows": size} for at, size in enumerate(sizes)],
            "baseline": baseline,
        }
        return metrics, partial(self._report, metrics)

    def _report(self, metrics: dict[str, Any]) -> str:
        modes, objectives = self.modes(), {"objective": list(enumerate(self.manifest.scores["objectives"], 1))}
        rows = [(name, *(mode[name] for mode in modes)) for name in self._names]
        parts = [
            section("Scores", "The dissimilarity is a row's to its nearest mode.", *score_tables(metrics)),
            section(
                "Modes", "Each cluster's typical row.", table(("", *(f"cluster {n}" for n in range(len(modes)))), rows)
            ),
            section("Convergence", "From the training run.", line_chart(objectives, "round", "objective")),
        ]
        return page(f"Evaluation of {self.name}", parts)
