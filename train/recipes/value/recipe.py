"""From a desk's grades or picks to a model of news value; or with the preset `fixed`, from nothing."""

import hashlib
import logging
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from accelerate import Accelerator

from newszoo.checkpoint import open_checkpoint
from newszoo.classify.config import ClassifyConfig
from newszoo.errors import InputError
from newszoo.events.pile import read_times
from newszoo.manifest import GRAPH
from newszoo.metrics import roc_auc
from newszoo.runtime import open_session
from newszoo.scorer.network import WeightedSum
from newszoo.scorer.predictor import WORDING_GRAPH
from newszoo.spread.inputs import Input, encode
from newszoo.tables.dates import DAY
from newszoo.tables.reader import read_table
from newszoo.tables.roles import OTHER, key_of
from newszoo.tables.rows import Chunk
from newszoo.train.recipe import Trained, public
from newszoo.train.recipes.scorer.recipe import FILES, ScorerRecipe
from newszoo.train.recipes.scorer.wording import fit_wording
from newszoo.train.recipes.spread.table import table_inputs
from newszoo.train.split import hold_out, reprint_groups
from newszoo.train.stage import Stage
from newszoo.value.agreement import agreement, are_picks, read_labels, spearman
from newszoo.value.config import OWN, STARTER, ValueConfig
from newszoo.value.factors import FACTORS, NEGATIVE_GRAPH, Assessor, negative
from newszoo.value.network import FIXED

log = logging.getLogger(__name__)
FEWEST_ROWS, GIVES_AWAY = 20, 0.99
READER = ClassifyConfig.resolve({"features": "headline,first_sentence,whole_text", "max_terms": 300_000})
REFERENCE_INPUTS = [
    {
        "title": "山区公路发生塌方，3人受伤",
        "body": "昨天下午3时许，一段公路塌方，造成3人受伤。",
        "published": "2024-03-02",
    },
    {"title": "图书馆推出周末讲座", "body": "近日，市图书馆首次推出面向家庭的周末讲座。", "published": "2024-03-05"},
    {"title": "Mayor opens $40 million bridge", "body": "The bridge opened on Monday.", "published": "2024-03-05"},
]


