"""`newszoo evaluate`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from newszoo.cli.options import (
    Alpha,
    Articles,
    Audience,
    Categories,
    Columns,
    Further,
    Horizon,
    Ignore,
    Interests,
    MaxNegative,
    MinPrecision,
    Model,
    PerEvent,
    State,
    ValueWeight,
    chosen,
    load,
    pairs,
    table_options,
)
from newszoo.cli.output import show_table
from newszoo.tables.writer import to_json


def evaluate(
    model: Model,
    data: Annotated[Path, typer.Argument(metavar="DATA", help="A table with the right answers.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object, even on a terminal.")] = False,
    report: Annotated[Path | None, typer.Option(metavar="FILE.html", help="Write a report too.")] = None,
    categories: Categories = None,
    articles: Articles = None,
    audience: Audience = None,
    interests: Interests = None,
    replay: Annotated[bool, typer.Option("--replay", help="recommend: go through the clicks in time order.")] = False,
    value_weight: ValueWeight = None,
    max_negative: MaxNegative = None,
    per_event: PerEvent = None,
    min_precision: MinPrecision = None,
    horizon: Horizon = None,
    since: Annotated[str | None, typer.Option(metavar="TIME", help="Earlier rows are only history.")] = None,
    alpha: Alpha = None,
    further: Further = None,
    state: State = None,
    columns: Columns = None,
    ignore: Ignore = None,
) -> None:
    """Score a model on a labelled table, beside a cheap baseline."""
    options = table_options(columns, ignore) | chosen(
        min_precision=min_precision, alpha=alpha, horizon=horizon, since=since, categories=categories
    )
    options |= chosen(articles=articles, audience=audience, interests=interests)
    options |= chosen(replay=replay, value_weight=value_weight, max_negative=max_negative, per_event=per_event)
    options = {**pairs(further, "--option"), **options}
    metrics = load(model, state).evaluate(data, report=report, **options)
    if as_json or not sys.stdout.isatty():
        print(to_json(metrics))
        return
    baseline = metrics.pop("baseline")
    single = {name: value for name, value in metrics.items() if not isinstance(value, list)}
    show_table({"": name, "model": value, baseline["name"]: baseline.get(name)} for name, value in single.items())
    for rows in (value for name, value in metrics.items() if name not in single):
        show_table(rows)
