"""`newszoo update`."""

from pathlib import Path
from typing import Annotated

import typer

import newszoo
from newszoo.cli.options import Columns, File, Ignore, Model, table_options
from newszoo.cli.output import emit


def update(
    model: Model,
    file: File,
    state: Annotated[Path, typer.Option(metavar="DIR", help="The folder that holds the updates; made if need be.")],
    remove: Annotated[bool, typer.Option("--remove", help="Remove these ids, or these users.")] = False,
    columns: Columns = None,
    ignore: Ignore = None,
) -> None:
    """Add records to a model, or remove them, without training again."""
    from newszoo.predictor import LivePredictor

    live = newszoo.load(model, state)
    assert isinstance(live, LivePredictor)
    emit([live.update(file, remove=remove, **table_options(columns, ignore))])