class ValueRecipe(ScorerRecipe):
    config: ValueConfig

    def read(self, folder: Path) -> str:
        job, self.negative = self.job, _negative_graph(self.config.negative or STARTER)
        if self.config.preset == "fixed":
            log.info("The preset fixed learns nothing from the table. It keeps the audience and the interests")
            return hashlib.sha256(self.negative).hexdigest()
        schema = replace(job.schema, needs=(*job.schema.needs, ("label",)))
        tables = [Chunk.join(read_table(each, schema)) for each in (job.data, job.dev) if each is not None]
        self.labels = np.concatenate(list(map(read_labels, tables)))
        if np.count_nonzero(~np.isnan(self.labels[: len(tables[0])])) < FEWEST_ROWS:
            raise InputError(f"{tables[0].source}: under {FEWEST_ROWS} rows have both a text and a label. Add rows.")
        if skipped := np.isnan(self.labels).sum():
            log.warning("Skipped %d rows with no text or no label", skipped)
        self.times = np.concatenate([read_times(each, None) for each in tables])
        self.given_dev = np.arange(len(self.labels)) >= len(tables[0])
        digest = hashlib.sha256(repr([each.columns for each in tables]).encode(errors="replace") + self.negative)
        self.further = self._further_inputs(tables[0]) if "columns" in self.config.reads else []
        for dev in tables[1:]:
            own = {key_of(name.removeprefix(OTHER)): column for name, column in dev.columns.items()}
            dev.columns |= {each.key: own.get(each.key, [None] * len(dev)) for each in self.further}
        self.encoded, self.table = np.vstack([encode(each, self.further) for each in tables]), Chunk.join(tables)
        return digest.hexdigest()

    def _further_inputs(self, table: Chunk) -> list[Input]:
        """A column that alone gives the label away, as a page number does, is left out unless it is asked for."""
        config, labels, kept = self.config, self.labels[: len(table)], []
        inputs = table_inputs(table, self.job.schema, config.categorical, config.numeric)[0]
        for each, values in zip(inputs, encode(table, inputs).T, strict=True):
            known = ~np.isnan(labels + values)
            values, own = values[known], labels[known]
            if each.levels:
                values = (np.bincount(codes := values.astype(int), own) / np.bincount(codes).clip(1))[codes]
            is_asked_for = each.key in map(key_of, (*config.categorical, *config.numeric))
            can_tell = 2 * len(own) >= len(labels) and len(each.levels) <= len(own) / 10 and np.ptp(own) > 0
            if is_asked_for or not can_tell or _agreement(values, own) < GIVES_AWAY:
                kept.append(each)
            else:
                log.warning("%r gives the label away, and is no input. --set numeric=NAME makes it one", each.name)
        if kept:
            log.info("Further inputs: %s", ", ".join(dict.fromkeys(each.column for each in kept)))
        return kept

    def prepare(self, folder: Path) -> None:
        if (config := self.config).preset == "fixed":
            return
        (files := folder / FILES).mkdir()
        table, rows = self.table, np.flatnonzero(~np.isnan(self.labels))
        numbers = Assessor(config.audience, config.interests).assess(table.columns, self.times, len(table))[1]
        numbers["negative"] = negative(open_session(self.negative), table.columns)()
        lengths = numbers["body_length"][rows]
        numbers = {x: y[rows] for x, y in numbers.items() if ("factors" if x in FACTORS else "details") in config.reads}
        texts = {name: [table.columns[name][row] for row in rows.tolist()] for name in ("title", "body")}
        labels, times, is_dev, split = self.labels[rows], self.times[rows], self.given_dev[rows], "given"
        targets, groups = (labels - labels.min()) / np.ptp(labels), reprint_groups(zip(*texts.values(), strict=True))
        if "text" in config.reads:
            # A day's articles share their subjects, and would tell on each other.
            days = times // DAY if not np.isnan(times).any() and len(set(times // DAY)) >= 10 else groups
            numbers["wording"], graph = fit_wording(texts, targets, days, ~is_dev, READER)
            (files / WORDING_GRAPH).write_bytes(graph)
        if not is_dev.any():
            strata, random = (targets > 0.5).astype(int).tolist(), np.random.default_rng(config.seed)
            is_dev, split = hold_out(strata, groups, None, config.dev_share, random), "random"
        summary: dict[str, Any] = {"dev_split": split, "usual_grade": float(np.median(labels))}
        summary |= {"window": [READER.head, READER.tail], "skipped_rows": len(table) - len(rows)}
        summary |= {} if are_picks(labels) else {"grades": [labels.min(), labels.max()]}
        inputs = [*(Input(column=OWN + name, part="number") for name in numbers), *self.further]
        arrays = {"targets": targets, "is_dev": is_dev, "labels": labels, "lengths": lengths}
        self._store(folder, inputs, np.column_stack([*numbers.values(), self.encoded[rows]]), arrays, summary)

    def stages(self, folder: Path, accelerator: Accelerator) -> Iterator[Stage]:
        return iter(()) if self.config.preset == "fixed" else super().stages(folder, accelerator)

    def finish(self) -> Trained:
        config, files = public(self.config, "negative"), {NEGATIVE_GRAPH: self.negative}
        if config.preset == "fixed":
            inputs = [{"column": OWN + name, "part": "number"} for name in FACTORS]
            data = FIXED | {"inputs": inputs}
            description = "Grades news from 1 to 5 by fixed weights on five factors."
            return Trained(
                WeightedSum(data), config, data, {}, [{}] * 20, REFERENCE_INPUTS, description, files={**files}
            )
        labels, lengths = (self.arrays[name][self.stage.dev] for name in ("labels", "lengths"))
        (low, high), dev = self.data.get("grades", (0, 1)), {}
        if len(set(labels)) > 1:
            dev = agreement(low + (high - low) * self.dev_chances(), labels, lengths, self.data["usual_grade"])
        kind = f"a grade from {low:g} to {high:g}" if "grades" in self.data else "its chance of being picked"
        further = {each["column"]: None for each in self.data["inputs"] if not each["column"].startswith(OWN)}
        trained = self._trained(dev, [each | further for each in REFERENCE_INPUTS], f"Gives an article {kind}.")
        return replace(trained, config=config, files=trained.files | files)


def _agreement(values: np.ndarray, labels: np.ndarray) -> float:
    """From 0 to 1, in either direction."""
    area = roc_auc(values, labels > 0) if are_picks(labels) else None
    return abs(spearman(values, labels) if area is None else 2 * area - 1)


def _negative_graph(model: str) -> bytes:
    checkpoint = open_checkpoint(model)
    manifest = checkpoint.manifest
    if manifest.task == "value":
        return checkpoint.path(NEGATIVE_GRAPH).read_bytes()
    if manifest.task != "classify" or len(manifest.labels) != 2 or manifest.config["preset"] == "transformer":
        raise InputError(f"negative: {model} is no classifier of two labels that reads raw text. Train one with fast.")
    return checkpoint.path(GRAPH).read_bytes()
