"""Turns SigLIP's similarities into the log-odds that a caption is true.

SigLIP's own logit answers "is this the one caption of a huge batch that came with the image",
on a scale that shifts with the length of the text. ``python -m bench.calibrate`` fits this one.
"""

from __future__ import annotations

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import resources

import msgspec
import numpy as np
from numpy.typing import NDArray

from capvet.models.engine.checkpoint import Checkpoint
from capvet.models.siglip.encoder import ImageFeatures
from capvet.schemas.errors import InputError

Floats = NDArray[np.float64]

#: A model's folder may hold its own calibration under this name.
CALIBRATION_FILE = "calibration.json"

# Some texts resemble every picture, and some pictures every text. This much of that is removed.
_CENTRING = 0.5
_BEST_REGIONS = 3
# Log-odds grow only logarithmically beyond about this, so that no caption is given 0 or 1.
_KNEE = 4


@dataclass(frozen=True)
class Calibration:
    model: str
    #: ``Checkpoint.digest`` of the weights that it was fitted to.
    digest: str
    #: Of each column of ``evidence``.
    claim_weights: tuple[float, ...]
    #: Of each item of ``compound_evidence``.
    compound_weights: tuple[float, ...]
    average_image: tuple[float, ...]
    average_text: tuple[float, ...]

    @classmethod
    def find(cls, checkpoint: Checkpoint) -> Calibration | None:
        """The one in the checkpoint's folder, else the one that capvet ships for its weights."""
        own = checkpoint.folder / CALIBRATION_FILE
        shipped = resources.files(__package__) / "data" / f"{checkpoint.digest}.json"
        file = next((file for file in (own, shipped) if file.is_file()), None)
        if file is None:
            return None
        try:
            found = msgspec.json.decode(file.read_bytes(), type=cls)
        except msgspec.DecodeError as error:
            raise InputError(f"{file} is damaged ({error}). Fit it again, or delete it.") from error
        if found.digest != checkpoint.digest:
            raise InputError(f"{file} was fitted to other weights. Fit it again, or delete it.")
        return found

    def evidence(
        self, image: ImageFeatures, claims: Sequence[str], vectors: NDArray[np.float32]
    ) -> Floats:
        """A row for each claim: its fit to the whole image, to its best regions, and a constant.

        Each comes again scaled by the claim's brevity, since one word names a part of the picture
        where a sentence describes all of it.
        """
        texts = vectors.astype(np.float64)
        average_image, average_text = self._averages
        usual = texts @ average_image + image.vector @ average_text
        whole = texts @ image.vector - _CENTRING * usual
        regions = np.sort(texts @ image.regions.T)[:, -_BEST_REGIONS:].mean(axis=1)
        plain = np.column_stack([whole, regions, np.ones(len(texts))])
        brevity = np.array([1 / max(len(claim.split()), 1) for claim in claims])
        return np.hstack([plain, plain * brevity[:, None]])

    def claim_scores(
        self, image: ImageFeatures, claims: Sequence[str], vectors: NDArray[np.float32]
    ) -> Floats:
        """How well the image bears out each claim, with 0 for even odds."""
        return self.evidence(image, claims, vectors) @ self.claim_weights

    def logit(self, scores: Floats) -> float:
        """The log-odds that a caption is true, from the scores of all its claims."""
        score = scores[0] if len(scores) == 1 else compound_evidence(scores) @ self.compound_weights
        return float(log_odds(score))

    @functools.cached_property
    def _averages(self) -> Floats:
        return np.array([self.average_image, self.average_text])


def compound_evidence(scores: Floats) -> Floats:
    """The weakest claim, the average one, and an allowance for their number.

    The lowest of many true claims is lower than that of two. The average keeps two captions in
    order when they share their weakest claim.
    """
    return np.array([scores.min(), log_odds(scores).mean(), np.log(len(scores))])


def log_odds(scores: Floats) -> Floats:
    """Scores with their extremes drawn in. It keeps their order."""
    return _KNEE * np.arcsinh(scores / _KNEE)
