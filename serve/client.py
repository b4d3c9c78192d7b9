"""A client for a server's models and jobs, which `newszoo jobs` and `newszoo served` use."""

import os
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import quote

import httpx

from newszoo import limits
from newszoo.checkpoint import Checkpoint, open_checkpoint
from newszoo.errors import InputError
from newszoo.hub import archives
from newszoo.hub.pushing import copy_checkpoint
from newszoo.serve.refusal import Refusal
from newszoo.tables.writer import replacing

DEFAULT_ADDRESS = "http://127.0.0.1:8000"
POLL_SECONDS = 0.5
Json = dict[str, Any]
File = str | os.PathLike[str]


def model_path(name: str, *parts: str) -> str:
    return "/".join(["/v1/models", *(quote(each, safe="") for each in (name, *parts))])


class Client:
    """What the server refuses raises an `InputError` with its message, its `status` and any further `details`."""

    def __init__(self, address: str | None = None, token: str | None = None) -> None:
        address = address or os.environ.get("NEWSZOO_SERVER") or DEFAULT_ADDRESS
        token = token or os.environ.get("NEWSZOO_ADMIN_TOKEN") or os.environ.get("NEWSZOO_TOKEN")
        try:
            url = httpx.URL(address if "://" in address else f"http://{address}")
            self._http = httpx.Client(
                base_url=url,
                headers={"Authorization": f"Bearer {token}"} if token else {},
                # Comparing two large models takes as long as it takes.
                timeout=httpx.Timeout(None, connect=10),
                # A proxy would get the token and the data, and could not reach this machine anyway.
                trust_env=url.host not in ("localhost", "127.0.0.1", "::1"),
            )
        except (httpx.InvalidURL, UnicodeError) as error:
            raise InputError(f"The server's address or the token cannot be used: {error}.") from None

    @contextmanager
    def _answer(self, method: str, path: str, **options: Any) -> Iterator[httpx.Response]:
        server = self._http.base_url.netloc.decode()
        try:
            with self._http.stream(method, path, **options) as answer:
                if not answer.is_success:
                    answer.read()
                    is_ours = answer.headers.get("content-type") == "application/json"
                    details = answer.json() if is_ours else {}
                    message = details.pop("detail", f"{server} answered HTTP {answer.status_code}. Is it newszoo?")
                    raise Refusal(answer.status_code, str(message), **details)
                yield answer
        except httpx.HTTPError as error:
            raise InputError(f"Cannot reach {server}: {error}. Start `newszoo serve`, or give --server.") from None

    def call(self, method: str, path: str, body: Json | None = None, **options: Any) -> Json:
        """Any route of the API."""
        with self._answer(method, path, json=body, **options) as answer:
            try:
                return answer.json() if answer.read() else {}
            except ValueError:
                raise InputError(f"{self._http.base_url.host} answered with no JSON. Is it newszoo?") from None

    def save(self, path: str, out: File, **options: Any) -> None:
        """Write what a GET route gives to a file."""
        with self._answer("GET", path, **options) as answer, replacing(Path(out)) as part, part.open("wb") as file:
            file.writelines(answer.iter_bytes())

    def _send(self, path: str, file: Path, query: Mapping[str, Any]) -> Json:
        try:
            with file.open("rb") as content:
                if os.fstat(content.fileno()).st_size > limits.UPLOAD_BYTES:
                    raise InputError(f"{file} is over the limit of {limits.UPLOAD_BYTES >> 30} GB. Gzip it.")
                return self.call(
                    "POST", path, content=content, params={k: v for k, v in query.items() if v is not None}
                )
        except OSError as error:
            raise InputError(f"{file}: {error.strerror}. Give a file.") from None

    def upload(self, file: File) -> Json:
        return self._send("/v1/uploads", Path(file).expanduser(), {"name": Path(file).name})

    def submit(self, task: str, **request: Any) -> Json:
        """The fields of a job. A `pathlib.Path` among them, or among the settings, is uploaded."""

        def sent(fields: Mapping[str, Any]) -> Json:
            return {name: self.upload(x)["id"] if isinstance(x, Path) else x for name, x in fields.items()}

        settings = sent(request.pop("settings", {}))
        return self.call("POST", "/v1/jobs", {"task": task, **sent(request), "settings": settings})

    def follow(self, job: int, part: str = "log", wait: bool = True) -> Iterator[Json]:
        """Pages of a job's `log` or `metrics`: to its end, or without `wait` those that there are."""
        offset = 0
        while True:
            page = self.call("GET", f"/v1/jobs/{job}/{part}", params={"offset": offset})
            if page["offset"] > offset:
                yield page
            elif wait and page["status"] in ("queued", "running", "cancelling"):
                time.sleep(POLL_SECONDS)
            else:
                return
            offset = page["offset"]

    def publish(self, job: int, model: str, version: str | None = None, force: bool = False) -> Json:
        return self.call("POST", f"/v1/jobs/{job}/publish", {"model": model, "version": version, "force": force})

    def download(self, job: int, out: File, with_user_data: bool = False) -> Path:
        """Into a new folder."""
        with tempfile.TemporaryDirectory() as folder:
            archive, unpacked = Path(folder, "job.zip"), Path(folder, "job")
            self.save(f"/v1/jobs/{job}/checkpoint", archive, params={"with_user_data": with_user_data})
            unpacked.mkdir()
            archives.unpack(archive, unpacked, archive.name)
            return copy_checkpoint(Checkpoint(unpacked, shown=f"The model of job {job}"), Path(out).expanduser())

    def add(self, name: str, model: File, version: str | None = None, live: bool = True) -> Json:
        """Send a checkpoint from this machine as a version of a served model."""
        with tempfile.TemporaryDirectory() as folder:
            archives.pack(open_checkpoint(model).paths, archive := Path(folder, "model.zip"), archive.name)
            return self._send(model_path(name, "versions"), archive, {"version": version, "live": live})
