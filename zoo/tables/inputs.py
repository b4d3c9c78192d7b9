"""Which of a table's other columns are a model's inputs, and as what."""

import logging
import re
from collections.abc import Iterator, Sequence
from typing import Annotated, Any

from pydantic import BeforeValidator

from newszoo.errors import InputError, listing
from newszoo.tables.columns import Kind, kind_of
from newszoo.tables.roles import OTHER, Schema, key_of
from newszoo.tables.rows import Chunk

log = logging.getLogger(__name__)


def split_names(given: Any) -> Any:
    return [name.strip() for name in re.split("[,，]", given) if name.strip()] if isinstance(given, str) else given


# A setting that names columns, as a list or joined by commas.
Names = Annotated[tuple[str, ...], BeforeValidator(split_names)]


def input_columns(
    table: Chunk, schema: Schema, categorical: Sequence[str], numeric: Sequence[str] = ()
) -> Iterator[tuple[str, Kind]]:
    """Each input's name and kind. It is filed in the table under its folded name, as it is in prediction."""
    names = {
        key_of(role.removeprefix(OTHER)): role.removeprefix(OTHER) for role in table.columns if role.startswith(OTHER)
    }
    forced: dict[str, Kind] = {key_of(name): "number" for name in numeric}
    forced |= {key_of(name): "category" for name in categorical}
    if unknown := forced.keys() - names.keys():
        raise InputError(
            f"{table.source}: there is no input column {listing(unknown)}. It has {listing(names.values(), 20)}."
        )
    for key, name in names.items():
        if key in (role.name for role in schema.roles):
            raise InputError(f"{table.source}: the column {name!r} has the name of a role. Rename it, or --ignore it.")
        table.columns[key] = table.columns.pop(OTHER + name)
        if any(issubclass(each, list | dict) for each in set(map(type, table.columns[key]))):
            log.warning("%s holds lists or objects, and is no input", listing([name]))
        elif (kind := forced.get(key) or kind_of(name, table.columns[key])) == "id":
            log.info("%s is taken for an id, and is no input; --set categorical=NAME makes it one", listing([name]))
        else:
            yield name, kind


def tell_of_absent(chunk: Chunk, inputs: Sequence[str], told: set[str]) -> None:
    """Warn of each input that has no column, unless it is among those `told` of."""
    if absent := [name for name in inputs if key_of(name) not in chunk.given and name not in told]:
        told.update(absent)
        log.warning("%s: no column %s, so those values count as missing", chunk.source, listing(absent))
