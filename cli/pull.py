"""`newszoo pull`."""

from pathlib import Path
from typing import Annotated

import typer

from newszoo.cli.options import Catalogue, Token
from newszoo.cli.output import emit


def pull(
    source: Annotated[str, typer.Argument(metavar="SOURCE", help="A name, hf://ORG/REPO[@REV], a URL or a path.")],
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Copy it to this new folder too.")] = None,
    catalogue: Catalogue = None,
    token: Token = None,
) -> None:
    """Download a checkpoint, check it, and keep it for use with no network."""
    from newszoo import hub

    found = hub.pull(source, out, catalogue=catalogue, token=token)
    emit([{"model": found.name, "task": found.manifest.task, "folder": str(found.folder)}])
