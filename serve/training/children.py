"""Work on users' files is done by child processes, so that it can neither stall the server nor exhaust its memory."""

import os
import subprocess
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from newszoo.errors import InputError

NICENESS = 10
_SECRETS = ("NEWSZOO_TOKEN", "NEWSZOO_ADMIN_TOKEN", "NEWSZOO_WORKER")


def command(module: str, *arguments: object) -> list[str]:
    return [sys.executable, "-P", "-m", module, *map(str, arguments)]


def environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in _SECRETS} | {"PYTHONUTF8": "1"}


def give_way(pid: int) -> None:
    """The server gets the processor first, and is the last to be killed for memory."""
    with suppress(OSError):
        os.setpriority(os.PRIO_PROCESS, pid, NICENESS)
        Path(f"/proc/{pid}/oom_score_adj").write_text("1000")


def renamed(text: str, names: Mapping[str, str]) -> str:
    """Messages name the server's files, and users know their own."""
    for path, name in names.items():
        text = text.replace(path, name)
    return text


def last_error(output: str) -> str:
    lines = output.strip().splitlines()
    return lines[-1].removeprefix("error: ") if lines else "It stopped with no message."


def run_briefly(words: list[str], names: Mapping[str, str], seconds: float, given: str = "") -> str:
    """The standard output of a command that is `given` a text to read."""
    pipe = subprocess.PIPE
    with subprocess.Popen(words, stdin=pipe, stdout=pipe, stderr=pipe, env=environment(), encoding="utf-8") as child:
        give_way(child.pid)
        try:
            output, messages = child.communicate(given, seconds)
        except subprocess.TimeoutExpired:
            child.kill()
            raise InputError(f"This took over {seconds} seconds. Split the file, or use the command line.") from None
    if child.returncode:
        cause = last_error(messages) if child.returncode > 0 else "The file needs more memory than there is. Split it."
        raise InputError(renamed(cause, names))
    return output
