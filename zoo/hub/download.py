"""One file over HTTP, with a progress bar, going on from where an earlier try stopped."""

import logging
from pathlib import Path

import httpx
from rich.console import Console
from rich.progress import BarColumn, DownloadColumn, Progress, TextColumn, TimeRemainingColumn

from newszoo.hub.places import Place, Unreachable, refusal, too_large

log = logging.getLogger(__name__)
TIMEOUT = httpx.Timeout(60, connect=10)
# A try that brings no new byte is the last.
TRIES = 3
ANNOUNCED_FROM = 1 << 20


def download(url: str, headers: dict[str, str], target: Path, place: Place, most: int) -> None:
    """httpx drops a token when a redirect leads to another host."""
    for tries_left in reversed(range(TRIES)):
        held = _size(target)
        try:
            return _stream(url, headers, target, place, most)
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            if not _size(target):
                raise Unreachable(f"Cannot reach {place}: {error}. Check the address and the network.") from None
            if not tries_left or _size(target) <= held:
                raise Unreachable(
                    f"The download of {place} was cut off after {_size(target):,} bytes ({error}). "
                    "Run the command again to resume it."
                ) from None


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


def _stream(url: str, headers: dict[str, str], target: Path, place: Place, most: int) -> None:
    done = _size(target)
    # A range counts the bytes as they are sent, so they must not be compressed on the way.
    wanted = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={done}-"} if done else {})
    with httpx.stream("GET", url, headers=headers | wanted, follow_redirects=True, timeout=TIMEOUT) as response:
        if done and response.status_code == httpx.codes.REQUESTED_RANGE_NOT_SATISFIABLE:
            return
        if not response.is_success:
            raise refusal(place, response.status_code)
        if response.status_code != httpx.codes.PARTIAL_CONTENT:
            done = 0
        total = done + int(response.headers.get("Content-Length", 0))
        if total > most:
            raise too_large(place, most)
        if total >= ANNOUNCED_FROM:
            log.info("%s %s (%.1f MB)", "Resuming" if done else "Downloading", place, total / 1e6)
        console = Console(stderr=True)
        columns = (TextColumn("{task.description}", markup=False), BarColumn(), DownloadColumn(), TimeRemainingColumn())
        bar = Progress(*columns, console=console, transient=True, disable=not console.is_terminal)
        task = bar.add_task(place.name, total=total or None, completed=done)
        with target.open("ab" if done else "wb") as file:
            bar.start()
            try:
                for piece in response.iter_bytes():
                    if file.tell() + len(piece) > most:
                        raise too_large(place, most)
                    bar.advance(task, file.write(piece))
            finally:
                if not bar.disable:
                    bar.stop()
