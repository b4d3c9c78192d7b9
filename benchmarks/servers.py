"""Servers on loopback, and wrk as the load on them."""

import json
import os
import re
import signal
import socket
import subprocess
import time
from contextlib import suppress
from pathlib import Path
from typing import Self

import httpx
from measure import Row, write

PREDICT = "/v1/models/news-zh/predict"
_SCRIPT = """
local sent, at = {}, 0
function init(arguments)
  for body in io.lines(arguments[1]) do
    sent[#sent + 1] = wrk.format("POST", nil, {["Content-Type"] = "application/json"}, body)
  end
end
function request() at = at % #sent + 1; return sent[at] end
function done(summary, latency)
  local failed = summary.errors.status + summary.errors.read + summary.errors.write + summary.errors.timeout
  print(string.format('{"a_second": %f, "median_ms": %f, "p99_ms": %f, "failed": %d}',
    summary.requests / summary.duration * 1e6, latency:percentile(50) / 1000, latency:percentile(99) / 1000, failed))
end
"""


class Server:
    """A command whose last word is to be a port. It is ready once it has answered a prediction."""

    def __init__(self, *words: object) -> None:
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.address = f"http://127.0.0.1:{self.port}"
        self.http, start = httpx.Client(base_url=self.address, trust_env=False, timeout=120), time.perf_counter()
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        self.process = subprocess.Popen([*map(str, words), str(self.port)], process_group=0, **quiet)
        while self.process.poll() is None:
            with suppress(httpx.TransportError):
                if self.http.post(PREDICT, json={"records": [{"title": "新闻", "body": "新闻"}]}).is_success:
                    self.ready_s = time.perf_counter() - start
                    return
            time.sleep(0.02)
        raise RuntimeError(f"{words} did not start.")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.terminate()
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(10)
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)

    @property
    def resident_mb(self) -> float:
        """Of its first process."""
        return int(re.search(r"VmRSS:\s+(\d+)", Path(f"/proc/{self.process.pid}/status").read_text())[1]) * 1.024 / 1000

    def load(self, rows: list[Row], work: Path, connections: int, seconds: int) -> dict[str, float]:
        """One row a request, going round the rows."""
        bodies = write(work / "bodies.jsonl", [{"records": [{"title": x["title"], "body": x["body"]}]} for x in rows])
        (script := work / "load.lua").write_text(_SCRIPT)
        words = ["wrk", "-t1", f"-c{connections}", f"-d{seconds}s", "-s", script, self.address + PREDICT, "--", bodies]
        return json.loads(subprocess.run(words, capture_output=True, text=True, check=True).stdout.splitlines()[-1])
