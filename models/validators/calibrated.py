"""The default validator: SigLIP, calibrated, on each clause of a caption. It needs no training."""

import functools
import hashlib
from collections.abc import Sequence
from typing import NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from capvet.language.parsing.clauses import follows_on, split_clauses
from capvet.models.pretrained.inputs import as_pictures
from capvet.models.pretrained.siglip.encoder import (
    EncodedPairs,
    ImageFeatures,
    SiglipEncoder,
    TextFeatures,
)
from capvet.models.validators.base import Identity, Pair, Verdict, warn_once
from capvet.models.validators.calibration import Calibration, evidence, log_odds
from capvet.models.validators.image_kinds import image_kinds
from capvet.models.validators.pooling import Clauses, Floats, Pooling
from capvet.negatives.corpus.normalize import normalize
from capvet.pictures.feeding import Feeding, statuses

# In the identity. Raise it when the same caption, image and calibration come to give another match.
VERSION = 4
# Without a calibration: SigLIP's own logit is this far too low at even odds, as on the base models.
_OWN_LOGIT_SHORTFALL = 9


#: The clauses of each caption.
_Split = list[list[str]]


class WeakestClause(NamedTuple):
    """A caption's weakest clause."""

    text: str
    features: TextFeatures
    #: The log-odds that the whole caption is about the picture.
    logit: float
    #: Whether the caption has no other clause.
    alone: bool


@functools.lru_cache(4096)  # it is asked three times for each clause of a batch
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

    @property
    def feeding(self) -> Feeding:
        return self._encoder.feeding

    def judge(self, pairs: Sequence[Pair]) -> list[Verdict]:
        pictures = as_pictures([pair.image for pair in pairs])
        found = statuses(pictures)
        verdicts = [Verdict(None, status) for status in found]
        if not (usable := [at for at, status in enumerate(found) if status == "ok"]):
            return verdicts
        split = self._split([pairs[at].caption for at in usable])
        prompts = [prompt(text) for texts in split for text in texts]
        owners = [pictures[at] for at, texts in zip(usable, split, strict=True) for _ in texts]
        compared = self._encoder.compare(owners, prompts)
        logits, weakest = self._pooled(self._clauses(split, compared), split)
        matches = np.exp(-np.logaddexp(0, -logits)).tolist()  # SciPy's expit is slow to import
        kinds = image_kinds(self._encoder, compared.images[_starts(split)])
        for row, (at, texts) in enumerate(zip(usable, split, strict=True)):
            claim = texts[weakest[row]] if len(texts) > 1 else None
            verdicts[at] = Verdict(matches[row], weakest_claim=claim, image_kind=kinds[row])
        return verdicts

    def weakest(
        self, images: Sequence[ImageFeatures], captions: Sequence[str]
    ) -> list[WeakestClause]:
        """For each image and its caption, the clause that the image bears out least."""
        split, features, clauses = self._examine(images, captions)
        logits, weakest = self._pooled(clauses, split)
        return [
            WeakestClause(texts[at], features[start + at], logit, len(texts) == 1)
            for texts, start, at, logit in zip(
                split, _starts(split), weakest, logits.tolist(), strict=True
            )
        ]

    def examine(self, images: Sequence[ImageFeatures], captions: Sequence[str]) -> list[Clauses]:
        """How well each image bears out each clause of its caption."""
        split, _, clauses = self._examine(images, captions)
        rows = zip(_starts(split), split, strict=True)
        return [clauses.take(start + np.arange(len(texts))) for start, texts in rows]

    def _examine(
        self, images: Sequence[ImageFeatures], captions: Sequence[str]
    ) -> tuple[_Split, list[TextFeatures], Clauses]:
        split = self._split(captions)
        features = self._encoder.texts([prompt(text) for texts in split for text in texts])
        vectors = np.split(np.stack([each.vector for each in features]), _starts(split)[1:])
        parts = zip(*map(EncodedPairs.of, images, vectors), strict=True)
        return split, features, self._clauses(split, EncodedPairs(*map(np.concatenate, parts)))

    def _split(self, captions: Sequence[str]) -> _Split:
        fits = self._encoder.tokenizer.fits
        return split_clauses(captions, lambda clause: fits(prompt(clause)))

    def _clauses(self, split: _Split, compared: EncodedPairs) -> Clauses:
        """Of all the captions, end to end. No row's arithmetic depends on another's."""
        if self._calibration is None:
            likenesses = np.zeros((3, len(compared.texts)))
            own = self._encoder.own_logit(np.vecdot(compared.texts, compared.images))
            scores = own.astype(np.float64) + _OWN_LOGIT_SHORTFALL
        else:
            likenesses = self._calibration.likenesses(compared)
            shown = evidence(likenesses, [prompt(text) for texts in split for text in texts])
            scores = (shown * self._calibration.claim_weights).sum(axis=1)
        following = [at > 0 and follows_on(t) for texts in split for at, t in enumerate(texts)]
        return Clauses(scores, np.array(following, float), *likenesses)

    def _pooled(self, clauses: Clauses, split: _Split) -> tuple[Floats, list[int]]:
        """Each caption's log-odds, and the number of its weakest clause."""
        pooling = self._calibration.pooling if self._calibration else Pooling()
        starts, counts = _starts(split), np.array(list(map(len, split)))
        scores, weakest = clauses.scores[starts], np.zeros(len(split), int)
        for count in set(counts.tolist()) - {1}:
            rows = counts == count
            own = clauses.take(starts[rows, None] + np.arange(count))
            scores[rows], weakest[rows] = pooling.score(own), pooling.allowed(own).argmin(axis=-1)
        return log_odds(scores) if self._calibration else scores, weakest.tolist()


def _starts(split: _Split) -> NDArray[np.int64]:
    """The row of each caption's first clause."""
    return np.cumsum([0, *map(len, split[:-1])])
