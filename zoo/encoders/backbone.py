"""An encoder in torch, with its tokenizer: all that a checkpoint needs to rebuild it with no download."""

import json
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from newszoo.encoders.tokens import Tokens
from newszoo.errors import InputError
from newszoo.graph import Value, argument
from newszoo.tracing import trace, weights_of

Pooling = Literal["mean", "first"]
# Given these, `transformers` would fetch code, or read other files than we mean it to.
_UNSAFE = ("auto_map", "custom_pipelines", "quantization_config", "transformers_weights")


def token_arguments() -> list[Value]:
    return [argument(name, np.int64, ["batch", "tokens"]) for name in ("input_ids", "attention_mask")]


def plain_config(fields: Mapping[str, Any]) -> Any:
    """The config of an architecture that `transformers` itself holds."""
    from transformers import CONFIG_MAPPING

    if fields.get("model_type") not in CONFIG_MAPPING:
        raise InputError(
            f"The architecture {fields.get('model_type')!r} is not in transformers. Choose another encoder."
        )
    kept = {k: v for k, v in fields.items() if not (k.startswith("_") or k.endswith("implementation") or k in _UNSAFE)}
    return CONFIG_MAPPING[fields["model_type"]].from_dict(kept)


def _as_tensor(content: bytes) -> Tensor:
    return torch.frombuffer(bytearray(content), dtype=torch.uint8)


class Reader(nn.Module):
    """Token ids and their mask [batch, tokens] to states [batch, tokens, width] and unit vectors [batch, width]."""

    def __init__(self, model: Any, pooling: Pooling) -> None:
        super().__init__()
        self.model, self.pooling = model, pooling

    def forward(self, ids: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        states = self.model(input_ids=ids, attention_mask=mask).last_hidden_state.float()
        pooled = states[:, 0] if self.pooling == "first" else (states * mask[:, :, None]).sum(1)
        return states, functional.normalize(pooled)


class Backbone(nn.Module):
    def __init__(self, model: Any, tokens: Tokens, pooling: Pooling) -> None:
        super().__init__()
        if getattr(model, "pooler", None) is not None:
            model.pooler = None
        self.reader, self.tokens, self.width = Reader(model.float(), pooling), tokens, model.config.hidden_size
        fields = {name: value for name, value in model.config.to_dict().items() if not name.startswith("_")}
        self.register_buffer("design", _as_tensor(json.dumps({"config": fields, "pooling": pooling}).encode()))
        self.register_buffer("tokenizer", _as_tensor(tokens.content))

    @classmethod
    def restore(cls, tensors: Mapping[str, Tensor], prefix: str) -> Self:
        from transformers import AutoModel
        from transformers.initialization import no_init_weights

        own = {name.removeprefix(prefix): each for name, each in tensors.items() if name.startswith(prefix)}
        design = json.loads(own["design"].numpy().tobytes())
        with no_init_weights(), warnings.catch_warnings(action="ignore"):
            model = AutoModel.from_config(plain_config(design["config"]), attn_implementation="eager")
        backbone = cls(model, Tokens(own["tokenizer"].numpy().tobytes()), design["pooling"])
        backbone.register_buffer("design", own["design"])
        backbone.load_state_dict(own)
        return backbone.eval()

    @property
    def device(self) -> torch.device:
        return self.reader.model.device

    def forward(self, ids: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        return self.reader(ids, mask)

    def read(self, feed: Mapping[str, np.ndarray]) -> tuple[Tensor, Tensor, Tensor]:
        """States, unit vectors and the mask."""
        ids, mask = (torch.from_numpy(feed[name]).to(self.device) for name in ("input_ids", "attention_mask"))
        states, vectors = self(ids, mask)
        return states, vectors, mask.float()

    @torch.no_grad()
    def vectors(self, texts: Sequence[str]) -> Tensor:
        vectors = torch.zeros(len(texts), self.width, device=self.device)
        for rows, feed in self.tokens.feeds(texts):
            vectors[rows] = self.read(feed)[1]
        return vectors

    def steps(self) -> Callable[[Value, Value], list[Value]]:
        """`forward` as graph steps."""
        example = (torch.ones(3, 7, dtype=torch.long), (torch.arange(7) < torch.tensor([[7], [5], [2]])).long())
        inline, weights = trace(self.reader, example, [(0, 1)] * 2), weights_of(self.reader)
        return lambda ids, mask: inline(weights, [ids, mask])
