"""From what a user calls a model to a checked folder on this machine."""

import logging
import os
import shutil
import subprocess
import sys
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path

from newszoo import limits
from newszoo.checkpoint import Checkpoint, read_manifest, sha256_of
from newszoo.errors import InputError, listing, require
from newszoo.hub import archives
from newszoo.hub.cache import Slot
from newszoo.hub.catalogue import STARTERS, Entry, chosen_address, entries
from newszoo.hub.places import Local, Place, Repository, Unreachable, locate
from newszoo.hub.pushing import copy_checkpoint
from newszoo.manifest import MANIFEST

log = logging.getLogger(__name__)
Source = str | os.PathLike[str]


def pull(
    source: Source, out: Source | None = None, *, catalogue: Source | None = None, token: str | None = None
) -> Checkpoint:
    """Get what a source holds now, check it, and keep it in the cache. `out` names a new folder for a copy."""
    checkpoint = find(source, refresh=True, catalogue=catalogue, token=token)
    return checkpoint if out is None else Checkpoint(copy_checkpoint(checkpoint, Path(out).expanduser()))


def find(
    source: Source, refresh: bool = False, catalogue: Source | None = None, token: str | None = None
) -> Checkpoint:
    """Without `refresh`, a source that has been pulled before is not asked again."""
    place = locate(source, token)
    if isinstance(place, Local) and not place.path.exists():
        return _by_name(os.fspath(source), refresh, chosen_address(catalogue), token)
    place = place.parent if place.name == MANIFEST else place
    key = str(source)
    if isinstance(place, Local):
        if place.path.is_file() and archives.stem_of(place.name) is None:
            raise InputError(f"{source} is a file, and no zip or tar archive. Give a checkpoint's folder.")
        if place.path.is_dir() and not refresh:
            return Checkpoint(place.path)
        key = f"{place} {place.path.stat().st_mtime_ns} {place.path.stat().st_size}"
    slot, name = Slot(key), archives.stem_of(place.name) or place.name
    folder = None if refresh else slot.folder
    return Checkpoint(folder or _fetch(place, slot, None), name)


def _by_name(name: str, refresh: bool, address: str, token: str | None) -> Checkpoint:
    if Path(name).name != name:
        raise InputError(f"{name}: there is no such folder. Give the one that `newszoo train --out` wrote.")
    slot = Slot(f"{address} {name}")
    if address and not refresh and slot.folder:
        return Checkpoint(slot.folder, name)
    try:
        known = entries(address, token)
    except Unreachable as error:
        if refresh or name not in (known := entries("")):
            raise
        log.warning("Using the package's own %s. %s", name, error)
    if name not in known:
        raise InputError(
            f"{name}: there is no such folder, and no such model in the catalogue. Give the folder that "
            f"`newszoo train --out` wrote, or one of {listing(get_close_matches(name, known) or known)}."
        )
    entry, place = known[name]
    if entry.encoder:
        return Checkpoint(_built(entry, refresh), name)
    if isinstance(place, Local) and place.parent == STARTERS:
        return Checkpoint(place.path, name)
    return Checkpoint(_fetch(place, slot, entry.sha256), name)


def _built(entry: Entry, refresh: bool) -> Path:
    """Join a head that the package holds to its encoder. A process of its own keeps torch out of this one."""
    slot = Slot(f"{entry.sha256} {entry.encoder}")
    if not (slot.folder and (not refresh or _is_whole(slot.folder))):
        require("train", f"{entry.name} is built once from {entry.encoder}, which")
        with slot.working() as work:
            if not (slot.folder and _is_whole(slot.folder)):
                log.info("Building %s from %s. This is done once.", entry.name, entry.encoder)
                head, out = STARTERS.path / entry.source, work / "checkpoint"
                command = [sys.executable, "-P", "-m", "newszoo.train.heads", str(head), str(entry.encoder), str(out)]
                result = subprocess.run(command, stdout=subprocess.PIPE, encoding="utf-8")
                if result.returncode:
                    raise InputError(f"Cannot build {entry.name}. {result.stdout.strip()}")
                slot.keep(out)
    assert slot.folder
    return slot.folder


def _is_whole(folder: Path) -> bool:
    with suppress(InputError):
        return bool(Checkpoint(folder))
    return False


def _fetch(place: Place, slot: Slot, digest: str | None) -> Path:
    """`digest` is the hash that the manifest must have."""
    with slot.working() as work:
        folder, origin = work / "checkpoint", place
        folder.mkdir(exist_ok=True)
        if archives.stem_of(place.name) is not None and not (isinstance(place, Repository) and not place.folders):
            origin = Local(work / "unpacked")
            _unpack(place, work / "archive", origin.path)
        origin = origin.pinned(MANIFEST)
        (folder / MANIFEST).unlink(missing_ok=True)
        (origin / MANIFEST).fetch(folder / MANIFEST, limits.MANIFEST_BYTES)
        manifest, found = read_manifest(folder, place), sha256_of(folder / MANIFEST)
        if digest not in (None, found):
            raise InputError(
                f"{place}: its manifest does not have the SHA-256 that the catalogue gives. Tell its owner."
            )
        if _is_whole(slot.stored(found)):
            return slot.keep(slot.stored(found))
        for name, expected in manifest.files.items():
            _fetch_file(origin / name, folder / name, expected, place)
        for stray in {path.name for path in folder.iterdir()} - {MANIFEST, *manifest.files}:
            (folder / stray).unlink()
        checkpoint = Checkpoint(folder, shown=place)
        checkpoint.verified()
        return slot.keep(folder)


def _unpack(place: Place, archive: Path, folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    (place.parent.pinned(place.name) / place.name if isinstance(place, Repository) else place).fetch(archive)
    archives.unpack(archive, folder, place)


def _fetch_file(origin: Place, target: Path, expected: str, source: Place) -> None:
    """What an earlier try left may be of another version, so a resumed file gets a second chance."""
    if target.exists():
        if sha256_of(target) != expected:
            origin.fetch(target)
        if sha256_of(target) == expected:
            return
        target.unlink()
    origin.fetch(target)
    if sha256_of(target) != expected:
        raise InputError(f"{source}: {target.name} does not match its SHA-256, so nothing was kept. Tell its owner.")
