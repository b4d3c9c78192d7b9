"""`newszoo terms`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from newszoo.cli.options import Columns, Dictionary, Ignore, Out, SegmenterName, table_options
from newszoo.cli.output import emit, refuse_overwriting


def terms(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A table of articles and their categories.")],
    top: Annotated[int, typer.Option(metavar="K", min=1, help="Terms for each category.")] = 20,
    by: Annotated[
        str, typer.Option(metavar="MEASURE", help="chi_square, mutual_information or document_frequency.")
    ] = "chi_square",
    stop_words: Annotated[int, typer.Option(metavar="K", min=0, help="Stop-word candidates to add.")] = 20,
    segmenter: SegmenterName = "rjieba",
    dictionary: Dictionary = None,
    label_separator: Annotated[str | None, typer.Option(metavar="TEXT", help="Splits a cell into labels.")] = None,
    out: Out = None,
    columns: Columns = None,
    ignore: Ignore = None,
) -> None:
    """Rank the words that mark each category, and suggest stop words."""
    from newszoo.classify.terms import find_terms

    refuse_overwriting(out, file)
    words: dict[str, Any] = {"segmenter": segmenter, "dictionary": dictionary, "label_separator": label_separator}
    emit(find_terms(file, top=top, by=by, stop_words=stop_words, **words, **table_options(columns, ignore)), out)
