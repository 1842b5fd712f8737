"""Turns SigLIP's similarities into the log-odds that a caption is about a picture.

SigLIP's own logit answers "is this the one caption of a huge batch that came with the image",
on a scale that shifts with the length of the text. ``python -m bench.calibrate`` fits this one.
"""

from __future__ import annotations

import functools
from collections.abc import Sequence
from dataclasses import dataclass, field
from importlib import resources

import msgspec
import numpy as np

from capvet.models.pretrained.checkpoint import Checkpoint
from capvet.models.pretrained.siglip.encoder import EncodedPairs
from capvet.models.validators.pooling import Floats, Pooling
from capvet.schemas.errors import InputError

#: A model's folder may hold its own calibration under this name.
CALIBRATION_FILE = "calibration.json"

# Some texts resemble every picture, and some pictures every text. This much of that is removed.
_CENTRING = 0.5
# Log-odds grow only logarithmically beyond about this, so that no caption is given 0 or 1.
_KNEE = 4


@dataclass(frozen=True)
class Calibration:
    model: str
    #: ``Checkpoint.digest`` of the weights that it was fitted to.
    digest: str
    #: Of each column of ``evidence``.
    claim_weights: tuple[float, ...]
    average_image: tuple[float, ...]
    average_text: tuple[float, ...]
    pooling: Pooling = field(default_factory=Pooling)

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

    def likenesses(self, compared: EncodedPairs) -> Floats:
        """Three rows: each text's likeness to its image, its best regions and an average image."""
        images, texts = compared.images.astype(np.float64), compared.texts.astype(np.float64)
        average_image, average_text = self._averages
        usual = np.vecdot(texts, average_image)
        whole = np.vecdot(texts, images) - _CENTRING * (usual + np.vecdot(images, average_text))
        return np.stack([whole, compared.regions, usual])

    @functools.cached_property
    def _averages(self) -> Floats:
        return np.array([self.average_image, self.average_text])


def evidence(likenesses: Floats, texts: Sequence[str]) -> Floats:
    """A row for each text: its likeness to the whole image, to its best regions, and a constant.

    Each comes again scaled by the text's brevity, since one word names a part of the picture
    where a sentence describes all of it.
    """
    plain = np.column_stack([*likenesses[:2], np.ones(len(texts))])
    brevity = np.array([1 / max(len(text.split()), 1) for text in texts])
    return np.hstack([plain, plain * brevity[:, None]])


def log_odds(scores: Floats) -> Floats:
    """Scores with their extremes drawn in. It keeps their order."""
    return _KNEE * np.arcsinh(scores / _KNEE)
