"""The neural network language model."""

from torch import Tensor, nn


class Reader(nn.Module):
    """The previous words' vectors, joined [batch, window × width], to the vector expected next [batch, width].

    Unlike the original NNLM, the softmax scores each word by its input vector, so that there is one table.
    """

    def __init__(self, window: int, width: int, hidden: int) -> None:
        super().__init__()
        self.hidden, self.output = nn.Linear(window * width, hidden), nn.Linear(hidden, width)

    def forward(self, joined: Tensor) -> Tensor:
        return self.output(self.hidden(joined).tanh())


class NextWord(nn.Module):
    """Log probabilities [batch, words] from the previous words [batch, window].

    `table` has one more row than there are words, for the start of a text.
    """

    def __init__(self, reader: Reader) -> None:
        super().__init__()
        self.reader = reader

    def forward(self, context: Tensor, table: Tensor, bias: Tensor) -> tuple[Tensor]:
        expected = self.reader(nn.functional.embedding(context, table).flatten(1))
        return ((nn.functional.linear(expected, table)[:, :-1] + bias).log_softmax(1),)
