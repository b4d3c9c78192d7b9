"""`newszoo served`: the models of a running server."""

from typing import Annotated, Any

import typer

from newszoo.cli.options import AdminToken, Model, Server, connect
from newszoo.cli.output import emit

app = typer.Typer(help="List, add, swap and roll back the models of a running server.", no_args_is_help=True)
Name = Annotated[str, typer.Argument(metavar="NAME", help="A served model.")]


def _emit(*models: dict[str, Any]) -> None:
    emit(
        {key: model[key] for key in ("model", "task", "version")}
        | {"versions": [x["version"] for x in model["versions"]]}
        for model in models
    )


def _call(server: str | None, token: str | None, method: str, *path: str, **body: str) -> dict[str, Any]:
    from newszoo.serve.client import model_path

    return connect(server, token).call(method, model_path(*path), body or None)


@app.command("list")
def list_served(server: Server = None, token: AdminToken = None) -> None:
    """List the models, each with its live version."""
    _emit(*connect(server, token).call("GET", "/v1/models")["models"])


@app.command()
def add(
    name: Name,
    model: Model,
    version: Annotated[str | None, typer.Option(metavar="NAME", help="What to call this version.")] = None,
    live: Annotated[bool, typer.Option(help="Swap to it at once.")] = True,
    server: Server = None,
    token: AdminToken = None,
) -> None:
    """Send a checkpoint from this machine to a server that has a --store."""
    _emit(connect(server, token).add(name, model, version, live))


@app.command()
def swap(
    name: Name,
    version: Annotated[str, typer.Argument(metavar="VERSION")],
    server: Server = None,
    token: AdminToken = None,
) -> None:
    """Make a version live."""
    _emit(_call(server, token, "POST", name, "live", version=version))


@app.command()
def rollback(name: Name, server: Server = None, token: AdminToken = None) -> None:
    """Return to the version that was live before."""
    _emit(_call(server, token, "POST", name, "rollback"))


@app.command()
def reload(name: Name, server: Server = None, token: AdminToken = None) -> None:
    """Swap to what the folder that the server was started with holds now."""
    _emit(_call(server, token, "POST", name, "reload"))


@app.command()
def delete(
    name: Name,
    version: Annotated[str | None, typer.Option(metavar="NAME", help="Only this version.")] = None,
    server: Server = None,
    token: AdminToken = None,
) -> None:
    """Remove a model with all of its versions, or one version that is not live."""
    _call(server, token, "DELETE", name, *(() if version is None else ("versions", version)))
