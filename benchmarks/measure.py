"""Data, timers and output shared by the benchmarks."""

import argparse
import gzip
import http.client
import json
import socket
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

NEWSZOO = str(Path(sys.executable).parent / "newszoo")
Row = dict[str, Any]

# A child starts out with its parent's peak memory, so a small process stands between them.
_PROBE = """
import json, resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
wall, used = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
print(json.dumps({"wall_s": wall, "cpu_s": used.ru_utime + used.ru_stime, "peak_mb": used.ru_maxrss / 1000}))
"""


def arguments(description: str, parts: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="a folder with a folder for each data set")
    parser.add_argument("--work", type=Path, default=Path("runs/benchmarks"), help="where models are written")
    parser.add_argument("--seeds", type=int, default=3, help="for short runs; long ones use one")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    chosen = parser.parse_args()
    chosen.work.mkdir(parents=True, exist_ok=True)
    return chosen


def read(folder: Path, split: str) -> list[Row]:
    with gzip.open(folder / f"{split}.jsonl.gz", "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def write(path: Path, rows: Sequence[Row]) -> Path:
    path.write_text("".join(f"{json.dumps(row, ensure_ascii=False)}\n" for row in rows), "utf-8")
    return path


def command(*words: object) -> dict[str, float]:
    """Wall time, CPU time and peak memory of a whole command, on Linux."""
    result = subprocess.run([sys.executable, "-c", _PROBE, *map(str, words)], capture_output=True, text=True)
    if result.returncode:
        raise RuntimeError(result.stderr)
    return json.loads(result.stdout)


def train(data: Path, out: Path, *options: object, task: str = "classify") -> dict[str, float]:
    return command(NEWSZOO, "train", task, data, "--out", out, "--overwrite", *options)


def rates(
    contenders: dict[str, Callable[[list[Row]], object]],
    rows: list[Row],
    rounds: int = 5,
    clock: Callable[[], float] = time.process_time,
) -> dict[str, float]:
    """Rows a CPU second, over all threads, or by another clock. Contenders take turns, and medians count."""
    times: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(rounds):
        for name, predict in contenders.items():
            start = clock()
            predict(rows)
            times[name].append(clock() - start)
    return {name: len(rows) / statistics.median(taken) for name, taken in times.items()}


def one_at_a_time(predict: Callable[[list[Row]], object], rows: list[Row]) -> None:
    for row in rows:
        predict([row])


def serve_peer(predict: Callable[[list[Row]], list[Any]], port: str) -> None:
    import uvicorn
    from fastapi import FastAPI

    app = FastAPI()

    @app.post("/v1/models/{name}/predict")
    async def answer(name: str, body: dict) -> dict:
        return {"predictions": predict(body["records"])}

    uvicorn.run(app, port=int(port), log_level="warning")


def over_http(words: tuple[object, ...], name: str, rows: list[Row], wait: float = 4) -> dict[str, float]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with subprocess.Popen([*map(str, words), str(port)], stderr=subprocess.DEVNULL) as server:
        try:
            time.sleep(wait)
            connection = http.client.HTTPConnection("127.0.0.1", port)

            def post(records: list[Row]) -> float:
                body, start = json.dumps({"records": records}, ensure_ascii=False).encode(), time.perf_counter()
                connection.request("POST", f"/v1/models/{name}/predict", body, {"Content-Type": "application/json"})
                if len(json.load(connection.getresponse())["predictions"]) != len(records):
                    raise RuntimeError("The server lost rows.")
                return time.perf_counter() - start

            single = statistics.quantiles([post([row]) * 1000 for row in rows[:2000]], n=100)
            batched = statistics.median(post(rows[:1000]) for _ in range(7))
            return {"one_row_median_ms": single[49], "one_row_p99_ms": single[98], "1000_rows_ms": batched * 1000}
        finally:
            server.terminate()


def mean(runs: Sequence[Row], *keys: str) -> Row:
    return {key: statistics.mean(run[key] for run in runs) for key in keys or runs[0]}


def show(what: str, **figures: Any) -> None:
    rounded = {key: float(f"{value:.4g}") if isinstance(value, float) else value for key, value in figures.items()}
    print(json.dumps({"what": what, **rounded}, ensure_ascii=False), flush=True)
