"""`newszoo keywords`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from newszoo.cli.options import (
    Columns,
    Dictionary,
    Ignore,
    OptionalFile,
    Out,
    SegmenterName,
    Texts,
    file_or_texts,
    table_options,
)
from newszoo.cli.output import emit, refuse_overwriting


def keywords(
    file: OptionalFile = None,
    texts: Texts = None,
    method: Annotated[str, typer.Option(metavar="NAME", help="tfidf or textrank.")] = "tfidf",
    top: Annotated[int, typer.Option(metavar="K", help="Keywords for each article.")] = 10,
    sentences: Annotated[int, typer.Option(metavar="K", help="Key sentences for each article.")] = 3,
    lead: Annotated[float, typer.Option(metavar="W", help="tfidf: extra weight of the opening words.")] = 2,
    segmenter: SegmenterName = "rjieba",
    dictionary: Dictionary = None,
    stop_words: Annotated[Path | None, typer.Option(metavar="FILE", help="More stop words, one a line.")] = None,
    vectors: Annotated[str | None, typer.Option(metavar="MODEL", help="Compare sentences by these vectors.")] = None,
    out: Out = None,
    columns: Columns = None,
    ignore: Ignore = None,
) -> None:
    """Find each article's keywords and key sentences."""
    from newszoo.keywords.extraction import find_keywords

    for source in (file, dictionary, stop_words):
        refuse_overwriting(out, source)
    words: dict[str, Any] = {"segmenter": segmenter, "dictionary": dictionary, "stop_words": stop_words}
    options: dict[str, Any] = words | {"vectors": vectors} | table_options(columns, ignore)
    emit(
        find_keywords(file_or_texts(file, texts), method=method, top=top, sentences=sentences, lead=lead, **options),
        out,
    )
