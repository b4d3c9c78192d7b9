"""`newszoo train`."""

from pathlib import Path
from typing import Annotated

import typer

from newszoo.cli import options as shared
from newszoo.cli.options import Categories, Columns, Ignore, Overwrite, Settings, chosen, pairs, table_options
from newszoo.registry import TASKS


def train(
    task: Annotated[str, typer.Argument(metavar="TASK", help=f"One of {', '.join(TASKS)}.")],
    data: Annotated[str, typer.Argument(metavar="DATA", help="A table, a folder or a dataset's name.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The checkpoint folder to write.")],
    dev: shared.Dev = None,
    preset: shared.Preset = None,
    settings: Settings = None,
    config: Annotated[Path | None, typer.Option(metavar="FILE", help="Settings in TOML, JSON or YAML.")] = None,
    columns: Columns = None,
    ignore: Ignore = None,
    categories: Categories = None,
    vectors: Annotated[str | None, typer.Option(metavar="MODEL", help="Existing vectors, or a word2vec file.")] = None,
    encoder: Annotated[str | None, typer.Option(metavar="NAME", help="A transformers encoder, or its folder.")] = None,
    init: Annotated[str | None, typer.Option(metavar="MODEL", help="A model to start from.")] = None,
    teacher: Annotated[str | None, typer.Option(metavar="MODEL", help="classify: labels rows that have none.")] = None,
    unlabelled: shared.Unlabelled = None,
    articles: shared.Articles = None,
    lexicon: Annotated[Path | None, typer.Option(metavar="FILE", help="sentiment: words and their labels.")] = None,
    audience: shared.Audience = None,
    interests: shared.Interests = None,
    seed: shared.Seed = None,
    resume: Annotated[bool, typer.Option("--resume", help="Go on from an interrupted run.")] = False,
    overwrite: Overwrite = False,
) -> None:
    """Train a model on a table, and write its checkpoint."""
    from newszoo.config import read_settings
    from newszoo.train import fit

    given = (read_settings(config) if config else {}) | pairs(settings, "--set")
    given |= chosen(preset=preset, seed=seed, vectors=vectors, encoder=encoder, init=init, teacher=teacher)
    given |= chosen(lexicon=lexicon, audience=audience, interests=interests)
    options = table_options(columns, ignore)
    options |= chosen(dev=dev, categories=categories, unlabelled=unlabelled, articles=articles)
    fit(task, data, out=out, config=given, resume=resume, overwrite=overwrite, **options)
