"""Make a job's model live, after comparing it with the one that it would replace."""

import json
from itertools import compress
from typing import Any

import numpy as np

from newszoo.checkpoint import Checkpoint
from newszoo.errors import InputError
from newszoo.predictor import Predictor
from newszoo.serve.models import Models, Served
from newszoo.serve.refusal import Refusal
from newszoo.serve.store import share_file
from newszoo.serve.training.held_back import FINGERPRINT, fingerprint, read_rows
from newszoo.serve.training.jobs import Jobs
from newszoo.serve.training.request import HELD, SEEN, SPLIT
from newszoo.serve.versions import check_name, digest_of


def compare(new: Predictor, live: Served, seen: bytes | None) -> dict[str, Any]:
    """Both on the new model's held-back rows, less those whose fingerprints the live one has `seen` in training."""
    folder, yardstick = new.checkpoint.folder.parent, new.checkpoint.task.yardstick
    rows, options = read_rows(folder / HELD), json.loads((folder / SPLIT).read_bytes())["options"]
    prints = np.array([fingerprint(row, yardstick.truth) for row in rows], FINGERPRINT)
    fair = list(compress(rows, ~np.isin(prints, np.frombuffer(seen or b"", FINGERPRINT))))
    comparison: dict[str, Any] = {"live_version": live.version, "verdict": "unknown", "note": None}
    if not fair:
        return comparison | {"note": "No held-back row is new to both."}
    try:
        ours, theirs = (each.evaluate(fair, **options) for each in (new, live.predictor))
    except InputError as error:
        return comparison | {"note": str(error)}
    if (metric := yardstick.metric_of(ours, theirs)) is None:
        return comparison | {"note": "The two have no score in common."}
    gain = round((ours[metric] - theirs[metric]) * yardstick.metrics[metric], 6)
    if seen is None and yardstick.truth:
        comparison["note"] = "The live version was trained elsewhere, and perhaps on these rows."
    verdict = "better" if gain > 0 else "worse" if gain < 0 else "equal"
    figures = {"metric": metric, "rows": ours["rows"], "new": ours[metric], "live": theirs[metric]}
    return comparison | {"verdict": verdict, **figures}


def _question(name: str, comparison: dict[str, Any]) -> str:
    if comparison["verdict"] == "worse":
        cause = "is better: {metric} {live:.4f} against {new:.4f}, on {rows:,} held-back rows.".format(**comparison)
    else:
        cause = "cannot be compared with this one."
    return " ".join(filter(None, [f"The live version of {name}", cause, comparison["note"]]))


def publish(jobs: Jobs, models: Models, number: int, name: str, version: str | None, force: bool) -> dict[str, Any]:
    if not (rows := [row for row in models.versions.listed() if row["model"] == name]):
        check_name(name, "model")
    if version is not None:
        check_name(version, "version")
    checkpoint = Checkpoint(jobs.checkpoint(number), name, f"The model of job {number}")
    new, comparison = checkpoint.verified(), None
    live = next((row for row in rows if row["live"]), None)
    if live and not force and live["task"] == checkpoint.task.name and live["checkpoint"] != digest_of(checkpoint):
        comparison = compare(new, models.get(name, live["version"]), models.versions.seen(name, live["version"]))
        if comparison["verdict"] in ("worse", "unknown"):
            raise Refusal(409, _question(name, comparison), comparison=comparison)
    version = models.versions.add(
        name,
        checkpoint,
        version,
        unnamed=f"job-{number}",
        copy=share_file,
        job=number,
        seen=(jobs.folder(number) / SEEN).read_bytes(),
        replaces=live and live["version"],
    )
    models.refresh()
    return {"model": name, "version": version, "comparison": comparison}
