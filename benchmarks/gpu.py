"""ESIM training in pairs a second, beside a plain eager loop over the same network. Uses a GPU if there is one.

python gpu.py TRAIN DEV [--epochs N] [--set KEY=VALUE]... [--predict MODEL...]

With --predict, it times those classifiers on DEV instead: through ONNX Runtime's CPU provider, and its CUDA provider.
"""

import argparse
import os
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import torch
from accelerate import Accelerator
from accelerate.utils import send_to_device
from measure import one_at_a_time, rates, show

import newszoo
from newszoo.registry import Task
from newszoo.tables.reader import read_table
from newszoo.tables.roles import ARTICLES
from newszoo.train.hardware import start_accelerator
from newszoo.train.loop import Loop
from newszoo.train.monitor import Monitor
from newszoo.train.recipe import Job
from newszoo.train.recipes.classify.esim_stage import EsimStage
from newszoo.train.recipes.classify.recipe import ClassifyRecipe


def plain_loop(stage: EsimStage, device: torch.device) -> None:
    """The same rows, pairs, loss and optimisers: in float32, in unsorted batches, each pair read on its own."""
    bag, random = stage.bag.to(device).train(), np.random.default_rng(0)
    optimizers = stage.optimizers(device)
    steps = len(stage.batches(random)) * stage.epochs
    schedules = [torch.optim.lr_scheduler.LambdaLR(each, lambda step: stage.rate(step / steps)) for each in optimizers]

    def pair_by_pair(batches: list) -> list[torch.Tensor]:
        scores = []
        for number, articles, candidates in batches:
            member = bag.members[number]
            encoded, mask = member.encode_categories(bag.categories, candidates.flatten())
            repeated = member.embed(articles.repeat_interleave(candidates.shape[1], dim=0))
            scores.append(-member.comparison(*repeated, encoded[:, None], mask[:, None])[0].view(candidates.shape))
        return scores

    for _ in range(stage.epochs):
        batches = stage.batches(random)
        for rows in np.split(random.permutation(np.concatenate(batches)), len(batches)):
            stage.loss(pair_by_pair, send_to_device(stage.collate(rows, random), device)).backward()
            with torch.sparse.check_sparse_tensor_invariants(False):
                for optimizer, schedule in zip(optimizers, schedules, strict=True):
                    optimizer.step()
                    optimizer.zero_grad()
                    schedule.step()


def measure(name: str, job: Job, folder: Path, accelerator: Accelerator) -> None:
    torch.manual_seed(0)
    stages = ClassifyRecipe(job).stages(folder, accelerator)
    with Monitor(None) as monitor:
        Loop(next(stages), job.config, accelerator, folder).run(monitor)
        torch.manual_seed(1)
        stage = next(stages)
        dev, stage.dev = stage.dev, stage.dev[:0]
        start = time.perf_counter()
        if name == "plain":
            plain_loop(stage, accelerator.device)
        else:
            Loop(stage, job.config, accelerator, folder).run(monitor)
        if accelerator.device.type == "cuda":
            torch.cuda.synchronize()
        seconds = time.perf_counter() - start
    rows = sum(batch.size for batch in stage.batches(np.random.default_rng(0))) * stage.epochs
    pairs = rows * min(job.config.negatives + 1, len(stage.bag.categories))
    stage.dev = dev
    show(name, pairs_a_second=pairs / seconds, seconds=seconds, dev_accuracy=stage.evaluate(accelerator)["accuracy"])


def providers(name: str, dev: str) -> None:
    rows = [row for chunk in read_table(dev, ARTICLES) for row in chunk.records()][:1_000]
    batched, singly = {}, {}
    for device in ("cpu", "cuda"):
        os.environ["NEWSZOO_DEVICE"] = device
        batched[device] = predict = newszoo.load(name).predict
        singly[device] = partial(one_at_a_time, predict)
    pairs = zip(*(predict(rows) for predict in batched.values()), strict=True)
    show(f"{name}: providers", largest_gap=max(abs(one["score"] - other["score"]) for one, other in pairs))
    show(f"{name}: rows a second", **rates(batched, rows, 2, time.perf_counter))
    show(f"{name}: one at a time", **rates(singly, rows[:100], 2, time.perf_counter))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("train")
    parser.add_argument("dev")
    parser.add_argument("--epochs", type=int, default=2)
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    parser.add_argument("--predict", nargs="+", default=[], metavar="MODEL")
    chosen = parser.parse_args()
    for name in chosen.predict:
        providers(name, chosen.dev)
    if chosen.predict:
        raise SystemExit
    task, accelerator = Task("classify"), start_accelerator(mixed_precision=True)
    settings = {"preset": "paper", "epochs": chosen.epochs, **dict(pair.split("=", 1) for pair in chosen.set)}
    job = Job(chosen.train, chosen.dev, {}, task.schema, task.config.resolve(settings))
    show("device", name=torch.cuda.get_device_name() if accelerator.device.type == "cuda" else "cpu")
    with tempfile.TemporaryDirectory() as temporary:
        recipe = ClassifyRecipe(job)
        recipe.read(Path(temporary))
        recipe.prepare(Path(temporary))
        for name in ("newszoo", "plain"):
            measure(name, job, Path(temporary), accelerator)
