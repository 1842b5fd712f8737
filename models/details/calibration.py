"""The calibration of the detail check, which weighs all sources' evidence into probabilities.

It is two logistic regressions, one for a claim and one for a sentence. `fitting.fit` fits them.
"""

from __future__ import annotations

import hashlib
import math
from collections.abc import Mapping, Sequence
from importlib import resources
from typing import NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from capvet.models.details.evidence import Evidence, SentenceEvidence
from capvet.models.pretrained.checkpoint import Checkpoint
from capvet.models.validators.base import Identity, warn_once
from capvet.schemas.columns.details import CLAIM_KINDS
from capvet.schemas.errors import InputError
from capvet.schemas.results.score_summary import MATCH_THRESHOLD

Floats = NDArray[np.float64]

#: A model's folder may hold its own calibration of the details under this name.
CALIBRATION_FILE = "weighing.json"
# A `match` of 0 or 1 is taken to be only this far from them.
_SURE = 1e-3
# Infinite log-odds are taken to be this large.
_CERTAIN = 20
# The claims of one sentence. The weakest of more than this is expected to be weaker.
_USUAL_CLAIMS = 8
# The sources of a file that names none.
_BLIP_ALONE = (("blip", 12),)


class SentenceFeatures(NamedTuple):
    """The inputs of the regression for a sentence."""

    #: The log-odds of none of its claims being false, against one of them.
    claims: float
    #: The logarithm of their number: the weakest of many true claims is weaker than that of few.
    number: float
    #: The log-odds of the sentence as a whole, from the sources that judge it.
    sentence: float
    #: The log-odds of the caption's ``match``.
    match: float

    @classmethod
    def of(cls, logits: Floats, sentence: SentenceEvidence, match: float) -> SentenceFeatures:
        """``logits`` are those of the sentence's claims."""
        match = min(max(match, _SURE), 1 - _SURE)
        whole = {name: each.sentence for found in sentence.evidence for name, each in found.items()}
        return cls(
            claims=-float(np.logaddexp.reduce(-logits)),
            number=math.log(len(logits)),
            sentence=sum(whole.values()),
            match=math.log(match / (1 - match)),
        )


def claim_features(sentence: SentenceEvidence, sources: Sequence[tuple[str, int]]) -> Floats:
    """A row for each claim. Each source adds a 1 and its numbers, or zeros where it is silent."""

    def columns(found: Evidence | None, count: int) -> tuple[float, ...]:
        return (0,) * (1 + count) if found is None else (1, found.log_odds, *found.features)

    rows = [
        [value for name, count in sources for value in columns(found.get(name), count)]
        for found in sentence.evidence
    ]
    return np.nan_to_num(np.array(rows, float), posinf=_CERTAIN, neginf=-_CERTAIN)


class DetailCalibration(msgspec.Struct, frozen=True, omit_defaults=True):
    model: str
    #: ``Checkpoint.digest`` of the weights that it was fitted to.
    digest: str
    #: By kind of claim, a weight for each column of `claim_features`.
    claim_weights: dict[str, tuple[float, ...]]
    #: A constant, then a weight for each field of `SentenceFeatures`.
    sentence_weights: tuple[float, ...]
    #: The name of each source that it weighs, and how many numbers that gives for a claim.
    sources: tuple[tuple[str, int], ...] = _BLIP_ALONE

    @classmethod
    def find(cls, checkpoint: Checkpoint) -> DetailCalibration:
        """The one in the checkpoint's folder, else the one that capvet ships."""
        own = checkpoint.folder / CALIBRATION_FILE
        file = own if own.is_file() else resources.files(__package__) / "data" / CALIBRATION_FILE
        try:
            found = msgspec.json.decode(file.read_bytes(), type=cls)
        except msgspec.DecodeError as error:
            raise InputError(f"{file} is damaged ({error}). Fit it again, or delete it.") from error
        if not found._has_every_weight():
            raise InputError(f"{file} is of another version of capvet. Fit it again, or delete it.")
        if found.digest != checkpoint.digest:
            warn_once(
                f"The details were calibrated for {found.model}, so with {checkpoint.name} they "
                "are a rough guide. docs/details.md says how to calibrate them again."
            )
        return found

    @property
    def identity(self) -> Identity:
        return {"weighing": hashlib.sha256(msgspec.json.encode(self)).hexdigest()[:16]}

    def weighs(self, source: str) -> bool:
        """Whether it was fitted with the source of this name."""
        return source in dict(self.sources)

    def weigh(
        self, sentences: Sequence[SentenceEvidence], match: float
    ) -> tuple[float, list[float]]:
        """The probability that all of a caption is true, and that each of its claims is.

        A long caption is not held likelier to be false before its picture is seen. So the odds
        against it are the mean of those against its sentences, and not their sum.
        """
        logits = list(map(self.claim_logits, sentences))
        rows = [SentenceFeatures.of(*each, match) for each in zip(logits, sentences, strict=True)]
        whole = np.array([(1, *each) for each in rows]) @ self.sentence_weights
        caption = math.log(len(whole)) - np.logaddexp.reduce(-whole)
        probability, *claims = _probabilities(np.hstack([caption, *logits]))
        return probability, claims

    def claim_logits(self, sentence: SentenceEvidence) -> Floats:
        """The log-odds that each claim of a sentence is true."""
        weights = np.array([self.claim_weights[claim.kind] for claim in sentence.claims])
        logits: Floats = (weights * claim_features(sentence, self.sources)).sum(axis=1)
        return logits

    def _has_every_weight(self) -> bool:
        sizes = {kind: len(weights) for kind, weights in self.claim_weights.items()}
        wanted = dict.fromkeys(
            {*CLAIM_KINDS, *sizes} - {"text"}, sum(1 + n for _, n in self.sources)
        )
        return sizes == wanted and len(self.sentence_weights) == 1 + len(SentenceFeatures._fields)


class Uncalibrated:
    """Takes evidence as it comes, for a served model, to which nothing was fitted."""

    @property
    def identity(self) -> Identity:
        return {}

    def weighs(self, source: str) -> bool:
        return True

    def weigh(
        self, sentences: Sequence[SentenceEvidence], match: float
    ) -> tuple[float, list[float]]:
        """A claim is as likely as its most doubting source says. The caption is as likely as its
        weakest claim, with the odds multiplied by how many sentences' worth of claims there are."""
        claims = _probabilities(
            np.array([_least(found) for each in sentences for found in each.evidence])
        )
        weakest = min(claims)
        allowed = weakest * max(len(claims) / _USUAL_CLAIMS, 1)
        whole = allowed / (allowed + 1 - weakest)
        return min(whole, match) if match < MATCH_THRESHOLD else whole, claims


def _least(found: Mapping[str, Evidence]) -> float:
    return min(each.log_odds for each in found.values())


def _probabilities(log_odds: Floats) -> list[float]:
    return list(map(float, np.exp(-np.logaddexp(0, -log_odds))))
