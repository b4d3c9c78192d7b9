"""`newszoo predict`."""

import re
import sys
from contextlib import redirect_stdout
from typing import Annotated

import typer

from newszoo.cli import options as shared
from newszoo.cli.output import emit, refuse_overwriting
from newszoo.errors import InputError
from newszoo.tables.writer import write_lines


def predict(
    model: shared.Model,
    file: shared.OptionalFile = None,
    texts: shared.Texts = None,
    out: shared.Out = None,
    top: Annotated[int | None, typer.Option(metavar="K", help="Entries in each ranking or list of hits.")] = None,
    categories: shared.Categories = None,
    articles: shared.Articles = None,
    rank: Annotated[bool, typer.Option("--rank", help="comments: add each one's place under its article.")] = False,
    by_article: Annotated[bool, typer.Option("--by-article", help="comments: sum up each article.")] = False,
    audience: shared.Audience = None,
    interests: shared.Interests = None,
    value_weight: shared.ValueWeight = None,
    max_negative: shared.MaxNegative = None,
    per_event: shared.PerEvent = None,
    fresh: Annotated[int | None, typer.Option(metavar="N", help="recommend: places for untried articles.")] = None,
    at: Annotated[str | None, typer.Option(metavar="TIME", help="recommend: the moment to answer for.")] = None,
    min_precision: shared.MinPrecision = None,
    explain: Annotated[bool, typer.Option("--explain", help="Show what each answer rests on.")] = False,
    nearest: Annotated[int | None, typer.Option(metavar="K", help="embed: add the nearest words.")] = None,
    next_words: Annotated[int | None, typer.Option(metavar="K", help="embed: add an NNLM's next words.")] = None,
    ids: Annotated[list[str] | None, typer.Option("--id", metavar="ID", help="similar: an indexed article.")] = None,
    since: Annotated[str | None, typer.Option(metavar="DATE", help="similar: only articles from then on.")] = None,
    until: Annotated[str | None, typer.Option(metavar="DATE", help="similar: only articles up to then.")] = None,
    keep_reprints: Annotated[bool, typer.Option("--keep-reprints", help="similar: do not fold reprints.")] = False,
    horizon: shared.Horizon = None,
    alpha: shared.Alpha = None,
    further: shared.Further = None,
    ray: Annotated[
        str | None, typer.Option(metavar="[ADDRESS]", help="Score an archive on Ray, here or there.")
    ] = None,
    state: shared.State = None,
    columns: shared.Columns = None,
    ignore: shared.Ignore = None,
) -> None:
    """Give a prediction for each row of a table."""
    data = shared.file_or_texts(file, [*(texts or ()), *({"id": own} for own in ids or ())])
    for source in (file, categories, articles):
        refuse_overwriting(out, source)
    options = shared.chosen(top=top, min_precision=min_precision, explain=explain, nearest=nearest, alpha=alpha)
    options |= shared.chosen(
        horizon=horizon, next_words=next_words, since=since, until=until, keep_reprints=keep_reprints
    )
    options |= shared.chosen(categories=categories, articles=articles, rank=rank, by_article=by_article)
    options |= shared.chosen(audience=audience, interests=interests)
    options |= shared.chosen(
        value_weight=value_weight, max_negative=max_negative, per_event=per_event, fresh=fresh, at=at
    )
    options = shared.pairs(further, "--option") | options | shared.table_options(columns, ignore)
    if ray is None:
        return emit(shared.load(model, state).stream(data, **options), out)
    if file is None or (out and out.absolute().is_relative_to(file.absolute())):
        raise InputError("--ray reads a file or a folder. Give one, and an --out that is not inside it.")
    from newszoo.archive import predict_archive

    records, results = predict_archive(shared.load(model, state), file, ray, **options), sys.stdout
    # Ray prints its notices, such as that of a lost worker, to standard output.
    with redirect_stdout(sys.stderr):
        if out:
            emit(records, out)
        else:
            write_lines(records, results)


def with_ray_address(words: list[str]) -> list[str]:
    """Typer has no option whose value may be left out."""
    following = [*words[1:], ""]
    is_bare = (
        x == "--ray" and not re.fullmatch(r"auto|local|\S+:\d+", y) for x, y in zip(words, following, strict=False)
    )
    return ["--ray=local" if bare else word for word, bare in zip(words, is_bare, strict=True)]
