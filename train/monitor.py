"""A run's progress bar, messages and TensorBoard log."""

import logging
from pathlib import Path
from typing import Self

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, TaskID
from torch.utils.tensorboard import SummaryWriter

log = logging.getLogger(__name__)


class Monitor:
    """Only the main process, which is given a `folder`, shows or writes anything."""

    def __init__(self, folder: Path | None) -> None:
        console = Console(stderr=True)
        columns = (*Progress.get_default_columns(), MofNCompleteColumn())
        hidden = folder is None or not console.is_terminal
        self._bar = Progress(*columns, console=console, transient=True, disable=hidden)
        self._tasks: dict[str, TaskID] = {}
        self._writer = SummaryWriter(str(folder)) if folder else None

    def __enter__(self) -> Self:
        self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if not self._bar.disable:
            self._bar.stop()
        if self._writer:
            self._writer.close()

    def show(self, stage: str, done: int, total: int) -> None:
        if stage not in self._tasks:
            self._tasks[stage] = self._bar.add_task(stage, total=total)
        self._bar.update(self._tasks[stage], completed=done)

    def record(self, stage: str, epoch: int, scores: dict[str, float], quiet: bool = False) -> None:
        if self._writer:
            for name, value in scores.items():
                self._writer.add_scalar(f"{stage}/{name}", value, epoch)
            self._writer.flush()
            figures = ", ".join(f"{name.replace('_', ' ')} {value:.4f}" for name, value in scores.items())
            log.log(logging.DEBUG if quiet else logging.INFO, "%s: epoch %d, %s", stage, epoch, figures)
