"""`newszoo predict`."""

from pathlib import Path
from typing import Annotated

import typer

import newszoo
from newszoo.cli.options import Columns, Ignore, MinPrecision, Model, chosen, table_options
from newszoo.cli.output import emit, refuse_overwriting
from newszoo.errors import InputError


def predict(
    model: Model,
    file: Annotated[Path | None, typer.Argument(metavar="[FILE]", help="A table, or - for standard input.")] = None,
    texts: Annotated[list[str] | None, typer.Option("--text", metavar="TEXT", help="A text, in place of FILE.")] = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Write .jsonl, .json, .csv or .tsv.")] = None,
    top: Annotated[int | None, typer.Option(metavar="K", help="Entries in each ranking; 3 by default.")] = None,
    min_precision: MinPrecision = None,
    explain: Annotated[bool, typer.Option("--explain", help="Show what each answer rests on.")] = False,
    columns: Columns = None,
    ignore: Ignore = None,
) -> None:
    """Give a prediction for each row of a table."""
    if (file is None) == (texts is None):
        raise InputError("Give either a FILE or --text TEXT.")
    refuse_overwriting(out, file)
    options = table_options(columns, ignore) | chosen(top=top, min_precision=min_precision, explain=explain)
    emit(newszoo.load(model).stream(file or texts or [], **options), out)
