"""Publish the starter checkpoints and their index to a hub repository, or to a folder for a static site.

python scripts/publish.py (hf://ORG/REPO[@BRANCH] | FOLDER) [--public] [--built]

Users then set NEWSZOO_CATALOGUE to that repository, or to the folder's URL.
"""

import argparse
import sys
import tempfile
from pathlib import Path

from newszoo import InputError
from newszoo.checkpoint import open_checkpoint, sha256_of
from newszoo.hub.catalogue import INDEX, INDEX_VERSION, Index, entries
from newszoo.hub.places import Local, Repository, locate
from newszoo.hub.pushing import copy_checkpoint, upload
from newszoo.manifest import MANIFEST


def write_site(folder: Path, built: bool) -> None:
    chosen = [entry for entry, _ in entries("").values() if built or not entry.encoder]
    for entry in chosen:
        copy = copy_checkpoint(open_checkpoint(entry.name), folder / entry.name)
        entry.source, entry.sha256, entry.encoder = entry.name, sha256_of(copy / MANIFEST), None
    index = Index(format_version=INDEX_VERSION, models=chosen)
    (folder / INDEX).write_text(index.model_dump_json(indent=1, exclude_none=True), "utf-8")


def publish(target: str, public: bool, built: bool) -> str:
    place = locate(target)
    if isinstance(place, Local):
        write_site(place.path, built)
        return str(place)
    if not isinstance(place, Repository):
        raise InputError(f"Cannot upload to {place}. Publish to a folder, and serve that folder at the URL.")
    with tempfile.TemporaryDirectory() as folder:
        write_site(Path(folder), built)
        files = {path.relative_to(folder).as_posix(): path for path in Path(folder).rglob("*") if path.is_file()}
        return upload(files, place, public)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("target")
    parser.add_argument("--public", action="store_true", help="make a new repository public")
    parser.add_argument(
        "--built", action="store_true", help="add the zero-shot models whole, so that nobody builds them"
    )
    try:
        print(publish(**vars(parser.parse_args())))
    except InputError as error:
        sys.exit(f"error: {error}")
