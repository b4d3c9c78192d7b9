"""Start queued jobs, one on each device, and record how they end.

A job's processes inherit a lock on its folder, which the system frees when the last of them is gone. So a job cannot
run twice, and one that outlives a killed server is left to finish. Of several workers or servers, the one that has
the store's lock schedules.
"""

import fcntl
import logging
import os
import re
import signal
import subprocess
import threading
import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from newszoo.errors import InputError
from newszoo.serve.store import RESERVE_BYTES, Store
from newszoo.serve.training import children
from newszoo.serve.training.jobs import Jobs, tail
from newszoo.serve.training.request import LOCK, LOG, SCORES, STARTED

log = logging.getLogger(__name__)
TICK_SECONDS, SWEEP_SECONDS = 0.1, 600
# Where the system does not count its kills for memory, this many tell of them.
MOST_KILLS = 20
CPU = "cpu"
FULL_DISK = "The disk is full. Make room, and resume the job."
NO_MEMORY = "The job ran out of memory. Set a smaller batch_size, or a smaller model."
_CAUSES = {
    FULL_DISK: re.compile(r"No space left on device|Disk quota exceeded"),
    NO_MEMORY: re.compile(
        r"MemoryError|out of memory|can(no|')t allocate memory|bad_alloc|(?:m|re)alloc of size", re.I
    ),
}


def find_devices() -> list[str]:
    """What CUDA_VISIBLE_DEVICES would call each GPU; with none, the CPU."""
    try:
        query = ["nvidia-smi", "--query-gpu=uuid", "--format=csv,noheader"]
        present = subprocess.run(query, capture_output=True, text=True, timeout=20, check=True).stdout.split()
    except (OSError, subprocess.SubprocessError):
        return [CPU]
    visible = os.environ.get("CUDA_VISIBLE_DEVICES", ",".join(map(str, range(len(present)))))
    return [each for each in map(str.strip, visible.split(",")) if present and each not in ("", "-1")] or [CPU]


def memory_kills() -> int:
    with suppress(OSError, TypeError):
        return int(re.search(r"oom_kill (\d+)", Path("/proc/vmstat").read_text())[1])  # type: ignore[index]
    return 0


def _locked(path: Path) -> IO[bytes] | None:
    """The open file, unless another process has its lock."""
    file = path.open("ab")
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        file.close()
        return None
    return file


def _kill(group: int | None) -> None:
    if group:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(group, signal.SIGKILL)


@dataclass
class _Child:
    process: "subprocess.Popen[bytes]"
    # The system's count over the last ten seconds, as a large process takes some time to die.
    memory_kills: deque[int]


class Scheduler:
    def __init__(self, store: Store) -> None:
        self._store, self._jobs, self._children = store, Jobs(store), dict[int, _Child]()

    def run(self, stop: threading.Event) -> None:
        """Jobs that are running at the end are stopped, and go on from their last save at the next start."""
        while not (own := _locked(self._store.folder / "scheduler.lock")):
            if stop.wait(1):
                return
        with own:
            devices, swept, told = find_devices(), time.monotonic(), ""
            while not stop.wait(TICK_SECONDS):
                try:
                    self._tick(devices)
                    if time.monotonic() - swept > SWEEP_SECONDS:
                        swept = time.monotonic()
                        self._store.sweep()
                except (InputError, OSError) as error:
                    if told != (told := str(error)):
                        log.warning("Jobs are held up: %s", error)
            for child in self._children.values():
                _kill(child.process.pid)
                child.process.wait()
            for job in self._store.rows("SELECT id FROM jobs WHERE status IN ('running', 'cancelling')"):
                self._stop(job["id"])

    def _stop(self, number: int) -> None:
        if lock := _locked(self._jobs.folder(number) / LOCK):
            lock.close()
        else:
            _kill(self._jobs.pid(number))

    def _tick(self, devices: list[str]) -> None:
        jobs = self._store.rows("SELECT * FROM jobs WHERE status IN ('queued', 'running', 'cancelling') ORDER BY id")
        begun = [job for job in jobs if job["status"] != "queued"]
        for job in begun:
            self._watch(job)
        free = [device for device in devices if device not in {job["device"] for job in begun}]
        for job, device in zip((job for job in jobs if job["status"] == "queued"), free, strict=False):
            self._start(job["id"], device)

    def _start(self, number: int, device: str) -> None:
        statement = (
            "UPDATE jobs SET status = 'running', device = ?, started = coalesce(started, ?) "
            "WHERE id = ? AND status = 'queued'"
        )
        if not self._store.change(statement, device, time.time(), number):
            return
        folder = self._jobs.folder(number)
        visible = {"CUDA_VISIBLE_DEVICES": "" if device == CPU else device}
        try:
            if lock := _locked(folder / LOCK):
                with lock, (folder / LOG).open("ab") as output:
                    process = subprocess.Popen(
                        children.command("newszoo.serve.training.runner", lock.fileno()),
                        cwd=folder,
                        env=children.environment() | visible,
                        stdin=subprocess.DEVNULL,
                        stdout=output,
                        stderr=output,
                        pass_fds=[lock.fileno()],
                        process_group=0,
                    )
                children.give_way(process.pid)
                self._children[number] = _Child(process, deque([memory_kills()], round(10 / TICK_SECONDS)))
        except OSError as error:
            self._end(number, "failed", f"The job cannot start: {error.strerror}.")

    def _watch(self, job: dict[str, Any]) -> None:
        number, folder = job["id"], self._jobs.folder(job["id"])
        if job["status"] == "cancelling":
            self._stop(number)
        if child := self._children.get(number):
            if child.process.poll() is None:
                return child.memory_kills.append(memory_kills())
            _kill(child.process.pid)
        if not folder.is_dir():
            return self._end(number, "failed", "The job's folder has been removed.")
        if not (lock := _locked(folder / LOCK)):
            return
        with lock:
            lock.truncate(0)
        self._end(number, *self._outcome(job, child))
        self._children.pop(number, None)

    def _outcome(self, job: dict[str, Any], child: _Child | None) -> tuple[str, str | None]:
        folder = self._jobs.folder(job["id"])
        if (folder / SCORES).exists():
            return "succeeded", None
        # If it failed while no server watched, it will fail again.
        if child is None or job["status"] == "cancelling":
            return "queued", None
        if self._store.free_bytes < RESERVE_BYTES // 4:
            return "failed", FULL_DISK
        if child.process.returncode in (-signal.SIGKILL, -signal.SIGTERM):
            if memory_kills() > child.memory_kills[0]:
                return "failed", NO_MEMORY
            if job["kills"] + 1 >= MOST_KILLS:
                return "failed", f"The job was killed {MOST_KILLS} times, most likely for lack of memory."
            self._store.change("UPDATE jobs SET kills = kills + 1 WHERE id = ?", job["id"])
            return "queued", None
        output = tail(folder / LOG).rpartition(STARTED)[2]
        last = children.last_error(output)
        if child.process.returncode < 0:
            last = f"The job crashed: {signal.strsignal(-child.process.returncode)}."
        return "failed", next((cause for cause, signs in _CAUSES.items() if signs.search(output)), last)

    def _end(self, number: int, status: str, reason: str | None) -> None:
        self._store.change(
            "UPDATE jobs SET status = iif(status = 'cancelling' AND ?1 = 'queued', 'cancelled', ?1), reason = ?2, "
            "finished = iif(status = 'running' AND ?1 = 'queued', NULL, ?3) WHERE id = ?4",
            *(status, reason, time.time(), number),
        )
