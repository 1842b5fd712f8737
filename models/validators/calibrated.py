"""The default validator: SigLIP, calibrated, on each clause of a caption. It needs no training."""

import hashlib
import itertools
from collections.abc import Sequence
from typing import NamedTuple

import msgspec
import numpy as np

from capvet.language.parsing.clauses import follows_on, split_clauses
from capvet.models.pretrained.siglip.encoder import ImageFeatures, SiglipEncoder, TextFeatures
from capvet.models.validators.base import Identity, Pair, Verdict, warn_once
from capvet.models.validators.calibration import Calibration, evidence, log_odds
from capvet.models.validators.image_kinds import image_kind
from capvet.models.validators.pooling import Clauses, Pooling
from capvet.negatives.corpus.normalize import normalize

# In the identity. Raise it when the same caption, image and calibration come to give another match.
VERSION = 4
# Without a calibration: SigLIP's own logit is this far too low at even odds, as on the base models.
_OWN_LOGIT_SHORTFALL = 9


class ScoredClauses(NamedTuple):
    """The clauses of one caption."""

    texts: list[str]
    features: list[TextFeatures]
    clauses: Clauses


class WeakestClause(NamedTuple):
    """A caption's weakest clause."""

    text: str
    features: TextFeatures
    #: The log-odds that the whole caption is about the picture.
    logit: float
    #: Whether the caption has no other clause.
    alone: bool


def prompt(clause: str) -> str:
    """What the text tower is given, so that spacing and a full stop change no verdict."""
    return normalize(clause).removesuffix(".")


class CalibratedValidator:
    def __init__(self, encoder: SiglipEncoder) -> None:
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
            "version": VERSION,
            "weights": self._encoder.checkpoint.digest,
            "precision": self._encoder.backend.precision,
            "calibration": self._calibration and calibration,
        }

    def judge(self, pairs: Sequence[Pair]) -> list[Verdict]:
        seen = self._encoder.images([pair.image for pair in pairs])
        usable = {at: image for at, image in enumerate(seen) if not isinstance(image, str)}
        weakest = iter(self.weakest(list(usable.values()), [pairs[at].caption for at in usable]))
        return [
            Verdict(None, each)
            if isinstance(each, str)
            else _verdict(next(weakest), image_kind(self._encoder, each))
            for each in seen
        ]

    def weakest(
        self, images: Sequence[ImageFeatures], captions: Sequence[str]
    ) -> list[WeakestClause]:
        """For each image and its caption, the clause that the image bears out least."""
        return [self._weakest(*each) for each in self.examine(images, captions)]

    def examine(
        self, images: Sequence[ImageFeatures], captions: Sequence[str]
    ) -> list[ScoredClauses]:
        """Each caption's clauses, and how well its image bears out each."""
        fits = self._encoder.tokenizer.fits
        split = split_clauses(captions, lambda clause: fits(prompt(clause)))
        encoded = iter(self._encoder.texts([prompt(text) for texts in split for text in texts]))
        return [
            self._examine(image, texts, list(itertools.islice(encoded, len(texts))))
            for image, texts in zip(images, split, strict=True)
        ]

    def _examine(
        self, image: ImageFeatures, texts: list[str], features: list[TextFeatures]
    ) -> ScoredClauses:
        vectors = np.stack([each.vector for each in features])
        if self._calibration is None:
            likenesses = np.zeros((3, len(texts)))
            own = self._encoder.own_logit(vectors @ image.vector).astype(np.float64)
            scores = own + _OWN_LOGIT_SHORTFALL
        else:
            likenesses = self._calibration.likenesses(image, vectors)
            scores = (
                evidence(likenesses, list(map(prompt, texts))) @ self._calibration.claim_weights
            )
        following = np.array([False, *map(follows_on, texts[1:])], float)
        return ScoredClauses(texts, features, Clauses(scores, following, *likenesses))

    def _weakest(
        self, texts: list[str], features: list[TextFeatures], clauses: Clauses
    ) -> WeakestClause:
        pooling = self._calibration.pooling if self._calibration else Pooling()
        alone = len(texts) == 1
        score = clauses.scores[0] if alone else pooling.score(clauses)
        at = int(pooling.allowed(clauses).argmin())
        logit = float(log_odds(score) if self._calibration else score)
        return WeakestClause(texts[at], features[at], logit, alone)


def _verdict(clause: WeakestClause, kind: str) -> Verdict:
    match = float(np.exp(-np.logaddexp(0, -clause.logit)))  # SciPy's expit is slow to import
    return Verdict(match, weakest_claim=None if clause.alone else clause.text, image_kind=kind)
