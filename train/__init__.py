"""Training: `fit` takes a table and leaves a checkpoint."""

import logging
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import newszoo
from newszoo.config import read_settings
from newszoo.errors import require
from newszoo.registry import Task
from newszoo.tables.reader import Data
from newszoo.train.destination import Destination

if TYPE_CHECKING:
    from newszoo.predictor import Predictor

log = logging.getLogger(__name__)


def fit(
    task: str,
    data: Data,
    *,
    out: str | os.PathLike[str],
    dev: Data | None = None,
    categories: Data | None = None,
    unlabelled: Data | None = None,
    articles: Data | None = None,
    columns: Mapping[str, str] | None = None,
    ignore: Iterable[str] = (),
    config: str | os.PathLike[str] | Mapping[str, Any] | None = None,
    resume: bool = False,
    overwrite: bool = False,
    **settings: Any,
) -> "Predictor":
    """Train a model, write its checkpoint to `out`, and return it loaded.

    `data` and `dev` are paths, records, data frames or `datasets` objects; `data` may also name a dataset on
    the Hugging Face Hub. `config` is a file or a mapping of settings. Further keywords are settings too, such as
    `preset`, `seed` or `epochs`, and win over it. Under a launcher, every process makes this same call.
    """
    parts = Task(task)
    given = config if isinstance(config, Mapping) else read_settings(Path(config)) if config else {}
    resolved = parts.config.resolve({**given, **settings})
    schema = parts.schema.using(columns, ignore)
    destination = Destination(out, overwrite=overwrite, resume=resume)
    require("train", "Training")

    from newszoo.train.recipe import Job
    from newszoo.train.run import run
    from newszoo.train.sources import with_dev

    named = {"categories": categories, "unlabelled": unlabelled, "articles": articles}
    for name in (x for x in named if named[x] is not None and x not in resolved.tables):
        log.warning("--%s is not used in training %s", name, task)
    tables = {name: table for name in resolved.tables if (table := named[name]) is not None}
    run(task, Job(*with_dev(data, dev), tables, schema, resolved), destination)
    return newszoo.load(destination.checkpoint)
