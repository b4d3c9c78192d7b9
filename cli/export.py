"""`newszoo export`."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from newszoo.cli.options import Model

log = logging.getLogger(__name__)


def export(
    model: Model,
    out: Annotated[Path, typer.Option(metavar="FILE.onnx", help="The file to write.")],
    shrink: Annotated[bool, typer.Option(help="Store large tables in 8 bits.")] = True,
) -> None:
    """Write a whole model as one ONNX file, for use in other apps."""
    from newszoo.export import to_onnx

    written = to_onnx(model, out, shrink=shrink)
    log.info("Wrote %s (%.1f MB)", written, written.stat().st_size / 1e6)
