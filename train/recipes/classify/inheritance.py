"""What a new classifier takes over from an earlier one (`--init`)."""

from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from newszoo.checkpoint import Checkpoint
from newszoo.classify.esim import EsimBag
from newszoo.classify.network import ClassifyNetwork
from newszoo.classify.ngram import FOLDED
from newszoo.classify.transformer import EncoderMatcher
from newszoo.export.shrink import stored_arrays
from newszoo.export.write import load_network
from newszoo.manifest import GRAPH, WEIGHTS, Label
from newszoo.tables import cells
from newszoo.train.recipes.classify.known_terms import KnownTerms


class Inheritance:
    """A checkpoint with no weights file is read from its graph, which has all but the categories' own vectors."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        self.checkpoint, self.network = checkpoint, None
        if WEIGHTS in checkpoint.manifest.files:
            network = load_network(checkpoint.folder, checkpoint.manifest)
            assert isinstance(network, ClassifyNetwork)
            self.network = network

    @cached_property
    def arrays(self) -> dict[str, np.ndarray]:
        if self.network is None:
            arrays = stored_arrays(self.checkpoint.path(GRAPH))
            if "vocabulary_slots" not in arrays:
                raise self.checkpoint.damaged(f"it has no {WEIGHTS} to start from")
            return arrays | {"vocabulary_bits": np.log2(arrays["vocabulary_slots"]).astype(int)}
        folded = zip(FOLDED, self.network.ngram.fold(), strict=True) if self.network.ngram else ()
        stored = {name: tensor.numpy() for name, tensor in self.network.state_dict().items()}
        return stored | {name: array for name, array in folded if array is not None}

    def _members(self) -> list[str]:
        return [name.removesuffix("terms.weight") for name in self.arrays if name.endswith(".terms.weight")]

    def shared(self, labels: list[Label]) -> tuple[list[int], list[int]]:
        """The numbers of the categories that both have: the new model's, and the earlier one's."""
        theirs = {cells.folded(label.name): at for at, label in enumerate(self.checkpoint.manifest.labels)}
        own = [at for at, label in enumerate(labels) if cells.folded(label.name) in theirs]
        return own, [theirs[cells.folded(labels[at].name)] for at in own]

    def terms(self) -> KnownTerms:
        """A term's vector is its scores for the earlier categories, or with no n-gram stage its ESIM embeddings."""
        arrays, embeddings = self.arrays, [self.arrays[f"{name}terms.weight"] for name in self._members()]
        table = arrays[FOLDED[0]] if FOLDED[0] in arrays else np.hstack(embeddings)
        rows = np.arange(1, len(table))
        # A graph that reads no topic does not say which terms are common.
        most = arrays.get("vocabulary_common", self.checkpoint.manifest.config["esim_terms"])
        common = rows < (len(embeddings[0]) if embeddings else most)
        hashes, weights = (arrays[f"vocabulary_{name}"][rows] for name in ("buckets", "weights"))
        return KnownTerms(arrays["vocabulary_bits"].item(), hashes, weights, common, table[rows])

    def prior(self, labels: list[Label], width: int) -> np.ndarray:
        """[width + 1, categories]: the map and the bias that give each shared category its earlier score."""
        prior, (own, theirs) = np.zeros((width + 1, len(labels)), np.float32), self.shared(labels)
        if FOLDED[0] in self.arrays:
            axes = self.arrays.get(FOLDED[1], np.eye(width))
            prior[:, own] = np.vstack([axes, self.arrays[FOLDED[2]]])[:, theirs]
        return prior

    @torch.no_grad()
    def into_esim(self, bag: EsimBag, sources: np.ndarray, labels: list[Label]) -> bool:
        """`sources` are the rows' terms among `terms`. Returns whether there was an ESIM of this shape."""
        names, (own, theirs) = self._members(), self.shared(labels)
        for number, member in enumerate(bag.members if names else ()):
            name = names[number % len(names)]
            earlier = {k.removeprefix(name): torch.tensor(x) for k, x in self.arrays.items() if k.startswith(name)}
            terms, categories = earlier.pop("terms.weight"), earlier.pop("own.weight", None)
            if not _fits(earlier, member.state_dict()):
                return False
            member.load_state_dict(earlier, strict=False)
            rows = sources[: member.terms.num_embeddings] + 1
            kept = np.flatnonzero((rows > 0) & (rows < len(terms)))
            member.terms.weight[kept] = terms[rows[kept]]
            if categories is not None:
                member.own.weight[own] = categories[theirs]
        return bool(names)

    @property
    def matcher(self) -> EncoderMatcher | None:
        return self.network.transformer if self.network else None

    @torch.no_grad()
    def into_matcher(self, matcher: EncoderMatcher, labels: list[Label]) -> None:
        """For a matcher that has the earlier one's encoder."""
        assert self.matcher
        earlier, (own, theirs) = self.matcher, self.shared(labels)
        matcher.adapter.copy_(earlier.adapter)
        matcher.centres.copy_(earlier.centres)
        matcher.own[own], matcher.bias[own] = earlier.own[theirs], earlier.bias[theirs]
        for number, head in enumerate(matcher.heads):
            if _fits(weights := earlier.heads[number % len(earlier.heads)].state_dict(), head.state_dict()):
                head.load_state_dict(weights)


def _fits(earlier: dict[str, Tensor], own: dict[str, Tensor]) -> bool:
    return all(name in own and own[name].shape == tensor.shape for name, tensor in earlier.items())
