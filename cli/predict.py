"""`newszoo predict`."""

from typing import Annotated

import typer

from newszoo.cli import options as shared
from newszoo.cli.output import emit, refuse_overwriting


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
    emit(shared.load(model, state).stream(data, **options, **shared.table_options(columns, ignore)), out)
