"""The folder that holds pulled checkpoints.

`models/` has each under its manifest's hash, and `sources/` tells which one an address last gave. A download grows
in `partial/`, and moves only once it is whole and checked.
"""

import hashlib
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from newszoo.checkpoint import sha256_of
from newszoo.errors import InputError
from newszoo.hub.places import Unreachable
from newszoo.manifest import MANIFEST
from newszoo.tables.writer import replacing


def cache_folder() -> Path:
    usual = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache") / "newszoo"
    return Path(os.environ.get("NEWSZOO_CACHE") or usual).expanduser().absolute()


class Slot:
    """The cache's place for one source. Its `key` may hold a password, so only a hash of it is written."""

    def __init__(self, key: str) -> None:
        self.root, name = cache_folder(), hashlib.sha256(key.encode(errors="replace")).hexdigest()[:24]
        self._pointer, self._work = self.root / "sources" / name, self.root / "partial" / name

    def stored(self, digest: str) -> Path:
        return self.root / "models" / digest[:24]

    @property
    def folder(self) -> Path | None:
        """What this source gave when it was last pulled."""
        with suppress(OSError):
            if (folder := self.stored(self._pointer.read_text("ascii"))).is_dir():
                return folder
        return None

    @contextmanager
    def working(self) -> Iterator[Path]:
        """A folder that no other process is using. It outlasts only an interruption, so that the next try resumes."""
        from filelock import FileLock

        created = [folder for folder in self._work.parents if not folder.exists()]
        try:
            self._work.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(f"{self._work}.lock"):
                self._work.mkdir(exist_ok=True)
                try:
                    yield self._work
                except (Unreachable, KeyboardInterrupt):
                    if not any(path.stat().st_size for path in self._work.rglob("*") if path.is_file()):
                        shutil.rmtree(self._work)
                    raise
                except BaseException:
                    shutil.rmtree(self._work, ignore_errors=True)
                    raise
                shutil.rmtree(self._work, ignore_errors=True)
        except OSError as error:
            raise InputError(f"Cannot write in {self.root}: {error.strerror}. Set NEWSZOO_CACHE to a folder.") from None
        finally:
            for folder in created:
                with suppress(OSError):
                    folder.rmdir()

    def keep(self, checked: Path) -> Path:
        """Take in a checkpoint, in place of any damaged copy."""
        folder = self.stored(sha256_of(checked / MANIFEST))
        folder.parent.mkdir(exist_ok=True)
        if checked != folder:
            shutil.rmtree(folder, ignore_errors=True)
            checked.rename(folder)
        with replacing(self._pointer) as partial:
            partial.write_text(folder.name, "ascii")
        return folder
