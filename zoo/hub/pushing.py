"""Put a checkpoint where others can pull it."""

import os
import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path

from newszoo.checkpoint import Checkpoint, open_checkpoint
from newszoo.errors import InputError
from newszoo.hub import archives
from newszoo.hub.places import Local, Repository, hub_error, locate
from newszoo.tables.writer import replacing


def push(
    model: str | os.PathLike[str],
    target: str | os.PathLike[str],
    *,
    public: bool = False,
    with_user_data: bool = False,
    token: str | None = None,
) -> str:
    """Copy a checkpoint to a hub repository, a new folder or a new archive, and return its address there.

    A repository that has to be made is private unless `public`.
    """
    place, checkpoint = locate(target, token), open_checkpoint(model)
    if checkpoint.manifest.holds_user_data and not with_user_data:
        raise InputError(
            f"{model} holds titles or records from its training data. To share them, add --with-user-data."
        )
    checkpoint.verified()
    if isinstance(place, Repository):
        return upload({path.name: path for path in checkpoint.paths}, place, public)
    if not isinstance(place, Local):
        raise InputError(f"Cannot upload to {place}. Push to a folder, and serve that folder at the URL.")
    if archives.stem_of(place.name) is None:
        return str(copy_checkpoint(checkpoint, place.path))
    if place.path.exists():
        raise InputError(f"{place} exists. Remove it, or choose another name.")
    with replacing(place.path) as partial:
        archives.pack(checkpoint.paths, partial, place.name)
    return str(place)


def upload(files: Mapping[str, Path], place: Repository, public: bool) -> str:
    """One commit, so that nobody pulls half of it. Returns the address of that commit."""
    from huggingface_hub import CommitOperationAdd, HfApi

    hub = HfApi(token=place.token)
    additions = [CommitOperationAdd("/".join([*place.folders, name]), path) for name, path in files.items()]
    try:
        hub.create_repo(place.repository, private=not public, exist_ok=True)
        if place.revision:
            hub.create_branch(place.repository, branch=place.revision, exist_ok=True)
        commit = hub.create_commit(place.repository, additions, commit_message="Add a model", revision=place.revision)
    except Exception as error:  # The client's errors share no narrower base.
        raise hub_error(place, error) from None
    return str(Repository(place.repository, place.folders, commit.oid))


def copy_checkpoint(checkpoint: Checkpoint, out: Path) -> Path:
    """Only the files of the manifest, into a new or empty folder, all at once."""
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(f"{out} exists, and is no empty folder. Remove it, or choose another.")
    try:
        out.absolute().parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=f".{out.name}.", dir=out.absolute().parent) as scratch:
            (staging := Path(scratch, "checkpoint")).mkdir()
            for path in checkpoint.paths:
                shutil.copyfile(path, staging / path.name)
            staging.replace(out)
    except OSError as error:
        raise InputError(f"Cannot write {out}: {error.strerror}. Choose another place.") from None
    return out
