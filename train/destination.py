"""Where a run writes: its checkpoint, which appears whole or not at all, and `DIR.run/` beside it."""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from newszoo.errors import InputError, listing
from newszoo.manifest import LOGS, MANIFEST

# What a file manager leaves in any folder that it shows.
LITTER = {".DS_Store", "Thumbs.db", "desktop.ini"}
LOCK = "newszoo.lock"


class Destination:
    def __init__(self, out: str | os.PathLike[str], overwrite: bool, resume: bool) -> None:
        self.checkpoint = Path(out).expanduser().resolve()
        self.run = Path(f"{self.checkpoint}.run")
        self.overwrite, self.resume = overwrite, resume
        self.work, self.logs = self.run / "work", self.run / LOGS
        self.check(may_exist=overwrite or resume)
        if self.run.exists() and not ((self.run.is_dir() and _names(self.run) <= {LOCK}) or (self.run / LOCK).exists()):
            raise InputError(f"{self.run} is needed for the run's logs, and holds other files. Choose another --out.")

    def check(self, may_exist: bool) -> None:
        """Refuse to write over anything but a checkpoint, and over that unless `may_exist`."""
        if self.checkpoint.exists() and not self.checkpoint.is_dir():
            raise InputError(f"{self.checkpoint} is a file. Give --out a new or empty folder.")
        if os.path.ismount(self.checkpoint):
            raise InputError(f"{self.checkpoint} is a mount point, which cannot be swapped. Give --out a folder in it.")
        if names := _names(self.checkpoint):
            if others := sorted(names - self._own_files()):
                raise InputError(
                    f"{self.checkpoint} holds files that are no part of a checkpoint: {listing(others)}. "
                    "Give --out a new or empty folder."
                )
            if not may_exist:
                raise InputError(
                    f"{self.checkpoint} already holds a checkpoint. Add --overwrite, or choose another --out."
                )

    def _own_files(self) -> set[str]:
        with suppress(OSError, ValueError, KeyError, TypeError):
            manifest = json.loads((self.checkpoint / MANIFEST).read_bytes())
            if {"format_version", "task"} <= set(manifest):
                return {MANIFEST, *manifest["files"]}
        return set()

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Hold the run folder against other runs. If a run fails with nothing to resume, nothing is left."""
        from filelock import FileLock, Timeout

        created = [folder for folder in (self.run, *self.run.parents) if not folder.exists()]
        lock = FileLock(self.run / LOCK, blocking=False)
        try:
            self.run.mkdir(parents=True, exist_ok=True)
            lock.acquire()
        except Timeout:
            raise InputError(f"Another run is training {self.checkpoint}. Wait, or choose another --out.") from None
        except OSError as error:
            raise InputError(f"Cannot write {self.run}: {error.strerror}. Choose another --out.") from None
        try:
            yield
        finally:
            for name in ("incoming", "staging"):
                shutil.rmtree(self.run / name, ignore_errors=True)
            lock.release()
            # The lock's file also marks the folder as ours, and some versions of filelock remove it.
            (self.run / LOCK).touch()
            if created and _names(self.run) == {LOCK}:
                shutil.rmtree(self.run)
                for folder in created[1:]:
                    with suppress(OSError):
                        folder.rmdir()

    def scratch(self, name: str) -> Path:
        shutil.rmtree(self.run / name, ignore_errors=True)
        (self.run / name).mkdir()
        return self.run / name

    def publish(self, staging: Path) -> None:
        """Move a finished checkpoint into place, and drop the run's copy of the data."""
        self.check(may_exist=self.overwrite)
        for path in staging.iterdir():
            with path.open("rb+") as file:
                os.fsync(file.fileno())
        if self.checkpoint.exists():
            self.checkpoint.rename(self.scratch("replaced") / "checkpoint")
        staging.rename(self.checkpoint)
        for folder in (self.run / "replaced", self.work):
            shutil.rmtree(folder, ignore_errors=True)


def _names(folder: Path) -> set[str]:
    return {path.name for path in folder.iterdir()} - LITTER if folder.is_dir() else set()
