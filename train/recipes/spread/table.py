"""Read a table with a count target, recognise its columns, and check them."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.stats import rankdata

from newszoo.errors import InputError, listing
from newszoo.spread.config import TARGET, SpreadConfig
from newszoo.spread.inputs import DATE_PARTS, TEXT_PARTS, Input, Part, encode
from newszoo.tables import columns
from newszoo.tables.inputs import input_columns
from newszoo.tables.reader import read_table
from newszoo.tables.roles import Schema, key_of
from newszoo.tables.rows import Chunk
from newszoo.train.recipe import Job
from newszoo.train.split import hold_out

log = logging.getLogger(__name__)
FEWEST_ROWS, MOST_INPUTS, MOST_LEVELS = 10, 500, 50_000
GIVES_AWAY = 0.9
_PARTS: dict[str, tuple[Part, ...]] = {
    "date": DATE_PARTS,
    "text": TEXT_PARTS,
    "number": ("number",),
    "category": ("category",),
}


def read_examples(job: Job, config: SpreadConfig) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
    """The arrays `columns`, `counts`, `times` and `is_dev`, and what the manifest says of them."""
    table = Chunk.join(read_table(job.data, job.schema))
    counts = columns.counts(table, "target") if len(table) else np.empty(0)
    if (known := ~np.isnan(counts)).sum() < FEWEST_ROWS:
        raise InputError(
            f"{table.source}: under {FEWEST_ROWS} rows have a target. Add rows, or check --column target=NAME."
        )
    inputs, kinds = table_inputs(table, job.schema, config.categorical, config.numeric)
    encoded = encode(table, inputs)[known]
    varying = [at for at, values in enumerate(encoded.T) if len(np.unique(values)) > 1]
    inputs, encoded, counts = [inputs[at] for at in varying], encoded[:, varying], counts[known]
    used = list(dict.fromkeys(each.column for each in inputs))
    if not used:
        raise InputError(f"{table.source}: no column but the target and ids varies. Add the item's attributes.")
    for kind in _PARTS:
        if names := [name for name in used if kinds[name] == kind]:
            log.info("Read as %s: %s", kind, listing(names, 20))
    if unused := [name for name in kinds if name not in used and kinds[name] != "date"]:
        log.info("No input, as it never varies or repeats: %s", listing(unused))
    if not known.all():
        log.warning("Skipped %d rows with no target", sum(~known))

    clock = next((name for name, kind in kinds.items() if kind == "date"), None)
    times = columns.seconds(table, key_of(clock), clock)[known] if clock else np.full(len(counts), np.nan)
    is_dated, leaks = np.isnan(times).mean() < 0.5, _leaks(inputs, encoded, counts)
    arrays = {"columns": encoded, "counts": counts, "times": times}
    if job.dev is None:
        groups, random = np.arange(len(counts)), np.random.default_rng(config.seed)
        arrays["is_dev"] = hold_out([0] * len(counts), groups, times if is_dated else None, config.dev_share, random)
    else:
        dev = _read_dev(job, inputs, used)
        arrays = {name: np.concatenate([each, dev[name]]) for name, each in arrays.items()}
        arrays["is_dev"] = np.arange(len(arrays["counts"])) >= len(counts)
    return arrays, {
        "dev_split": "given" if job.dev is not None else f"by time ({clock})" if is_dated else "random",
        "skipped_no_target": int(sum(~known)),
        "median": float(np.median(counts)),
        "whole_counts": bool((counts % 1 == 0).all()),
        "suspected_leaks": leaks,
        "inputs": [each.model_dump(exclude_defaults=True) for each in inputs],
    }


def table_inputs(
    table: Chunk, schema: Schema, categorical: Sequence[str], numeric: Sequence[str]
) -> tuple[list[Input], dict[str, columns.Kind]]:
    """What a network can read of the columns that have no role, and each one's kind."""
    kinds = dict(input_columns(table, schema, categorical, numeric))
    inputs = [
        Input(column=name, part=part, levels=_levels(table, name) if kind == "category" else [])
        for name, kind in kinds.items()
        for part in _PARTS[kind]
    ]
    if len(inputs) > MOST_INPUTS:
        raise InputError(f"{table.source}: {len(inputs):,} inputs are over the limit of {MOST_INPUTS}. Leave some out.")
    return inputs, kinds


def _levels(table: Chunk, name: str) -> list[str]:
    """Those that occur twice or more, from the commonest down."""
    seen = Counter(filter(None, columns.each_distinct(table, key_of(name), columns.level, name)))
    return [level for level, count in sorted(seen.items(), key=lambda x: (-x[1], x[0]))[:MOST_LEVELS] if count > 1]


def _read_dev(job: Job, inputs: list[Input], names: list[str]) -> dict[str, np.ndarray]:
    schema = replace(columns.schema_of(names, TARGET), remembered=job.schema.columns)
    table = Chunk.join(read_table(job.dev or [], replace(schema, needs=(*schema.needs, ("target",)))))
    if not len(table) or np.isnan(counts := columns.counts(table, "target")).all():
        raise InputError("No dev row has a target. Check the column, or leave out --dev.")
    known = ~np.isnan(counts)
    return {"columns": encode(table, inputs)[known], "counts": counts[known], "times": np.full(sum(known), np.nan)}


def _leaks(inputs: list[Input], encoded: np.ndarray, counts: np.ndarray) -> list[str]:
    """The columns that alone put the rows in nearly the target's order."""
    leaks = []
    for each, values in zip(inputs, encoded.T, strict=True):
        present = values > 0 if each.levels else ~np.isnan(values)
        values, ranks = values[present], rankdata(counts[present])
        if each.levels:
            # The mean rank of the other rows of its level.
            codes = values.astype(int)
            values = (np.bincount(codes, ranks)[codes] - ranks) / (np.bincount(codes)[codes] - 1).clip(1)
        if 2 * len(values) >= len(counts) and np.ptp(values) and np.ptp(ranks):
            agreement = np.corrcoef(values if each.levels else rankdata(values), ranks)[0, 1]
            if (agreement if each.levels else abs(agreement)) >= GIVES_AWAY:
                leaks.append(each.column)
                log.warning(
                    "%r all but gives the target away (rank correlation %.2f). If it is known only later, --ignore it",
                    each.name,
                    agreement,
                )
    return leaks
