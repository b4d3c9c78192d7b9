"""What dev rows settle once the stages are trained: calibration, the mix, thresholds, and the reported scores."""

from typing import Any

import numpy as np
import torch
from accelerate import Accelerator
from torch import Tensor

from newszoo.classify.network import ClassifyNetwork
from newszoo.train.recipes.classify.calibration import fit_calibration, fit_thresholds, fit_weights
from newszoo.train.recipes.classify.encoder_stage import EncoderStage
from newszoo.train.recipes.classify.esim_stage import EsimStage
from newszoo.train.recipes.classify.ngram_stage import NgramStage

# `paper` pairs a row with every category, so with many categories it is calibrated on fewer rows.
MOST_PAIRS = 100_000
# An encoder is asked about no more rows than this, and is weighed on the unsure ones alone if there are enough.
ENCODED_ROWS, ENOUGH_UNSURE = 4_000, 200


class Assessment:
    """Sets the network's calibration, mix and thresholds. `probabilities` are then its answers for `rows`."""

    def __init__(
        self,
        network: ClassifyNetwork,
        first: NgramStage,
        second: EsimStage | EncoderStage | None,
        accelerator: Accelerator,
    ) -> None:
        self.network, self.several, self.rows = network, bool(network.config.multi_label), first.dev
        count = len(network.labels)
        if isinstance(second, EncoderStage):
            self.rows = self.rows[:: -(-len(self.rows) // ENCODED_ROWS)]
        if isinstance(second, EsimStage) and not network.config.uses_ngram_scores:
            self.rows = self.rows[:: -(-len(self.rows) * count // MOST_PAIRS)]
            members = second.scores(accelerator, self.rows, np.tile(np.arange(count), (len(self.rows), 1)))
        else:
            members = first.scores(self.rows)
        self.truth, scores = first.examples.truth(self.rows), members.mean(axis=1)
        self.findings: dict[str, Any] = {"member_accuracy": [self._accuracy(each) for each in members.swapaxes(0, 1)]}

        network.calibration = torch.from_numpy(fit_calibration(scores, self.truth, self.several)[0])
        logits = network.calibrated(torch.from_numpy(scores))
        if isinstance(second, EncoderStage):
            logits = self._blend(logits, *second.scores(accelerator, self.rows, logits))
        elif second and network.config.uses_ngram_scores:
            shortlist = network.shortlist(logits)
            rescored = second.scores(accelerator, self.rows, shortlist.numpy()).mean(axis=1)
            logits = self._mix(logits, logits, shortlist, rescored, np.ones(len(logits), bool))
        self.probabilities = network.probabilities(logits).numpy()
        if self.several:
            network.thresholds = torch.from_numpy(fit_thresholds(self.probabilities, self.truth)).float()

    def _accuracy(self, scores: np.ndarray | Tensor) -> float:
        return float(self.truth[np.arange(len(scores)), np.asarray(scores).argmax(axis=1)].mean())

    def _blend(self, first: Tensor, cosines: Tensor, shortlist: Tensor, members: Tensor) -> Tensor:
        network, asked = self.network, self.network.unsure(first).numpy()
        asked |= asked.sum() < ENOUGH_UNSURE
        both = [first.numpy()[asked], cosines.numpy()[asked]]
        network.blend = torch.from_numpy(fit_weights(both, self.truth[asked], self.several)[0])
        blended = network.blended(first, cosines)
        self.findings |= {
            "cosine_accuracy": self._accuracy(cosines),
            "accuracy_without_esim": self._accuracy(network.gated(first, blended)),
        }
        return self._mix(first, blended, shortlist, members.mean(1).numpy(), asked)

    def _mix(self, first: Tensor, so_far: Tensor, shortlist: Tensor, rescored: np.ndarray, asked: np.ndarray) -> Tensor:
        network, listed = self.network, so_far.gather(1, shortlist).numpy()
        wanted = np.take_along_axis(self.truth, shortlist.numpy(), 1)
        if (usable := (wanted.any(axis=1) | self.several) & asked).any():
            network.mix = torch.from_numpy(
                fit_weights([listed[usable], rescored[usable]], wanted[usable], self.several)[0]
            )
        self.findings |= {
            "first_stage_accuracy": self._accuracy(first),
            "second_stage_share": network.unsure(first).float().mean().item(),
            "esim_weight": network.mix[1].item(),
        }
        return network.gated(first, network.mixed(so_far, shortlist, torch.from_numpy(rescored)))
