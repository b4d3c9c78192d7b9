"""The commands, and how their errors end."""

import gc
import io
import logging
import os
import sys

import typer

from newszoo.cli import (
    brief,
    evaluate,
    events,
    export,
    import_vectors,
    jobs,
    keywords,
    list_models,
    predict,
    pull,
    push,
    serve,
    served,
    terms,
    train,
    update,
    watch,
    words,
)
from newszoo.errors import InputError

app = typer.Typer(
    help="Train models on tables of news, export them to ONNX, and serve them.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (train.train, predict.predict, update.update, evaluate.evaluate, export.export, serve.serve):
    app.command()(command)
for tool in (keywords.keywords, terms.terms, words.words, events.events, watch.watch, brief.brief):
    app.command()(tool)
for transfer in (pull.pull, push.push):
    app.command()(transfer)
app.command("list")(list_models.list_models)
app.command("import")(import_vectors.import_vectors)
app.add_typer(jobs.app, name="jobs")
app.add_typer(served.app, name="served")


class _Messages(logging.Handler):
    """Looks up standard error each time, as a progress bar swaps it in order to print above itself."""

    def emit(self, record: logging.LogRecord) -> None:
        print(f"{'warning: ' if record.levelno >= logging.WARNING else ''}{record.getMessage()}", file=sys.stderr)


def main() -> None:
    # Starting a pool of BLAS threads would cost a short command more than it could save.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # At the usual threshold, importing and tracing with torch set off one full collection after another.
    gc.set_threshold(50_000)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    log = logging.getLogger("newszoo")
    log.addHandler(_Messages())
    log.setLevel(logging.INFO)
    log.propagate = False
    try:
        app(predict.with_ray_address(sys.argv[1:]))
    except InputError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)


if __name__ == "__main__":
    main()
