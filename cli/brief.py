"""`newszoo brief`."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from newszoo.cli import options as shared
from newszoo.cli.events import State, Top
from newszoo.cli.output import refuse_overwriting
from newszoo.tables.writer import check_page_name, write_page

log = logging.getLogger(__name__)


def brief(
    file: shared.File,
    out: Annotated[Path, typer.Option(metavar="FILE.html", help="The page to write.")] = Path("brief.html"),
    level: shared.Level = None,
    top: Top = None,
    state: State = None,
    timezone: shared.Timezone = None,
    audience: shared.Audience = None,
    interests: shared.Interests = None,
    language: Annotated[str | None, typer.Option(metavar="CODE", help="zh or en; else the articles'.")] = None,
    classifier: Annotated[str | None, typer.Option(metavar="MODEL", help="In place of news-zh.")] = None,
    value: Annotated[str | None, typer.Option(metavar="MODEL", help="In place of value-zh.")] = None,
    columns: shared.Columns = None,
    ignore: shared.Ignore = None,
) -> None:
    """Write one page of the hottest stories, with their curves, timelines, value and outlook."""
    from newszoo.events import brief as briefing

    refuse_overwriting(out, file)
    check_page_name(out)
    options = shared.chosen(level=level, top=top, timezone=timezone, audience=audience, interests=interests)
    options |= shared.chosen(language=language, classifier=classifier, value=value, state=state)
    write_page(briefing.brief(file, **options, **shared.table_options(columns, ignore)), out)
    log.info("Wrote %s", out)
