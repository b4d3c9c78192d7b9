"""Score an archive of tables on Ray Data, through the same reader and predictor as any other prediction."""

import logging
import os
import pickle
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

import newszoo
from newszoo.errors import InputError, require
from newszoo.predictor import Options, Predictor, Record
from newszoo.tables.reader import read_table
from newszoo.tables.roles import Schema

LOCAL = "local"
SUFFIXES = (".parquet", ".jsonl", ".ndjson", ".json", ".csv", ".tsv")
Batch = dict[str, np.ndarray]


def predict_archive(
    model: Predictor,
    archive: str | os.PathLike[str],
    address: str = LOCAL,
    *,
    columns: Mapping[str, str] | None = None,
    ignore: Iterable[str] = (),
    **options: Any,
) -> Iterator[Record]:
    """The predictions for a table, or for every table in a folder by order of name. Ray repeats a lost worker's rows.

    Every node needs newszoo, and the archive under the same path. In a folder, a row with no id gets `FILE:NUMBER`.
    """
    require("ray", "--ray")
    chosen, path = model.choose(model.tabled(options)), Path(archive).expanduser().absolute()
    if chosen.reads_whole_table or getattr(model, "store", None):
        raise InputError(f"{model.name} answers this from the whole table or from its state. Leave out --ray.")
    files = [{"path": str(path), "name": ""}] if path.is_file() else _tables_in(path)
    return _scored(model, files, address, model.remembering.using(columns, ignore), chosen)


def _tables_in(folder: Path) -> list[dict[str, str]]:
    """Spark and others leave markers whose names start with _ or a dot."""
    names = (path.relative_to(folder) for path in sorted(folder.rglob("*")) if path.is_file())
    shown = [name for name in names if not any(part.startswith(("_", ".")) for part in name.parts)]
    if others := [name for name in shown if not name.name.lower().removesuffix(".gz").endswith(SUFFIXES)]:
        raise InputError(f"{folder / others[0]} is no table. An archive holds only {', '.join(SUFFIXES)} files.")
    if not shown:
        raise InputError(f"{folder}: there is no such file, or no table in it. Check the path.")
    return [{"path": str(folder / name), "name": name.as_posix()} for name in shown]


def _scored(
    model: Predictor, files: list[dict[str, str]], address: str, schema: Schema, options: Options
) -> Iterator[Record]:
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    import ray

    is_ours = not ray.is_initialized()
    if is_ours:
        alone: Any = {"include_dashboard": False, "_node_ip_address": "127.0.0.1"} if address == LOCAL else {}
        try:
            ray.init(address, log_to_driver=False, logging_level=logging.WARNING, **alone)
        except (ConnectionError, ValueError) as error:
            raise InputError(f"Cannot reach Ray at {address}: {error} Check the address.") from None
    try:
        logging.getLogger("ray.data").setLevel(logging.ERROR)
        table = ray.data.from_items(files, override_num_blocks=len(files))
        context, cores = table.context, max(1, int(ray.cluster_resources().get("CPU", 1)))
        context.execution_options.preserve_order, context.enable_progress_bars = True, False
        # Blocks this small let the rows of one large file reach many workers.
        context.target_max_block_size = 4 << 20
        checkpoint = ray.put({path.name: path.read_bytes() for path in model.checkpoint.paths})
        table = table.map_batches(_read, batch_size=1, fn_args=(schema,), num_cpus=0.25).map_batches(
            _Scorer,
            batch_size=1,
            fn_constructor_args=([checkpoint], options),
            compute=ray.data.ActorPoolStrategy(min_size=1, max_size=cores),
            num_cpus=0.75,
        )
        for row in table.iter_rows():
            if isinstance(records := pickle.loads(row["packed"]), InputError):
                raise records
            yield from records
    finally:
        if is_ours:
            ray.shutdown()


def _packed(value: object) -> Batch:
    """Ids and labels keep their types, which Arrow's columns would unify. Only this run's own workers write these."""
    return {"packed": np.array([pickle.dumps(value)], object)}


def _read(files: Batch, schema: Schema) -> Iterator[Batch]:
    (path,), (name,) = files["path"], files["name"]
    try:
        for chunk in read_table(path, schema):
            for row in chunk.numbered if name else ():
                chunk.columns["id"][row] = f"{name}:{chunk.columns['id'][row]}"
            yield _packed(chunk)
    except InputError as error:
        yield _packed(error)


class _Scorer:
    def __init__(self, checkpoint: list[Any], options: Options) -> None:
        import ray

        self._folder, self._options = tempfile.TemporaryDirectory(), options
        for name, content in ray.get(checkpoint[0]).items():
            Path(self._folder.name, name).write_bytes(content)
        self._model = newszoo.load(self._folder.name)

    def __call__(self, batch: Batch) -> Batch:
        chunk = pickle.loads(batch["packed"][0])
        answer = chunk if isinstance(chunk, InputError) else self._model.predict_each([chunk], self._options)[0]
        if isinstance(answer, Exception) and not isinstance(answer, InputError):
            raise answer
        return _packed(answer)
