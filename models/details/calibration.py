"""The calibration of the detail check, which weighs all sources' evidence into probabilities.

It is two logistic regressions, one for a claim and one for a sentence. `fitting.fit` fits them.
"""

from __future__ import annotations

import hashlib
import itertools
import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from capvet.folders.location import Location
from capvet.models.details.agreement import agree, given_premises
from capvet.models.details.evidence import Evidence, SentenceEvidence
from capvet.models.details.wording import WORDING, wordings
from capvet.models.validators.base import Identity
from capvet.schemas.errors import InputError
from capvet.schemas.results.score_summary import MATCH_THRESHOLD

Floats = NDArray[np.float64]
#: The name of each source that is weighed, and how many numbers it gives for a claim.
Sources = tuple[tuple[str, int], ...]

#: A calibration's name in a folder from ``train details``, or in a BLIP model's own.
CALIBRATION_FILE = "weighing.json"
SHIPPED = Path(__file__).with_name("data") / CALIBRATION_FILE
# A `match` of 0 or 1 is taken to be only this far from them.
_SURE = 1e-3
# Infinite log-odds are taken to be this large.
_CERTAIN = 20
# The claims of one sentence. The weakest of more than this is expected to be weaker.
_USUAL_CLAIMS = 8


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
    def of(
        cls, odds: Sequence[float], sentence: SentenceEvidence, match: float
    ) -> SentenceFeatures:
        """``odds`` are those of the sentence's claims."""
        whole = {name: each.sentence for found in sentence.evidence for name, each in found.items()}
        return cls(
            claims=-float(np.logaddexp.reduce(np.negative(odds))),
            number=math.log(len(odds)),
            sentence=sum(whole.values()),
            match=_log_odds(match),
        )


def claim_features(sentences: Sequence[SentenceEvidence], sources: Sources) -> Floats:
    """A row for each claim of a caption. Each source adds a 1 and its numbers, or else zeros."""

    def columns(found: Evidence | None, count: int) -> tuple[float, ...]:
        numbers = () if found is None else (1, found.log_odds, *found.features)
        return (*numbers, *[0] * (1 + count))[: 1 + count]

    evidence = (found for sentence in sentences for found in sentence.evidence)
    worded = wordings([sentence.claims for sentence in sentences])
    merged: list[Mapping[str, Evidence]] = [
        {**found, WORDING: Evidence(0, own)} for found, own in zip(evidence, worded, strict=True)
    ]
    rows = [[x for name, n in sources for x in columns(found.get(name), n)] for found in merged]
    return np.nan_to_num(np.array(rows, float), posinf=_CERTAIN, neginf=-_CERTAIN)


def group_of(kind: str, found: Mapping[str, Evidence]) -> str:
    """As "object: blip, detector". A source counts for less where a better one speaks too."""
    names = (f"{name} {each.case}".strip() for name, each in found.items())
    return kind if len(found) == 1 else f"{kind}: {', '.join(names)}"


class DetailCalibration(msgspec.Struct, frozen=True, omit_defaults=True):
    """Unfitted, it takes each source at its word, and judges a caption by its weakest claim."""

    #: The name or the folder of the BLIP model that it was fitted to, or a served model's name.
    model: str
    #: ``Checkpoint.digest`` of that BLIP model.
    digest: str = ""
    #: By `group_of` or else by kind, a weight for each column of `claim_features`. A claim that has
    #: none gets the sum of its sources' log-odds.
    claim_weights: dict[str, tuple[float, ...]] = {}
    #: A constant, then a weight for each field of `SentenceFeatures`.
    sentence_weights: tuple[float, ...] = (0, 1, 0, 0, 0)
    sources: Sources = (("blip", 12),)
    #: The odds against a caption are the sum of those against its sentences, over this power of
    #: their number. With 1, length alone lowers nothing.
    length_allowance: float = 1

    @classmethod
    def read(cls, file: Location) -> DetailCalibration:
        remedy = "Make it again with `capvet train details`."
        try:
            found = msgspec.json.decode(file.read_bytes(), type=cls)
        except msgspec.DecodeError as error:
            raise InputError(f"{file} is damaged ({error}). {remedy}") from error
        columns = sum(1 + count for _, count in found.sources)
        sizes = {*map(len, found.claim_weights.values())}, len(found.sentence_weights)
        if sizes != ({columns}, 1 + len(SentenceFeatures._fields)):
            raise InputError(f"{file} is of another version of capvet. {remedy}")
        return found

    @property
    def identity(self) -> Identity:
        """It leaves out where the model is, which may move."""
        weights = msgspec.json.encode(msgspec.structs.replace(self, model=""))
        return {"weighing": hashlib.sha256(weights).hexdigest()[:16]} if self.claim_weights else {}

    def unfitted(self) -> DetailCalibration:
        return DetailCalibration(self.model, self.digest, sources=())

    def weighs(self, source: str) -> bool:
        """Whether it was fitted with the source of this name."""
        return source in dict(self.sources)

    def weights_of(self, group: str) -> tuple[float, ...] | None:
        """Captions deny too little to learn from, and a denial asks what a thing's claim asks."""
        group = group.replace("negation", "object")
        return self.claim_weights.get(group) or self.claim_weights.get(group.partition(":")[0])

    def weigh(
        self, sentences: Sequence[SentenceEvidence], match: float
    ) -> tuple[float, list[float | None]]:
        """The probability that all of a caption is true, and that each claim is unless moot."""
        odds = self.claim_odds(sentences)
        if self.claim_weights:
            whole = self.caption_odds(self.sentence_features(sentences, odds, match))
        else:
            whole = min(odds) + math.log(max(len(odds) / _USUAL_CLAIMS, 1))
            whole = min(whole, _log_odds(match)) if match < MATCH_THRESHOLD else whole
        final = given_premises([claim for each in sentences for claim in each.claims], odds)
        return _probability(whole), [None if own is None else _probability(own) for own in final]

    def claim_odds(self, sentences: Sequence[SentenceEvidence]) -> list[float]:
        """The log-odds that each claim of a caption is true, if its things are there."""
        claims = (each for sentence in sentences for each in zip(*sentence, strict=True))
        rows, odds = claim_features(sentences, self.sources), []
        for (claim, found), row in zip(claims, rows, strict=True):
            weights = self.weights_of(group_of(claim.kind, found))
            odds.append(float(row @ weights) if weights else _raw(found))
        return agree([sentence.claims for sentence in sentences], odds)

    @staticmethod
    def sentence_features(
        sentences: Sequence[SentenceEvidence], odds: Sequence[float], match: float
    ) -> Floats:
        """A row for each sentence: a 1, and its `SentenceFeatures`."""
        left = iter(odds)
        own = ([*itertools.islice(left, len(each.claims))] for each in sentences)
        return np.array([(1, *SentenceFeatures.of(next(own), each, match)) for each in sentences])

    def caption_odds(self, features: Floats) -> float:
        against = np.logaddexp.reduce(-features @ self.sentence_weights)
        return float(self.length_allowance * math.log(len(features)) - against)


def _raw(found: Mapping[str, Evidence]) -> float:
    return sum(min(max(each.log_odds, -_CERTAIN), _CERTAIN) for each in found.values())


def _log_odds(match: float) -> float:
    match = min(max(match, _SURE), 1 - _SURE)
    return math.log(match / (1 - match))


def _probability(log_odds: float) -> float:
    return float(np.exp(-np.logaddexp(0, -log_odds)))
