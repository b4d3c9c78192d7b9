"""`newszoo push`."""

from typing import Annotated

import typer

from newszoo.cli.options import Model, Token
from newszoo.cli.output import emit


def push(
    model: Model,
    target: Annotated[str, typer.Argument(metavar="TARGET", help="hf://ORG/REPO[@BRANCH], a folder or a .zip file.")],
    public: Annotated[bool, typer.Option("--public", help="Make a new repository public.")] = False,
    with_user_data: Annotated[bool, typer.Option("--with-user-data", help="Even if it holds your records.")] = False,
    token: Token = None,
) -> None:
    """Put a checkpoint where others can pull it."""
    from newszoo import hub

    emit([{"address": hub.push(model, target, public=public, with_user_data=with_user_data, token=token)}])
