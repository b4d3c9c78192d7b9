"""Predictions run on threads, and small requests that wait together are answered together.

There is no window to sit out: a batch is whatever arrived while the last one ran, so a lone request starts at once.
"""

import asyncio
from collections import deque
from collections.abc import Callable, Hashable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

from newszoo.errors import InputError
from newszoo.predictor import Options, Record
from newszoo.serve.models import Served
from newszoo.serve.refusal import Refusal
from newszoo.tables.rows import Chunk
from newszoo.threads import cores

# A larger request is a batch by itself, and runs on other threads than the small ones.
SMALL_RECORDS, SMALL_BYTES, BATCH_RECORDS = 32, 64 * 2**10, 256
# Is shown each batch: its model, and each request's rows with their predictions.
Observer = Callable[[Served, list[tuple[Chunk, list[Record]]]], None]


@dataclass(slots=True)
class _Waiting:
    records: list[Any]
    render: Callable[[list[Record]], Any]
    answer: "asyncio.Future[Any]"


class Batcher:
    def __init__(self, observers: list[Observer]) -> None:
        self._observers = observers
        self._small, self._large = ThreadPoolExecutor(cores() + 2), ThreadPoolExecutor(cores())
        self._lanes: dict[Hashable, tuple[deque[_Waiting], asyncio.Task[None]]] = {}

    @property
    def waiting(self) -> int:
        return sum(len(lane) for lane, _ in list(self._lanes.values()))

    async def decoded(self, decode: Callable[[bytes], Any], body: bytes) -> Any:
        return decode(body) if len(body) <= SMALL_BYTES else await self.at_length(decode, body)

    async def at_length(self, work: Callable[[bytes], Any], body: bytes) -> Any:
        """Long work waits for threads of its own, and holds up no small request."""
        return await asyncio.get_running_loop().run_in_executor(self._large, work, body)

    async def predict(
        self, model: Served, records: list[Any], given: dict[str, Any], size: int, render: Callable[[list[Record]], Any]
    ) -> Any:
        """What `render` makes of the predictions. `given` are the options, and `size` the bytes of the request."""
        loop, options = asyncio.get_running_loop(), model.predictor.choose(given)
        within_limits(options, len(records))
        request = _Waiting(records, render, loop.create_future())
        if len(records) > SMALL_RECORDS or size > SMALL_BYTES or options.is_slow:
            await self._answer(self._large, model, options, [request])
        elif (key := (model, repr(given), loop)) in self._lanes:
            self._lanes[key][0].append(request)
        else:
            self._lanes[key] = deque([request]), loop.create_task(self._drain(key, model, options))
        return await request.answer

    async def _drain(self, key: Hashable, model: Served, options: Options) -> None:
        lane = self._lanes[key][0]
        try:
            while lane:
                batch, records = [], 0
                while lane and records < BATCH_RECORDS:
                    batch.append(lane.popleft())
                    records += len(batch[-1].records)
                await self._answer(self._small, model, options, batch)
        finally:
            del self._lanes[key]

    async def _answer(self, pool: ThreadPoolExecutor, model: Served, options: Options, batch: list[_Waiting]) -> None:
        try:
            results = await asyncio.get_running_loop().run_in_executor(pool, self._run, model, options, batch)
        except Exception as error:
            results = [error] * len(batch)
        for request, result in zip(batch, results, strict=True):
            if not request.answer.done():
                (request.answer.set_exception if isinstance(result, Exception) else request.answer.set_result)(result)

    def _run(self, model: Served, options: Options, batch: list[_Waiting]) -> list[Any]:
        results: list[Any] = [_tried(model.predictor.read, request.records) for request in batch]
        chunks, answered = {at: x for at, x in enumerate(results) if isinstance(x, Chunk)}, []
        for at, answer in zip(chunks, model.predictor.predict_each(list(chunks.values()), options), strict=True):
            if isinstance(answer, Exception):
                results[at] = answer
            else:
                results[at] = _tried(batch[at].render, answer)
                answered.append((chunks[at], answer))
        for observe in self._observers if answered and model.digest else ():
            observe(model, answered)
        return results


def _tried(work: Callable[[Any], Any], given: Any) -> Any:
    try:
        return work(given)
    except InputError as error:
        # A traceback would hold the whole batch until the next collection of garbage.
        return error.with_traceback(None)
    except Exception as error:
        return error


def within_limits(options: Options, records: int) -> None:
    for name, count, most in options.counted(records):
        if count > most:
            raise Refusal(413, f"{count:,} {name} are over the limit of {most:,} a request. Send fewer.")
