"""`newszoo events`."""

from pathlib import Path
from typing import Annotated

import typer

from newszoo.cli import options as shared
from newszoo.cli.output import emit, refuse_overwriting

State = Annotated[Path | None, typer.Option(metavar="DIR", help="Add to the articles kept here, with stable ids.")]
Top = Annotated[int | None, typer.Option(metavar="K", help="Only so many, the hottest.")]


def events(
    file: shared.File,
    level: shared.Level = None,
    top: Top = None,
    state: State = None,
    timezone: shared.Timezone = None,
    method: Annotated[str | None, typer.Option(metavar="NAME", help="linkage, or paper.")] = None,
    share: Annotated[float | None, typer.Option(metavar="S", help="paper: the share of words kept, 0.4.")] = None,
    threshold: Annotated[float | None, typer.Option(metavar="T", help="paper: the least cosine, 0.6.")] = None,
    out: shared.Out = None,
    columns: shared.Columns = None,
    ignore: shared.Ignore = None,
) -> None:
    """Group articles into events, hottest first, each with its keywords and timeline."""
    from newszoo.events.finding import find_events

    refuse_overwriting(out, file)
    options = shared.chosen(level=level, top=top, timezone=timezone, method=method, share=share, threshold=threshold)
    emit(find_events(file, state=state, **options, **shared.table_options(columns, ignore)), out, _for_a_terminal)


def _for_a_terminal(event: dict) -> dict:
    shown = {name: event[name] for name in ("event", "title", "heat", "keywords", "first", "last")}
    return shown | {"articles": len(event["articles"])}
