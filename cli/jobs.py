"""`newszoo jobs`: train on a server that was started with --train."""

import re
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from newszoo.cli import options as shared
from newszoo.cli.options import AdminToken, Categories, Columns, Ignore, Server, Settings, chosen, connect, pairs
from newszoo.cli.output import emit, harmless
from newszoo.errors import InputError
from newszoo.registry import TASKS, Task

app = typer.Typer(help="Train on a server that was started with --train.", no_args_is_help=True)
Job = Annotated[int, typer.Argument(metavar="JOB", help="A job's id.")]
Follow = Annotated[bool, typer.Option("--follow", "-f", help="Go on until the job ends.")]


def _upload_or_file(given: str | Path | None) -> int | Path | None:
    is_id = given is not None and re.fullmatch("[0-9]+", str(given)) and not Path(given).exists()
    return int(str(given)) if is_id else Path(given) if given else None


def _brief(job: dict[str, Any]) -> dict[str, Any]:
    scores = job["scores"] or {}
    score = {"metric": scores.get("metric"), "score": scores.get(scores.get("metric"))}
    return {key: job[key] for key in ("id", "name", "task", "status", "progress")} | score | {"reason": job["reason"]}


@app.command()
def upload(
    file: Annotated[Path, typer.Argument(metavar="FILE")], server: Server = None, token: AdminToken = None
) -> None:
    """Send a file once, for several jobs to use by its id."""
    emit([connect(server, token).upload(file)])


@app.command()
def uploads(
    delete: Annotated[int | None, typer.Option(metavar="ID", help="Remove this one first.")] = None,
    server: Server = None,
    token: AdminToken = None,
) -> None:
    """List the uploads."""
    client = connect(server, token)
    if delete is not None:
        client.call("DELETE", f"/v1/uploads/{delete}")
    emit(client.call("GET", "/v1/uploads")["uploads"])


@app.command()
def submit(
    task: Annotated[str, typer.Argument(metavar="TASK", help=f"One of {', '.join(TASKS)}.")],
    data: Annotated[str | None, typer.Argument(metavar="[DATA]", help="A file, or an upload's id.")] = None,
    dev: shared.Dev = None,
    test: Annotated[Path | None, typer.Option(metavar="FILE", help="Rows to compare models on.")] = None,
    hold_back: Annotated[float | None, typer.Option(metavar="SHARE", help="With no --test; 0.1 by default.")] = None,
    preset: shared.Preset = None,
    settings: Settings = None,
    columns: Columns = None,
    ignore: Ignore = None,
    categories: Categories = None,
    unlabelled: shared.Unlabelled = None,
    articles: shared.Articles = None,
    corrections: Annotated[str | None, typer.Option(metavar="NAME", help="Add this model's corrected rows.")] = None,
    like: Annotated[int | None, typer.Option(metavar="JOB", help="Take this job's tables and settings.")] = None,
    seed: shared.Seed = None,
    name: Annotated[str | None, typer.Option(metavar="TEXT", help="What to call the job.")] = None,
    follow: Follow = False,
    server: Server = None,
    token: AdminToken = None,
) -> None:
    """Queue a job. Each file is uploaded, or can be the id of an upload."""
    client, given = connect(server, token), chosen(preset=preset, seed=seed)
    sources = Task(task).config.sources()
    for key, value in pairs(settings, "--set").items():
        is_upload = key in sources and (value.isdecimal() or Path(value).is_file())
        given.setdefault(key, _upload_or_file(value) if is_upload else value)
    tables = {"data": data, "dev": dev, "test": test, "categories": categories, "unlabelled": unlabelled}
    tables["articles"] = articles
    request = chosen(**{key: _upload_or_file(value) for key, value in tables.items()})
    request |= chosen(corrections=corrections, like=like, name=name, hold_back=hold_back, ignore=ignore)
    job = client.submit(task, settings=given, columns=pairs(columns, "--column"), **request)
    if follow:
        for page in client.follow(job["id"]):
            print(harmless(page["text"]), end="", file=sys.stderr)
        job = client.call("GET", f"/v1/jobs/{job['id']}")
    emit([_brief(job)])
    if job["status"] in ("failed", "cancelled"):
        raise InputError(f"Job {job['id']} {job['status']}. {harmless(job['reason'] or '')}")


@app.command("list")
def list_jobs(server: Server = None, token: AdminToken = None) -> None:
    """List the jobs, newest first."""
    emit(map(_brief, connect(server, token).call("GET", "/v1/jobs")["jobs"]))


@app.command()
def show(
    job: Job,
    report: Annotated[Path | None, typer.Option(metavar="FILE.html", help="Save its evaluation report.")] = None,
    server: Server = None,
    token: AdminToken = None,
) -> None:
    """Print all that is known of a job, as JSON."""
    from newszoo.tables.writer import write_lines

    client = connect(server, token)
    write_lines([client.call("GET", f"/v1/jobs/{job}")], sys.stdout)
    if report:
        client.save(f"/v1/jobs/{job}/report", report)


@app.command()
def logs(job: Job, follow: Follow = False, server: Server = None, token: AdminToken = None) -> None:
    """Print a job's messages."""
    for page in connect(server, token).follow(job, wait=follow):
        print(harmless(page["text"]), end="", flush=True)


@app.command()
def metrics(job: Job, follow: Follow = False, server: Server = None, token: AdminToken = None) -> None:
    """Print a job's losses and dev scores, as JSON Lines."""
    from newszoo.tables.writer import write_lines

    for page in connect(server, token).follow(job, "metrics", wait=follow):
        write_lines(page["points"], sys.stdout)
        sys.stdout.flush()


@app.command()
def cancel(job: Job, server: Server = None, token: AdminToken = None) -> None:
    """Stop a job. It can be resumed."""
    emit([_brief(connect(server, token).call("POST", f"/v1/jobs/{job}/cancel"))])


@app.command()
def resume(job: Job, server: Server = None, token: AdminToken = None) -> None:
    """Queue a failed or cancelled job again, to go on from its last save."""
    emit([_brief(connect(server, token).call("POST", f"/v1/jobs/{job}/resume"))])


@app.command()
def download(
    job: Job,
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new folder for the checkpoint.")],
    with_user_data: Annotated[bool, typer.Option("--with-user-data", help="Even if it holds articles.")] = False,
    server: Server = None,
    token: AdminToken = None,
) -> None:
    """Copy a job's checkpoint to this machine."""
    emit([{"id": job, "folder": str(connect(server, token).download(job, out, with_user_data))}])


@app.command()
def publish(
    job: Job,
    name: Annotated[str, typer.Argument(metavar="NAME", help="The name that apps call.")],
    version: Annotated[str | None, typer.Option(metavar="NAME", help="What to call this version.")] = None,
    force: Annotated[bool, typer.Option("--force", help="Even if the live version is better.")] = False,
    server: Server = None,
    token: AdminToken = None,
) -> None:
    """Make a job's model live. It asks before it replaces a better one."""
    from newszoo.serve.refusal import Refusal

    client = connect(server, token)
    try:
        published = client.publish(job, name, version, force)
    except Refusal as refusal:
        if "comparison" not in refusal.details:
            raise
        if not (sys.stdin.isatty() and typer.confirm(f"{harmless(str(refusal))} Replace it?", err=True)):
            raise InputError(f"{refusal} Add --force to replace it.") from None
        published = client.publish(job, name, version, force=True)
    emit([published])


@app.command()
def delete(job: Job, server: Server = None, token: AdminToken = None) -> None:
    """Remove a job and its files. What was published from it stays."""
    connect(server, token).call("DELETE", f"/v1/jobs/{job}")
