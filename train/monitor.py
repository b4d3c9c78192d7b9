"""A run's progress bar, messages, TensorBoard log, and a log of its curves as JSON Lines."""

import json
import logging
import time
from pathlib import Path
from typing import Self

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, TaskID
from torch.utils.tensorboard import SummaryWriter

from newszoo.manifest import CURVES

log = logging.getLogger(__name__)
POINT_SECONDS = 1.0


class Monitor:
    """Only the main process, which is given a `folder`, shows or writes anything."""

    def __init__(self, folder: Path | None) -> None:
        console = Console(stderr=True)
        columns = (*Progress.get_default_columns(), MofNCompleteColumn())
        hidden = folder is None or not console.is_terminal
        self._bar = Progress(*columns, console=console, transient=True, disable=hidden)
        self._tasks: dict[str, TaskID] = {}
        self._writer = SummaryWriter(str(folder)) if folder else None
        self._curves = folder and folder / CURVES
        self._place: dict[str, object] = {}
        self._losses, self._written_at = list[float](), time.monotonic()

    def __enter__(self) -> Self:
        self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if not self._bar.disable:
            self._bar.stop()
        if self._writer:
            self._writer.close()

    def show(self, stage: str, done: int, total: int, loss: float) -> None:
        if stage not in self._tasks:
            self._tasks[stage] = self._bar.add_task(stage, total=total)
            self._written_at = time.monotonic()
        self._bar.update(self._tasks[stage], completed=done)
        self._place = {"stage": stage, "step": done, "steps": total}
        self._losses.append(loss)
        if time.monotonic() - self._written_at >= POINT_SECONDS:
            self._add_point({})

    def _add_point(self, scores: dict[str, float]) -> None:
        """`loss` is the mean since the last point."""
        if self._curves and self._place:
            recent = {"loss": sum(self._losses) / len(self._losses)} if self._losses else {}
            with self._curves.open("a", encoding="utf-8") as file:
                print(json.dumps(self._place | recent | scores, default=float), file=file)
        self._losses, self._written_at = [], time.monotonic()

    def record(self, stage: str, epoch: int, scores: dict[str, float], quiet: bool = False) -> None:
        self._add_point({"epoch": epoch, **scores})
        if self._writer:
            for name, value in scores.items():
                self._writer.add_scalar(f"{stage}/{name}", value, epoch)
            self._writer.flush()
            figures = ", ".join(f"{name.replace('_', ' ')} {value:.4f}" for name, value in scores.items())
            log.log(logging.DEBUG if quiet else logging.INFO, "%s: epoch %d, %s", stage, epoch, figures)
