"""`newszoo export`."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from newszoo.cli.options import Model

log = logging.getLogger(__name__)


def export(
    model: Model,
    out: Annotated[Path, typer.Option(metavar="FILE", help="An .onnx file; for word vectors also .txt, .vec or .bin.")],
    shrink: Annotated[bool, typer.Option(help="Store large tables in 8 bits.")] = True,
) -> None:
    """Write a whole model as one ONNX file, or its word vectors in a word2vec format."""
    from newszoo.embed import word2vec
    from newszoo.export import to_onnx

    if word2vec.suffix_of(out := out.expanduser()) in word2vec.SUFFIXES:
        from newszoo.embed.predictor import load_vectors

        load_vectors(model).save_word2vec(out)
    else:
        to_onnx(model, out, shrink=shrink)
    log.info("Wrote %s (%.1f MB)", out, out.stat().st_size / 1e6)
