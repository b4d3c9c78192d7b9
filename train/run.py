"""One run: read, prepare, train each stage, and write the checkpoint."""

import hashlib
import json
import logging
import shutil
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import torch
from accelerate.utils import broadcast_object_list

import newszoo
from newszoo.checkpoint import Checkpoint, sha256_of
from newszoo.errors import InputError
from newszoo.export.write import load_network, save_weights, verified_graphs
from newszoo.manifest import CARD, FORMAT_VERSION, MANIFEST, REFERENCE, Manifest
from newszoo.tables.writer import to_json
from newszoo.train.card import model_card
from newszoo.train.destination import Destination
from newszoo.train.hardware import start_accelerator, torch_threads
from newszoo.train.loop import Loop
from newszoo.train.monitor import Monitor
from newszoo.train.recipe import Job, Recipe, Trained, recipe_for

log = logging.getLogger(__name__)


def run(task: str, job: Job, destination: Destination) -> None:
    accelerator = start_accelerator(job.config.mixed_precision)
    recipe, is_main = recipe_for(task)(job), accelerator.is_main_process
    with ExitStack() as stack:
        stack.enter_context(torch.random.fork_rng(devices=[]))
        stack.enter_context(torch_threads(1))
        outcome: list[Any] = [None]
        if is_main:
            try:
                stack.enter_context(destination.claimed())
                outcome = [_start(recipe, destination, accelerator.num_processes)]
            except InputError as error:
                outcome = [error]
        (fingerprint,) = broadcast_object_list(outcome)
        if isinstance(fingerprint, InputError):
            raise fingerprint
        if fingerprint is None:
            return

        torch.manual_seed(job.config.seed)
        history = {}
        with Monitor(destination.logs if is_main else None) as monitor:
            for stage in recipe.stages(destination.work, accelerator):
                history[stage.name] = Loop(stage, job.config, accelerator, destination.work).run(monitor)
                # The next stage starts alike whether this one was trained just now or only restored.
                torch.manual_seed(job.config.seed + len(history))
        if is_main:
            training = {
                "device": accelerator.device.type,
                "processes": accelerator.num_processes,
                "mixed_precision": accelerator.mixed_precision,
                "fingerprint": fingerprint,
                "history": history,
            }
            staging = destination.scratch("staging")
            _write_checkpoint(task, recipe.finish(), dict(job.schema.columns), training, staging)
            destination.publish(staging)
            log.info("Wrote %s", destination.checkpoint)
        accelerator.wait_for_everyone()


def _start(recipe: Recipe, destination: Destination, processes: int) -> str | None:
    """Make the work folder ready. Returns the run's fingerprint, or None if that run has already finished."""
    incoming = destination.scratch("incoming")
    settings = recipe.job.config.model_dump(mode="json", exclude={"save_seconds"})
    identity = {**settings, "data": recipe.read(incoming), "number of processes": processes}
    fingerprint = hashlib.sha256(json.dumps(identity).encode()).hexdigest()
    marker = destination.work / "run.json"

    if destination.resume and marker.exists():
        before = json.loads(marker.read_bytes())
        if changed := [key for key in identity if before.get(key) != identity[key]]:
            raise InputError(
                f"Cannot resume {destination.run}: it began with other {', '.join(changed)}. "
                "Repeat the first command, or leave out --resume to start again."
            )
        destination.check(may_exist=destination.overwrite)
        return fingerprint
    if destination.resume and (destination.checkpoint / MANIFEST).exists():
        if Checkpoint(destination.checkpoint).manifest.training.get("fingerprint") == fingerprint:
            log.info("%s is already finished", destination.checkpoint)
            return None
        destination.check(may_exist=destination.overwrite)
    if destination.resume:
        log.info("There is nothing to resume, so this run starts from the beginning")
    elif marker.exists():
        log.warning("Starting again in place of an unfinished run; --resume would have continued it")

    recipe.prepare(incoming)
    (incoming / marker.name).write_text(json.dumps(identity), "utf-8")
    for folder in (destination.work, destination.logs):
        shutil.rmtree(folder, ignore_errors=True)
    incoming.rename(destination.work)
    return fingerprint


def _write_checkpoint(
    task: str, trained: Trained, columns: dict[str, str], training: dict[str, Any], folder: Path
) -> None:
    manifest = Manifest(
        format_version=FORMAT_VERSION,
        task=task,
        config=trained.config.model_dump(mode="json"),
        labels=trained.labels,
        holds_user_data=trained.holds_user_data,
        columns=columns,
        data=trained.data,
        scores=trained.scores,
        training=training,
    )
    save_weights(trained.network, folder)
    graphs, manifest.export = verified_graphs(load_network(folder, manifest), trained.samples)

    card = model_card(manifest, trained.description).encode()
    add_files(folder, manifest, {**graphs, **trained.files, CARD: card, REFERENCE: b""})
    # The reference outputs come from the finished checkpoint, opened as a user would open it.
    reference = {"inputs": trained.reference_inputs, "outputs": newszoo.load(folder).predict(trained.reference_inputs)}
    add_files(folder, manifest, {REFERENCE: to_json(reference).encode(errors="backslashreplace")})


def add_files(folder: Path, manifest: Manifest, files: Mapping[str, bytes | Path]) -> None:
    """Write or move files into a checkpoint, and then its manifest, with the hash of every file that is there."""
    for name, content in files.items():
        if isinstance(content, Path):
            content.rename(folder / name)
        else:
            (folder / name).write_bytes(content)
        manifest.files.pop(name, None)
    new = sorted({path.name for path in folder.iterdir()} - {MANIFEST, *manifest.files})
    manifest.files |= {name: sha256_of(folder / name) for name in new}
    (folder / MANIFEST).write_text(manifest.model_dump_json(indent=1), "utf-8")
