"""`newszoo serve`."""

from typing import Annotated

import typer

from newszoo.cli.options import State


def serve(
    models: Annotated[list[str], typer.Argument(metavar="MODEL...", help="Checkpoint folders, served by name.")],
    host: Annotated[str, typer.Option(metavar="H", help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(metavar="P", min=0, max=65535, help="The port; 0 takes a free one.")] = 8000,
    state: State = None,
) -> None:
    """Answer predictions over HTTP."""
    from newszoo.serve import run

    run(models, host=host, port=port, state=state)
