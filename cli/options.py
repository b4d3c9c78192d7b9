"""Arguments that several commands take."""

from typing import Annotated, Any

import typer

from newszoo.errors import InputError

Model = Annotated[str, typer.Argument(metavar="MODEL", help="A checkpoint folder.")]
Columns = Annotated[list[str] | None, typer.Option("--column", metavar="ROLE=NAME", help="The column for a role.")]
Ignore = Annotated[list[str] | None, typer.Option("--ignore", metavar="NAME", help="A column to leave out.")]
MinPrecision = Annotated[
    float | None, typer.Option(metavar="P", help="Abstain where needed for this share of answers to be right.")
]


def pairs(given: list[str] | None, option: str) -> dict[str, str]:
    """The values of a repeated KEY=VALUE option."""
    result = {}
    for pair in given or ():
        key, equals, value = pair.partition("=")
        if not equals:
            raise InputError(f"{option} {pair}: there is no value. Write it as {option} {pair}=VALUE.")
        result[key.strip()] = value
    return result


def table_options(columns: list[str] | None, ignore: list[str] | None) -> dict[str, Any]:
    return {"columns": pairs(columns, "--column"), "ignore": ignore or ()}


def chosen(**options: Any) -> dict[str, Any]:
    """The options that the user gave; the rest keep the task's defaults."""
    return {name: value for name, value in options.items() if value is not None and value is not False}
