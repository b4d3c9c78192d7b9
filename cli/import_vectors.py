"""`newszoo import`."""

from pathlib import Path
from typing import Annotated

import typer

from newszoo.cli.options import Overwrite, Settings, pairs


def import_vectors(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="word2vec text, or binary if it ends in .bin.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The checkpoint folder to write.")],
    settings: Settings = None,
    overwrite: Overwrite = False,
) -> None:
    """Make an embed checkpoint of word vectors that were trained elsewhere."""
    from newszoo.train import fit

    fit("embed", [], out=out, config=pairs(settings, "--set"), vectors=file, overwrite=overwrite)
