"""The default validator: SigLIP, calibrated, on a caption's weakest claim. It needs no training."""

import hashlib
import itertools
from collections.abc import Sequence
from typing import NamedTuple

import msgspec
import numpy as np
from scipy.special import expit

from capvet.models.siglip.encoder import Encoder, ImageFeatures, TextFeatures
from capvet.models.validators.base import Identity, Pair, Verdict, warn_once
from capvet.models.validators.calibration import Calibration, Floats
from capvet.models.validators.clauses import split_clauses
from capvet.negatives.normalize import normalize

# In the identity. Raise it when the same caption, image and calibration come to give another match.
_VERSION = 1
# Without a calibration: SigLIP's own logit is this far too low at even odds, as on the base models.
_OWN_LOGIT_SHORTFALL = 9


class Claim(NamedTuple):
    """A caption's weakest claim."""

    text: str
    features: TextFeatures
    #: The log-odds that the whole caption is true.
    logit: float
    #: Whether the caption makes no other claim.
    alone: bool


def prompt(claim: str) -> str:
    """What the text tower is given, so that spacing and a full stop change no verdict."""
    return normalize(claim).removesuffix(".")


class CalibratedValidator:
    def __init__(self, encoder: Encoder) -> None:
        self._encoder = encoder
        self._calibration = Calibration.find(encoder.checkpoint)
        if self._calibration is None:
            warn_once(
                f"{encoder.checkpoint.name} has no calibration, so its match is a rough guide. "
                "docs/validators.md says how to fit one."
            )

    @property
    def identity(self) -> Identity:
        calibration = hashlib.sha256(msgspec.json.encode(self._calibration)).hexdigest()[:16]
        return {
            "name": self._encoder.checkpoint.name,
            "kind": "calibrated",
            "version": _VERSION,
            "weights": self._encoder.checkpoint.digest,
            "precision": self._encoder.precision,
            "calibration": self._calibration and calibration,
        }

    def judge(self, pairs: Sequence[Pair]) -> list[Verdict]:
        seen = self._encoder.images([pair.image for pair in pairs])
        usable = {at: image for at, image in enumerate(seen) if not isinstance(image, str)}
        claims = iter(self.weakest(list(usable.values()), [pairs[at].caption for at in usable]))
        return [Verdict(None, s) if isinstance(s, str) else _verdict(next(claims)) for s in seen]

    def weakest(self, images: Sequence[ImageFeatures], captions: Sequence[str]) -> list[Claim]:
        """For each image and its caption, the claim that the image bears out least."""
        fits = self._encoder.tokenizer.fits
        claims = split_clauses(captions, lambda claim: fits(prompt(claim)))
        encoded = iter(self._encoder.texts([prompt(text) for texts in claims for text in texts]))
        return [
            self._weakest(image, texts, list(itertools.islice(encoded, len(texts))))
            for image, texts in zip(images, claims, strict=True)
        ]

    def _weakest(
        self, image: ImageFeatures, texts: list[str], encoded: list[TextFeatures]
    ) -> Claim:
        vectors = np.stack([features.vector for features in encoded])
        scores: Floats
        if self._calibration is None:
            scores = self._encoder.own_logit(vectors @ image.vector).astype(np.float64)
            logit = float(scores.min()) + _OWN_LOGIT_SHORTFALL
        else:
            scores = self._calibration.claim_scores(image, list(map(prompt, texts)), vectors)
            logit = self._calibration.logit(scores)
        at = int(scores.argmin())
        return Claim(texts[at], encoded[at], logit, alone=len(texts) == 1)


def _verdict(claim: Claim) -> Verdict:
    return Verdict(float(expit(claim.logit)), weakest_claim=None if claim.alone else claim.text)
