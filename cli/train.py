"""`newszoo train`."""

from pathlib import Path
from typing import Annotated

import typer

from newszoo.cli.options import Columns, Ignore, chosen, pairs, table_options


def train(
    task: Annotated[str, typer.Argument(metavar="TASK", help="What to learn: classify.")],
    data: Annotated[str, typer.Argument(metavar="DATA", help="A table, a folder or a dataset's name.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The checkpoint folder to write.")],
    dev: Annotated[Path | None, typer.Option(metavar="FILE", help="Dev rows; else some are held out.")] = None,
    preset: Annotated[str | None, typer.Option(metavar="NAME", help="For classify: fast, paper or esim.")] = None,
    settings: Annotated[list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="One setting.")] = None,
    config: Annotated[Path | None, typer.Option(metavar="FILE", help="Settings in TOML, JSON or YAML.")] = None,
    columns: Columns = None,
    ignore: Ignore = None,
    categories: Annotated[Path | None, typer.Option(metavar="FILE", help="Names, explanations, parents.")] = None,
    seed: Annotated[int | None, typer.Option(metavar="N", help="Fixes every random choice.")] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Go on from an interrupted run.")] = False,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the checkpoint in DIR.")] = False,
) -> None:
    """Train a model on a table, and write its checkpoint."""
    from newszoo.config import read_settings
    from newszoo.train import fit

    given = (read_settings(config) if config else {}) | pairs(settings, "--set") | chosen(preset=preset, seed=seed)
    options = table_options(columns, ignore)
    fit(
        task, data, out=out, dev=dev, categories=categories, config=given, resume=resume, overwrite=overwrite, **options
    )
