"""Data that only training takes: `datasets` names and objects, and folders of splits."""

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import datasets

from newszoo.errors import InputError, listing
from newszoo.tables.reader import Data

DEV_NAMES = ("dev", "validation", "valid", "val")
_HUB_NAME = re.compile(r"(?:hf://datasets/)?([\w-][\w.-]*/[\w-]+)")


def with_dev(data: Any, dev: Any) -> tuple[Data, Data | None]:
    """The training rows, and the dev rows: those given, else those that come with the data."""
    if isinstance(data, str | os.PathLike):
        data = _open(data)
    if isinstance(data, Mapping) and not isinstance(data, datasets.Dataset):
        if "train" not in data:
            raise InputError(
                f"The data has no train split, only {listing(data)}. Pass one split, or a list of records."
            )
        data, dev = (
            data["train"],
            next((data[name] for name in DEV_NAMES if name in data), None) if dev is None else dev,
        )
    return _records(data), _records(dev)


def _open(name: str | os.PathLike[str]) -> Any:
    path = Path(name).expanduser()
    if any((path / marker).is_file() for marker in ("dataset_dict.json", "dataset_info.json")):
        return datasets.load_from_disk(str(path))
    if path.is_dir():
        splits: dict[str, list[Path]] = {}
        for file in sorted(filter(Path.is_file, path.iterdir())):
            splits.setdefault(file.name.split(".")[0].lower(), []).append(file)
        if rivals := [
            file.name for key in ("train", *DEV_NAMES) if len(splits.get(key, ())) > 1 for file in splits[key]
        ]:
            raise InputError(f"{path} holds {listing(rivals)}. Name the file to train on, and the --dev file.")
        return {key: files[0] for key, files in splits.items()} if "train" in splits else path
    # A mistyped path in a folder that exists is never sent to the Hub.
    hub = _HUB_NAME.fullmatch(name) if isinstance(name, str) else None
    if path.exists() or not hub or path.parent.is_dir():
        return name
    try:
        return datasets.load_dataset(hub[1])
    except Exception as error:  # The Hub client's errors share no narrower base.
        raise InputError(f"{name} is no file, and no dataset that can be loaded ({error}). Check the name.") from None


def _records(data: Any) -> Any:
    return _with_label_names(data) if isinstance(data, datasets.Dataset | datasets.IterableDataset) else data


def _with_label_names(data: datasets.Dataset | datasets.IterableDataset) -> Iterator[dict[str, Any]]:
    """A ClassLabel column holds numbers, and -1 for no label."""
    kinds = {column: getattr(kind, "feature", kind) for column, kind in (data.features or {}).items()}
    names = {
        column: dict(enumerate(kind.names)) for column, kind in kinds.items() if isinstance(kind, datasets.ClassLabel)
    }
    for row in data.with_format(None):
        for column, known in names.items():
            row[column] = list(map(known.get, row[column])) if isinstance(row[column], list) else known.get(row[column])
        yield row
