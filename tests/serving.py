"""A real `newszoo serve` on loopback."""

import json
import signal
import subprocess
import threading
import time

import httpx
import pytest
from synthetic import NEWSZOO, ROOT

STORED = ROOT / "tests" / "stored"
ENDED = ("succeeded", "failed", "cancelled")


class Running:
    def __init__(self, *arguments, port=0, token=None, **options):
        command = [NEWSZOO, "serve", *map(str, arguments), "--port", str(port)]
        self.process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **options)
        self.messages = [self.process.stderr.readline()]
        while "Serving on" not in self.messages[-1]:
            assert self.messages[-1], self.messages
            self.messages.append(self.process.stderr.readline())
        self.address = self.messages[-1].split()[-1]
        threading.Thread(target=self.messages.extend, args=(self.process.stderr,), daemon=True).start()
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        self.http = httpx.Client(base_url=self.address, headers=headers, trust_env=False, timeout=120)

    def call(self, method, path, body=None, status=None, **options):
        answer = self.http.request(method, path, json=body, **options)
        assert answer.status_code == status if status else answer.is_success, answer.text
        return answer.json() if answer.content else None

    def upload(self, path):
        return self.call("POST", "/v1/uploads", content=path.read_bytes(), params={"name": path.name})["id"]

    def submit(self, task, **request):
        return self.call("POST", "/v1/jobs", {"task": task, **request})["id"]

    def job(self, number, until=lambda job: job["status"] in ENDED):
        return eventually(lambda: job if until(job := self.call("GET", f"/v1/jobs/{number}")) else None)

    def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        self.http.close()
        return self.process.wait(60)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()


def nearly(value):
    """Requests that share a batch are padded alike, which can move the last digit of a score."""
    return json.loads(json.dumps(value), parse_float=lambda text: pytest.approx(float(text), abs=1e-4))


def eventually(find, seconds=240):
    deadline = time.monotonic() + seconds
    while not (found := find()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found
