"""The server: requests a second beside its peers, waiting times, a long mixed run, and kills. Needs Linux and wrk."""

import asyncio
import json
import os
import random
import shutil
import signal
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count, takewhile
from pathlib import Path

from measure import NEWSZOO, Row, arguments, read, show, write
from peers import cutter, train_fasttext
from servers import PREDICT, Server

import newszoo

HERE = Path(__file__).parent
SECONDS, SOAK_REQUESTS, KILLS = 5, 200_000, 20
VERSIONS = {"a": "news-zh", "b": str(HERE.parent / "tests" / "stored" / "classify-1")}
BAD = [b"{", b"\xff", b"[]", b'{"records": [5]}', b'{"records": [{"titel": "a"}]}', b'{"records": ["a"], "top": 0}']


def speed(data: Path, work: Path) -> None:
    sets = {"articles": read(data / "chinanews", "test"), "headlines": read(data / "thucnews-titles", "test")}
    if not (fasttext := work / "served-fasttext.bin").exists():
        train_fasttext(cutter("rjieba"), fasttext, read(data / "chinanews", "train"))
    graph = newszoo.load("news-zh").checkpoint.path("model.onnx")
    contenders = {
        "newszoo": (NEWSZOO, "serve", "news-zh", "--port"),
        "newszoo, 2 workers": (NEWSZOO, "serve", "news-zh", "--workers", 2, "--port"),
        **{f"fastText + {x}": (sys.executable, HERE / "peers.py", "serve", x, fasttext) for x in ("jieba", "rjieba")},
        **{f"LitServe, batches of {n}": (sys.executable, HERE / "litserve_peer.py", graph, n) for n in (1, 16)},
    }
    for name, words in contenders.items():
        with Server(*words) as server:
            started = {"ready_s": server.ready_s, "resident_mb": server.resident_mb}
            server.load(sets["articles"], work, 32, 1)
            for kind, rows in sets.items():
                show(f"{name}: {kind}, 32 connections", **server.load(rows, work, 32, SECONDS))
            show(f"{name}: articles, one at a time", **server.load(sets["articles"], work, 1, SECONDS))
            show(f"{name}: start and memory", **started, later_mb=server.resident_mb)


def _cases(rows: list[Row]) -> list[tuple[str, bytes, dict[str, list] | None]]:
    """A route, a body, and each version's right answer; None for a bad request."""
    rng, cases = random.Random(0), []
    models = {name: newszoo.load(model) for name, model in VERSIONS.items()}
    others = {name: newszoo.load(name) for name in ("vectors-zh", "forecast-daily")}
    for number in range(2_000):
        some = [
            {"title": x["title"], "body": x["body"][: rng.choice([0, 0, 300, 9_000])]} for x in rng.sample(rows, 60)
        ]
        body, path, own = (
            {"records": some[: rng.choice([1] * 30 + [2, 5, 10]) if number % 199 else 60]},
            PREDICT,
            models,
        )
        if number % 10 == 0:
            cases.append((path, rng.choice(BAD), None))
            continue
        if number % 10 == 1:
            name = rng.choice(list(others))
            path, own = f"/v1/models/{name}/predict", {others[name].version: others[name]}
            if name == "forecast-daily":
                body = {"records": [{"time": f"2024-03-{day:02}", "value": rng.randint(0, 99)} for day in range(1, 29)]}
        else:
            body["top"] = rng.randint(1, 3)
        cases.append((path, json.dumps(body).encode(), {name: x.predict(**body) for name, x in own.items()}))
    return cases


def _agree(one: object, other: object) -> bool:
    if isinstance(one, dict):
        return one.keys() == other.keys() and _agree(list(one.values()), list(other.values()))
    if isinstance(one, list):
        return len(one) == len(other) and all(map(_agree, one, other))
    return abs(one - other) < 1e-4 if isinstance(one, float) else one == other


