"""`newszoo watch`."""

from typing import Annotated

import typer

from newszoo.cli import options as shared
from newszoo.cli.output import emit, refuse_overwriting


def watch(
    file: shared.File,
    subject: Annotated[list[str], typer.Option("--for", metavar="SUBJECT", help="Its words; repeat for another name.")],
    timezone: shared.Timezone = None,
    by_outlet: Annotated[bool, typer.Option("--by-outlet", help="Sum up the whole period for each outlet.")] = False,
    agenda: Annotated[str | None, typer.Option(metavar="WORDS", help="The release's words, joined by commas.")] = None,
    out: shared.Out = None,
    columns: shared.Columns = None,
    ignore: shared.Ignore = None,
) -> None:
    """Count a subject's articles each day, and warn of an unusual rise."""
    from newszoo.events import watch as watching

    refuse_overwriting(out, file)
    options = shared.chosen(timezone=timezone, by_outlet=by_outlet, agenda=agenda)
    emit(watching.watch(file, subject, **options, **shared.table_options(columns, ignore)), out, _for_a_terminal)


def _for_a_terminal(record: dict) -> dict:
    shown = {name: value for name, value in record.items() if name != "articles"}
    return shown | (
        {"outlets": [f"{x['source']} {x['reports']}" for x in shown["outlets"]]} if "outlets" in shown else {}
    )
