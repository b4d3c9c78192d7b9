"""`newszoo serve`."""

import logging
import os
from pathlib import Path
from typing import Annotated

import typer

from newszoo.cli.options import State, chosen


def serve(
    models: Annotated[
        list[str] | None, typer.Argument(metavar="[MODEL]...", help="Each is MODEL, NAME=MODEL or NAME@VERSION=MODEL.")
    ] = None,
    host: Annotated[str, typer.Option(metavar="H", help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(metavar="P", min=0, max=65535, help="The port; 0 takes a free one.")] = 8000,
    train: Annotated[bool, typer.Option("--train", help="Take uploads and training jobs too.")] = False,
    store: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Keeps models and jobs; with --train, newszoo-store.")
    ] = None,
    state: State = None,
    workers: Annotated[int, typer.Option(metavar="N", min=1, max=256, help="Processes that answer.")] = 1,
    queue: Annotated[int | None, typer.Option(metavar="N", min=1, help="Requests that may wait in each.")] = None,
    device: Annotated[str | None, typer.Option(metavar="D", help="auto, cpu or cuda, for predictions.")] = None,
    token: Annotated[
        str | None, typer.Option(metavar="TEXT", envvar="NEWSZOO_TOKEN", help="Lets a caller predict.")
    ] = None,
    admin_token: Annotated[
        str | None, typer.Option(metavar="TEXT", envvar="NEWSZOO_ADMIN_TOKEN", help="Lets a caller do everything.")
    ] = None,
    allow_hosts: Annotated[
        list[str] | None, typer.Option("--allow-host", metavar="NAME", help="A further name of this server.")
    ] = None,
    allow_encoders: Annotated[
        list[str] | None, typer.Option("--allow-encoder", metavar="NAME", help="A further encoder for jobs.")
    ] = None,
) -> None:
    """Answer predictions over HTTP, with a web console. With --train, train and publish models too."""
    from newszoo.serve import run

    # A server's log is no place for a remark on each request.
    logging.getLogger("newszoo").setLevel(logging.WARNING)
    for part in ("serve", "hub"):
        logging.getLogger(f"newszoo.{part}").setLevel(logging.INFO)
    if device:
        os.environ["NEWSZOO_DEVICE"] = device
    access = chosen(token=token, admin_token=admin_token, allow_hosts=allow_hosts, allow_encoders=allow_encoders)
    run(models or (), host, port, state, workers=workers, **chosen(train=train, store=store, queue=queue), **access)
