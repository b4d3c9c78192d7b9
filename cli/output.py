"""Results on standard output: a table on a terminal, JSON Lines otherwise."""

import re
import sys
from collections.abc import Callable, Iterable, Mapping
from itertools import islice
from pathlib import Path
from typing import Any

from newszoo.errors import InputError
from newszoo.tables.writer import write_lines, write_records

PAGE_ROWS = 500
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def harmless(lines: str) -> str:
    """With no control code that a terminal would obey."""
    return "\n".join(_CONTROL.sub(" ", line) for line in lines.split("\n"))


def refuse_overwriting(out: Path | None, source: Path | None) -> None:
    if out and source and out.exists() and source.exists() and out.samefile(source):
        raise InputError(f"{out} is the input file. Give the result another name.")


def emit(records: Iterable[Mapping[str, Any]], out: Path | None = None, shorten: Callable[[Any], Any] = dict) -> None:
    """`shorten` makes a record fit a terminal."""
    if out:
        write_records(records, out)
    elif sys.stdout.isatty():
        show_table(map(shorten, records))
    else:
        write_lines(records, sys.stdout)


def show_table(records: Iterable[Mapping[str, Any]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    # Users' text is never read as markup, nor sent to the terminal as control codes.
    console, remaining = Console(markup=False, emoji=False, highlight=False), iter(records)
    while page := list(islice(remaining, PAGE_ROWS)):
        table = Table(*(Column(name, overflow="fold") for name in page[0]), box=box.SIMPLE_HEAD)
        for record in page:
            table.add_row(*map(_cell, record.values()))
        console.print(table)


def _cell(value: Any) -> str:
    if isinstance(value, list):
        # Hits with several fields each get a line.
        return ("\n" if value and isinstance(value[0], Mapping) and len(value[0]) > 3 else ", ").join(map(_cell, value))
    if isinstance(value, Mapping):
        nested = "id" not in value and any(isinstance(each, list) for each in value.values())
        if nested:
            return "\n".join(f"{key}: {_cell(each)}" for key, each in value.items())
        return " ".join(map(_cell, value.values()))
    if isinstance(value, float):
        return f"{value:.3f}"
    return "" if value is None else _CONTROL.sub(" ", str(value))