def soak(rows: list[Row]) -> None:
    cases, rng, tally, memory = _cases(rows), random.Random(1), Counter(), []
    versions = [f"news-zh@{name}={model}" for name, model in VERSIONS.items()]
    numbers = iter(range(SOAK_REQUESTS))

    async def connection(server: Server) -> None:
        reader, writer = await asyncio.open_connection("127.0.0.1", server.port)

        async def post(path: str, body: bytes) -> tuple[int, bytes]:
            writer.write(
                f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}\r\n\r\n".encode() + body
            )
            head = await reader.readuntil(b"\r\n\r\n")
            return int(head[9:12]), await reader.readexactly(int(head.split(b"content-length: ")[1].split(b"\r")[0]))

        for number in numbers:
            if number % 1_000 == 0:
                swap = json.dumps({"version": "ab"[number // 1_000 % 2]}).encode()
                tally[f"swap {(await post('/v1/models/news-zh/live', swap))[0]}"] += 1
            if (number + 1) % (SOAK_REQUESTS // 10) == 0:
                memory.append(round(server.resident_mb))
            path, body, expected = rng.choice(cases)
            status, content = await post(path, body)
            answer = json.loads(content)
            tally[str(status)] += 1
            if expected is None or status != 200:
                tally["wrong"] += (expected, status) != (None, 422)
            else:
                right = expected[answer["version"]]
                tally["wrong"] += right != answer["predictions"] and not _agree(right, answer["predictions"])

    async def together(server: Server) -> None:
        await asyncio.gather(*(connection(server) for _ in range(32)))

    with Server(NEWSZOO, "serve", *versions, "vectors-zh", "forecast-daily", "--port") as server:
        asyncio.run(together(server))
    show("mixed requests", **tally, resident_mb_by_tenths=memory)


def _trainer(store: Path) -> Server:
    return Server(NEWSZOO, "serve", "news-zh", "--train", "--store", store, "--port")


def while_training(data: Path, work: Path) -> None:
    shutil.rmtree(store := work / "store", ignore_errors=True)
    with _trainer(store) as server:
        client, rows = newszoo.serve.Client(server.address), read(data, "test")
        job = client.submit("classify", data=data / "dev.jsonl.gz", settings={"preset": "paper", "epochs": 99})["id"]
        show("while a job starts: one at a time", **server.load(rows, work, 1, SECONDS))
        next(page for page in client.follow(job, "metrics") if any(x["stage"] == "esim" for x in page["points"]))
        for connections in (1, 32):
            figures = server.load(rows, work, connections, SECONDS)
            show(f"while a job trains: {connections}", **figures, job=client.call("GET", f"/v1/jobs/{job}")["status"])


def kills(data: Path, work: Path) -> None:
    """In turn: the server during an upload, the server and then a job during training, the server while publishing."""
    shutil.rmtree(store := work / "store", ignore_errors=True)
    rng, rows, tally = random.Random(0), read(data, "train"), Counter(lost=0, unsound=0)
    table, large = (
        write(work / "table.jsonl", [x | {"body": ""} for x in rows[:3_000]]),
        write(work / "large.jsonl", rows),
    )
    server, uploads, versions = _trainer(store), [], {}
    client = newszoo.serve.Client(server.address)

    def kill_during(call: object, seconds: float) -> dict | None:
        """What the call was answered, if it was before the kill."""
        nonlocal server, client
        with ThreadPoolExecutor(1) as pool:
            answer = pool.submit(call)
            time.sleep(rng.uniform(0, seconds))
            server.process.kill()
        server.process.wait()
        server = _trainer(store)
        client = newszoo.serve.Client(server.address)
        tally["kills"] += 1
        tally["cut off"] += bool(answer.exception())
        return None if answer.exception() else answer.result()

    def timed(call: object) -> tuple[dict, float]:
        start = time.perf_counter()
        return call(), time.perf_counter() - start

    def finished(seed: int, with_kills: float = 0) -> int:
        job = client.submit("classify", data=table, settings={"seed": seed, "save_seconds": 0})["id"]
        if with_kills:
            time.sleep(rng.uniform(0, with_kills))
            with suppress(TypeError, ProcessLookupError):
                os.killpg(client.call("GET", f"/v1/jobs/{job}")["pid"], signal.SIGKILL)
                tally["kills"] += 1
            kill_during(lambda: None, with_kills)
        list(client.follow(job))
        tally["lost"] += client.call("GET", f"/v1/jobs/{job}")["status"] != "succeeded"
        return job

    upload_s, (first, train_s) = timed(lambda: client.upload(large))[1], timed(lambda: finished(0))
    publish_s = timed(lambda: client.publish(first, "desk"))[1]
    # A job can be over before its kill comes.
    for seed in takewhile(lambda _: tally["kills"] < KILLS, count(1)):
        uploads += filter(None, [kill_during(lambda: client.upload(large), 1.3 * upload_s)])
        job = finished(seed, with_kills=0.9 * train_s)
        if done := kill_during(lambda job=job: client.publish(job, "desk", force=True), 1.3 * publish_s):
            versions[done["version"]] = job
        listed = client.call("GET", "/v1/models/desk")["versions"]
        tally["lost"] += len(versions.items() - {(x["version"], x["job"]) for x in listed})
        for each in listed:
            path, asked = f"/v1/models/desk/versions/{each['version']}/predict", {"records": rows[:50]}
            own = newszoo.load(store / "jobs" / str(each["job"]) / "model").predict(rows[:50])
            tally["unsound"] += server.http.post(path, json=asked).json().get("predictions") != own
    kept = {x["id"] for x in client.call("GET", "/v1/uploads")["uploads"] if x["name"] == large.name}
    tally["lost"] += len({x["id"] for x in uploads} - kept)
    tally["unsound"] += sum((store / f"uploads/{n}/upload.jsonl").read_bytes() != large.read_bytes() for n in kept)
    with server:
        show("kills", **tally, uploads_accepted=len(uploads), versions_accepted=len(versions))


if __name__ == "__main__":
    chosen = arguments(__doc__, ("speed", "soak", "training", "kills"))
    articles = chosen.data / "chinanews"
    if "speed" in chosen.only:
        speed(chosen.data, chosen.work)
    if "soak" in chosen.only:
        soak(read(articles, "test"))
    if "training" in chosen.only:
        while_training(articles, chosen.work)
    if "kills" in chosen.only:
        kills(articles, chosen.work)
