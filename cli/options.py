"""Arguments that several commands take."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import newszoo
from newszoo.errors import InputError

if TYPE_CHECKING:
    from newszoo.predictor import Predictor
    from newszoo.serve.client import Client

Model = Annotated[str, typer.Argument(metavar="MODEL", help="A folder, a name from `list`, hf://ORG/REPO or a URL.")]
Categories = Annotated[Path | None, typer.Option(metavar="FILE", help="classify: names, explanations, parents.")]
Articles = Annotated[Path | None, typer.Option(metavar="FILE", help="The articles that the rows refer to.")]
Dev = Annotated[Path | None, typer.Option(metavar="FILE", help="Dev rows; else some are held out.")]
Preset = Annotated[str | None, typer.Option(metavar="NAME", help="One of the task's presets.")]
Seed = Annotated[int | None, typer.Option(metavar="N", help="Fixes every random choice.")]
Unlabelled = Annotated[Path | None, typer.Option(metavar="FILE", help="More articles for the teacher.")]
Token = Annotated[
    str | None, typer.Option(metavar="TEXT", help="For a private source; the Hub's own login serves too.")
]
Server = Annotated[str | None, typer.Option(metavar="URL", help="Else NEWSZOO_SERVER, or http://127.0.0.1:8000.")]
AdminToken = Annotated[str | None, typer.Option("--token", metavar="TEXT", help="Else NEWSZOO_ADMIN_TOKEN.")]
Catalogue = Annotated[str | None, typer.Option(metavar="ADDRESS", help="An index to read over the package's own.")]
Columns = Annotated[list[str] | None, typer.Option("--column", metavar="ROLE=NAME", help="The column for a role.")]
Ignore = Annotated[list[str] | None, typer.Option("--ignore", metavar="NAME", help="A column to leave out.")]
OptionalFile = Annotated[Path | None, typer.Argument(metavar="[FILE]", help="A table, or - for standard input.")]
Texts = Annotated[list[str] | None, typer.Option("--text", metavar="TEXT", help="A text, in place of FILE.")]
Out = Annotated[Path | None, typer.Option(metavar="FILE", help="Write .jsonl, .json, .csv or .tsv.")]
State = Annotated[Path | None, typer.Option(metavar="DIR", help="The folder that holds the model's updates.")]
Settings = Annotated[list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="One setting.")]
Further = Annotated[list[str] | None, typer.Option("--option", metavar="KEY=VALUE", help="Any option of the task.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace the checkpoint in DIR.")]
SegmenterName = Annotated[str, typer.Option(metavar="NAME", help="rjieba or jieba.")]
Dictionary = Annotated[Path | None, typer.Option(metavar="FILE", help="Your own words, one a line.")]
Alpha = Annotated[float | None, typer.Option(metavar="A", help="similar: the weight of the vectors, 0 to 1.")]
Horizon = Annotated[int | None, typer.Option(metavar="N", help="forecast: the steps to look ahead.")]
File = Annotated[Path, typer.Argument(metavar="FILE", help="A table, or - for standard input.")]
Level = Annotated[str | None, typer.Option(metavar="NAME", help="event for one incident, story for a running story.")]
Timezone = Annotated[
    str | None, typer.Option(metavar="ZONE", help="Whose days count, such as Asia/Shanghai or +08:00.")
]
Audience = Annotated[str | None, typer.Option(metavar="PLACE", help="value: where the readers are.")]
Interests = Annotated[str | None, typer.Option(metavar="WORDS", help="value: what they care about, joined by commas.")]
ValueWeight = Annotated[float | None, typer.Option(metavar="W", help="recommend: the weight of news value, 0 to 1.")]
MaxNegative = Annotated[float | None, typer.Option(metavar="S", help="recommend: the most negative share of a list.")]
PerEvent = Annotated[int | None, typer.Option(metavar="N", help="recommend: the most items of one event.")]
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


def file_or_texts(file: Path | None, texts: list[Any] | None) -> Path | list[Any]:
    if (file is None) == (not texts):
        raise InputError("Give either a FILE or --text TEXT.")
    return file or texts or []


def load(model: str, state: Path | None) -> "Predictor":
    """A mistyped state folder would silently lose every update."""
    if state is not None and not state.expanduser().exists():
        raise InputError(f"{state}: there is no such folder. Give the one that `newszoo update --state` wrote.")
    return newszoo.load(model, state)


def connect(server: str | None, token: str | None) -> "Client":
    from newszoo.serve.client import Client

    return Client(server, token)


def table_options(columns: list[str] | None, ignore: list[str] | None) -> dict[str, Any]:
    return {"columns": pairs(columns, "--column"), "ignore": ignore or ()}


def chosen(**options: Any) -> dict[str, Any]:
    """The options that the user gave; the rest keep the task's defaults."""
    return {name: value for name, value in options.items() if value is not None and value is not False}
