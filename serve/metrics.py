"""Prometheus metrics. No label's value comes from a request, so the number of series is bounded."""

import os
import time
from collections import Counter as Tally
from functools import cache
from typing import Any

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector, generate_latest
from prometheus_client.multiprocess import MultiProcessCollector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from newszoo.predictor import Record
from newszoo.serve.models import Served
from newszoo.tables.rows import Chunk

SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5, 30)
# The field of a prediction that holds one of a model's labels.
LABEL_FIELDS = ("category", "label")
GIVEN = "(given)"


class Metrics:
    def __init__(self) -> None:
        self._registry = CollectorRegistry()
        own: dict[str, Any] = {"namespace": "newszoo", "registry": self._registry}
        model = ("model", "version")
        requests = Counter("requests", "Requests answered.", ("route", "status"), **own)
        seconds = Histogram("request_seconds", "Time to answer.", ("route",), buckets=SECONDS, **own)
        self._of_route = cache(lambda route, status: (requests.labels(route, status), seconds.labels(route)))
        self._batches = Histogram("batch_requests", "Requests in a batch.", buckets=(1, 2, 4, 16, 64), **own)
        self._rows = Counter("predictions", "Predictions made.", model, **own)
        self._abstained = Counter("abstentions", "Predictions that name no label.", model, **own)
        self._labels = Counter("predicted_labels", "Predictions by label.", (*model, "label"), **own)
        self.waiting = Gauge("waiting_requests", "Requests in the queue.", multiprocess_mode="sum", **own)
        ProcessCollector(registry=self._registry)

    def observe(self, model: Served, answered: list[tuple[Chunk, list[Record]]]) -> None:
        predictions, own = [each for _, some in answered for each in some], (model.name, model.version)
        self._batches.observe(len(answered))
        self._rows.labels(*own).inc(len(predictions))
        if predictions and (field := next((name for name in LABEL_FIELDS if name in predictions[0]), None)):
            counts = Tally(each[field] for each in predictions)
            self._abstained.labels(*own).inc(counts.pop(None, 0))
            for label, count in counts.items():
                self._labels.labels(*own, label if label in model.labels else GIVEN).inc(count)

    def text(self) -> bytes:
        if "PROMETHEUS_MULTIPROC_DIR" not in os.environ:
            return generate_latest(self._registry)
        MultiProcessCollector(of_all_workers := CollectorRegistry())
        return generate_latest(of_all_workers)

    def timing(self, app: ASGIApp) -> ASGIApp:
        async def timed(scope: Scope, receive: Receive, send: Send) -> None:
            start, status = time.perf_counter(), 500

            async def noted(message: Message) -> None:
                nonlocal status
                status = message.get("status", status)
                await send(message)

            try:
                await app(scope, receive, noted)
            finally:
                if scope["type"] == "http":
                    count, seconds = self._of_route(getattr(scope.get("route"), "path", "(none)"), status)
                    count.inc()
                    seconds.observe(time.perf_counter() - start)

        return timed
