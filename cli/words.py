"""`newszoo words`."""

from typing import Annotated

import typer

from newszoo.cli.options import Model
from newszoo.cli.output import emit
from newszoo.errors import InputError


def words(
    model: Model,
    given: Annotated[list[str], typer.Argument(metavar="WORD...", help="The words to add up.")],
    minus: Annotated[list[str] | None, typer.Option(metavar="WORD", help="A word to take away.")] = None,
    analogy: Annotated[bool, typer.Option("--analogy", help="Read A B C as: A is to B as C is to what?")] = False,
    top: Annotated[int, typer.Option(metavar="K", help="Words to list.")] = 10,
) -> None:
    """List the words nearest to some words, or complete an analogy."""
    from newszoo.embed.predictor import load_vectors

    if analogy and (len(given) != 3 or minus):
        raise InputError("An analogy takes three words and no --minus, such as: 中国 北京 法国 --analogy")
    vectors = load_vectors(model)
    emit(
        vectors.analogy(given[0], given[1], given[2], top)
        if analogy
        else vectors.nearest(*given, minus=minus or (), top=top)
    )
