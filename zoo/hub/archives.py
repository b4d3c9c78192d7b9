"""A checkpoint as one zip or tar file."""

import shutil
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import IO, Any, NamedTuple

from newszoo import limits
from newszoo.errors import InputError
from newszoo.hub.places import too_large
from newszoo.manifest import MANIFEST

SUFFIXES = (".zip", ".tar", ".tar.gz", ".tgz")


class Member(NamedTuple):
    name: str
    size: int
    is_link: bool
    open: Callable[[], IO[bytes] | Any]


def stem_of(name: str) -> str | None:
    """An archive's name without its ending; None for any other name."""
    return next((name[: -len(suffix)] for suffix in SUFFIXES if name.lower().endswith(suffix)), None)


def unpack(path: Path, folder: Path, source: object) -> None:
    """Write the files that lie beside the archive's manifest. Only their last names are used."""
    try:
        with zipfile.ZipFile(path) if str(source).lower().endswith(".zip") else tarfile.open(path) as archive:
            for name, member in _beside_manifest(_members(archive), source).items():
                with member.open() as content, (folder / name).open("wb") as file:
                    shutil.copyfileobj(content, file)
    except (zipfile.BadZipFile, tarfile.TarError, zlib.error, EOFError, RuntimeError) as error:
        cause = str(error).splitlines()[0].rstrip(":")
        raise InputError(f"{source} is damaged or no archive ({cause}). Get it again.") from None


def _members(archive: zipfile.ZipFile | tarfile.TarFile) -> Iterator[Member]:
    if isinstance(archive, zipfile.ZipFile):
        for info in (each for each in archive.infolist() if not each.is_dir()):
            is_link = stat.S_ISLNK(info.external_attr >> 16)
            yield Member(info.filename, info.file_size, is_link, partial(archive.open, info))
    else:
        for entry in (each for each in archive if not each.isdir()):
            yield Member(entry.name, entry.size, not entry.isfile(), partial(archive.extractfile, entry))


def _beside_manifest(members: Iterator[Member], source: object) -> dict[str, Member]:
    folders: dict[PureWindowsPath, dict[str, Member]] = {}
    total = 0
    for member in members:
        # A Windows path knows both kinds of slash, and drives.
        path = PureWindowsPath(member.name)
        if member.is_link or path.anchor or ".." in path.parts or ":" in path.name:
            raise InputError(f"{source}: {member.name!r} leads outside the archive's folder, so nothing was unpacked.")
        if (total := total + member.size) > limits.CHECKPOINT_BYTES:
            raise too_large(f"{source}, unpacked,", limits.CHECKPOINT_BYTES)
        folders.setdefault(path.parent, {})[path.name] = member
    checkpoints = [files for files in folders.values() if MANIFEST in files]
    if len(checkpoints) != 1:
        raise InputError(f"{source} has {len(checkpoints)} files named {MANIFEST}. An archive holds one checkpoint.")
    return checkpoints[0]


def pack(files: list[Path], out: Path, name: str) -> None:
    """Write an archive of the kind that `name` ends in, with the files in a folder of that name."""
    inside = {f"{stem_of(name)}/{path.name}": path for path in files}
    if name.lower().endswith(".zip"):
        with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as zipped:
            for member, path in inside.items():
                zipped.write(path, member)
        return
    with tarfile.open(out, "w" if name.lower().endswith(".tar") else "w:gz") as archive:
        for member, path in inside.items():
            # A bare entry tells nothing of the user's account.
            entry = tarfile.TarInfo(member)
            entry.size = path.stat().st_size
            with path.open("rb") as content:
                archive.addfile(entry, content)
