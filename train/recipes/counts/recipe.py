"""Choose settings by trial, train the bag, calibrate its range, and train it again on the dev rows too."""

import logging
from abc import abstractmethod
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
from accelerate import Accelerator

from newszoo.counts.config import PLAIN_BP, CountConfig
from newszoo.counts.network import Counter, CountNetwork
from newszoo.counts.rules import in_words, strengths
from newszoo.counts.scores import MAIN, PLAIN, count_metrics
from newszoo.registry import Task
from newszoo.train.recipe import Job, Recipe, Trained
from newszoo.train.recipes.counts.examples import Examples, thinned
from newszoo.train.recipes.counts.stage import DEV_ROWS, CountStage, Lesson
from newszoo.train.stage import Stage

log = logging.getLogger(__name__)
TRIAL_ROWS, TRIAL_MEMBERS, TRIAL_EPOCHS = 12_000, 3, 8
# A later candidate must lower the dev loss by this share, as less is noise.
TRIAL_MARGIN = 0.015
# Fewer dev counts than this say less about a range than the training loss does.
FEWEST_TO_CALIBRATE = 30
STRETCHES = np.geomspace(0.05, 4, 120).tolist()


class CountRecipe(Recipe):
    """`read` stores the table; `_open` reads that back in every process, and sets `data`."""

    task: str
    data: dict[str, Any]

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        assert isinstance(job.config, CountConfig)
        self.config = job.config
        self.scores: dict[str, Any] = {}

    @abstractmethod
    def _open(self, folder: Path) -> None: ...

    @abstractmethod
    def _examples(self, config: Any) -> Examples: ...

    def _candidates(self) -> dict[str, tuple[int, ...]]:
        """The values to try for each setting that is unset. The first wins a tie."""
        return {"hidden": (8, 4) if self.config.optimizer == "lm" else (32, 16, 64)}

    def prepare(self, folder: Path) -> None:
        """The features are cheap, and depend on the trials."""

    def _trials(self, accelerator: Accelerator) -> Generator[Stage, None, CountConfig]:
        """Try one setting at a time, on a sample of the rows and with few members."""
        candidates = {name: values for name, values in self._candidates().items() if getattr(self.config, name) is None}
        best, losses = {name: values[0] for name, values in candidates.items()}, dict[str, float]()
        brief = self.config.but(
            members=min(self.config.members, TRIAL_MEMBERS), epochs=self.config.epochs or TRIAL_EPOCHS
        )
        for name, values in candidates.items():
            least = np.inf
            for settings in [best | {name: value} for value in values]:
                key, config = "-".join(["trial", *map(str, settings.values())]), brief.but(**settings)
                if key not in losses:
                    if len((examples := self._examples(config)).dev) < FEWEST_TO_CALIBRATE:
                        return self.config.but(**best)
                    rows = thinned(examples.train, TRIAL_ROWS)
                    stage = CountStage(key, Lesson.of(examples, config), config, rows, examples.dev)
                    yield stage
                    losses[key] = stage.evaluate(accelerator)["quantile_loss"]
                    self.scores.setdefault("trials", []).append(settings | {"dev_loss": losses[key]})
                if losses[key] < least * (1 - TRIAL_MARGIN):
                    least, best = losses[key], settings
        if best:
            log.info("Chose %s", ", ".join(f"{name} {value}" for name, value in best.items()))
        return self.config.but(**best)

    def stages(self, folder: Path, accelerator: Accelerator) -> Iterator[Stage]:
        self._open(folder)
        self.config = config = yield from self._trials(accelerator)
        self.examples = examples = self._examples(config)
        if config.compare_bp:
            plain = config.but(**PLAIN_BP, rate=None)
            yield CountStage(PLAIN, Lesson.of(examples, plain), plain, examples.train, examples.dev)
        self.lesson = lesson = Lesson.of(examples, config)
        main = CountStage(MAIN, lesson, config, examples.train, examples.dev)
        main.quiet = False
        yield main

        counter = Counter(
            scale=lesson.scale, stretch=torch.ones_like(lesson.scale), whole=torch.tensor(self.data["whole_counts"])
        )
        network_type = Task(self.task).network
        assert issubclass(network_type, CountNetwork)
        self.network = network_type(config, self.data, examples.scaling, lesson.fuzzifier, main.bag.cpu(), counter)
        if len(examples.dev) < FEWEST_TO_CALIBRATE:
            log.warning("Under %d dev rows cannot calibrate the range, which may be too narrow", FEWEST_TO_CALIBRATE)
        if len(examples.dev):
            self._calibrate(thinned(examples.dev, DEV_ROWS))
        if len(examples.dev) and self.job.dev is None:
            # The latest rows matter most. Training just as before keeps the calibration true.
            final = CountStage("all_rows", lesson, config, np.r_[examples.train, examples.dev], examples.dev[:0])
            yield final
            self.network.bag = final.bag

    @torch.no_grad()
    def _calibrate(self, rows: np.ndarray) -> None:
        """Stretch each step's range until it holds the wanted share of the dev counts, ends included."""
        network, truth = self.network, self.examples.counts(rows).round(4)
        features, level = self.examples.features(rows)
        outputs, counter, known = network.outputs(network.fuzzifier(features)), network.counter, ~np.isnan(truth)

        def ranges() -> np.ndarray:
            return counter(outputs, level)[1].numpy().astype(float).round(4).reshape(len(rows), -1, 3)

        misses = []
        for stretch in STRETCHES:
            counter.stretch.fill_(stretch)
            found = ranges()
            held = ((found[..., 0] <= truth) & (truth <= found[..., 2])).sum(axis=0) / known.sum(axis=0).clip(1)
            # Of stretches that hold about as much, the one nearest 1 is taken.
            misses.append(np.abs(held - self.config.coverage) + 0.01 * abs(np.log(stretch)))
        best = np.where(known.sum(axis=0) >= FEWEST_TO_CALIBRATE, np.take(STRETCHES, np.argmin(misses, axis=0)), 1)
        counter.stretch.copy_(torch.from_numpy(best))
        self.scores["dev"] = {"rows": len(rows), **count_metrics(ranges()[:, 0], truth[:, 0])}
        log.info("dev: MAE of log1p %.4f", self.scores["dev"]["mae_log1p"])

    def _trained(self, samples: list[dict[str, Any]], reference: list[dict[str, Any]], purpose: str) -> Trained:
        config, fuzzifier, examples = self.config, self.lesson.fuzzifier, self.examples
        if config.rules:
            rows = thinned(np.r_[examples.train, examples.dev])
            features = examples.features(rows)[0]
            fired = strengths(features, fuzzifier.centres, fuzzifier.precisions).numpy()
            self.scores["rules"] = in_words(
                features.numpy(), fired, examples.counts(rows)[:, 0], examples.terms, self.lesson.shares
            )
        kind = "RBF" if config.units == "rbf" else "fuzzy-BP" if config.rules else "BP"
        networks = f"{config.members} bagged {kind} networks" if config.members > 1 else f"one {kind} network"
        return Trained(
            network=self.network.cpu(),
            config=config,
            data={"train_rows": len(examples.train), "dev_rows": len(examples.dev), **self.data},
            scores=self.scores,
            samples=samples,
            reference_inputs=reference,
            description=f"{purpose}, with a range for {config.coverage:.0%} of cases, by {networks}.",
        )
