import asyncio
import random
import threading

import httpx
import pytest
from serving import STORED, nearly
from synthetic import articles, clicks, comments, daily_counts, opinions, posts, profiles, reports

import newszoo
from newszoo import InputError
from newszoo.registry import TASKS

ROWS = {
    "spread": posts,
    "cluster": profiles,
    "sentiment": opinions,
    "comments": comments,
    "value": reports,
    "recommend": clicks,
    "forecast": lambda count, seed: daily_counts(1, seed, 20 + count),
}
BAD = [[5], [{"unknown": 1}], [{"title": {}, "followers": "many", "trait0": [], "time": "never", "value": 1}]]


def _client(app):
    return httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://localhost")


@pytest.mark.parametrize("task", TASKS)
def test_each_of_many_requests_at_once_gets_what_it_would_alone(task):
    folder, rng = STORED / f"{task}-1", random.Random(0)
    model, app, bodies = newszoo.load(folder), newszoo.serve.create_app([f"m={folder}"]), []
    for seed in range(80):
        rows = ROWS.get(task, articles)(rng.choice([0, 1, 1, 1, 2, 5, 40]), seed)
        rows = [{name: cell for name, cell in row.items() if name != "id" or seed % 2} for row in rows]
        options = {"top": rng.randint(1, 2)} if task in ("classify", "similar") else {}
        bodies.append({"records": rng.choice(BAD) if seed % 7 == 0 else rows, **options})

    async def ask():
        async with _client(app) as client:
            return await asyncio.gather(*(client.post("/v1/models/m/predict", json=body) for body in bodies))

    for body, answer in zip(bodies, asyncio.run(ask()), strict=True):
        try:
            expected = {"model": "m", "version": model.version, "predictions": nearly(model.predict(**body))}
        except InputError as error:
            expected = {"detail": str(error)}
        assert answer.json() == expected


def test_waiting_requests_share_a_batch_and_those_past_the_queue_get_429(monkeypatch):
    folder, sizes, gate = STORED / "classify-1", [], threading.Event()
    app, kind = newszoo.serve.create_app([f"m={folder}"], queue=10), type(newszoo.load(folder))
    plain = kind._predict

    def held(self, chunk, options):
        sizes.append(len(chunk))
        gate.wait(30)
        return plain(self, chunk, options)

    monkeypatch.setattr(kind, "_predict", held)

    async def ask():
        async with _client(app) as client:
            sent = [
                asyncio.create_task(client.post("/v1/models/m/predict", json={"records": ["a"]})) for _ in range(15)
            ]
            while sum(each.done() for each in sent) < 5:
                await asyncio.sleep(0.01)
            assert (await client.get("/v2/health/ready")).status_code == 200
            gate.set()
            return await asyncio.gather(*sent), await client.post("/v1/models/m/predict", json={"records": []})

    answers, later = asyncio.run(asyncio.wait_for(ask(), 20))
    assert sorted(each.status_code for each in answers) == [200] * 10 + [429] * 5
    assert all("Retry-After" in each.headers for each in answers if each.status_code == 429)
    assert (sum(sizes), len(sizes) <= 2, later.status_code) == (10, True, 200)
