"""Fits a `DetailCalibration` to true captions, and to false ones whose edited words are known."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import msgspec
import numpy as np
from sklearn.linear_model import LogisticRegression

from capvet.models.details.calibration import (
    DetailCalibration,
    Floats,
    SentenceFeatures,
    claim_features,
)
from capvet.models.details.evidence import SentenceEvidence
from capvet.models.evaluation.edits import Span, overlaps
from capvet.models.pretrained.checkpoint import Checkpoint
from capvet.schemas.columns.details import CLAIM_KINDS

#: The probabilities are calibrated for captions of which this share is true.
TRUE_SHARE = 0.6

_KINDS = [kind for kind in CLAIM_KINDS if kind != "text"]
# Each kind's weights are the shared ones plus its own, which this scale keeps small.
_OWN_SCALE = 0.4
_CONSTANT = 3.0  # so that the penalty hardly holds the constants back
_PENALTY = 10
_ROUNDS = 3


class LabelledSentence(NamedTuple):
    """A caption of one sentence."""

    sentence: SentenceEvidence
    match: float
    #: The words that make it false. None if it is true.
    edits: Sequence[Span] | None
    #: Where it is from. Each corpus counts alike, however many examples it has.
    corpus: str


def fit(examples: Sequence[LabelledSentence], checkpoint: Checkpoint) -> DetailCalibration:
    """The weights of a claim, and over those of a sentence, for every source that spoke."""
    given = (pair for e in examples for found in e.sentence.evidence for pair in found.items())
    sources = tuple({name: 1 + len(evidence.features) for name, evidence in given}.items())
    by_kind = _claim_weights(examples, sources)
    claims = DetailCalibration(checkpoint.name, checkpoint.digest, by_kind, (), sources)
    rows = [
        SentenceFeatures.of(claims.claim_logits(e.sentence), e.sentence, e.match) for e in examples
    ]
    groups = [(each.corpus, each.edits is None) for each in examples]
    sizes = Counter(groups)
    shares = np.array([(TRUE_SHARE if g[1] else 1 - TRUE_SHARE) / sizes[g] for g in groups])
    model = LogisticRegression().fit(rows, [true for _, true in groups], shares / shares.mean())
    weights = _rounded(np.hstack([model.intercept_, model.coef_[0]]))
    return msgspec.structs.replace(claims, sentence_weights=weights)


def _claim_weights(
    examples: Sequence[LabelledSentence], sources: Sequence[tuple[str, int]]
) -> dict[str, tuple[float, ...]]:
    """Claims away from an edit are true. Of those on it one at least is false, and that is taken
    to be the weakest under the weights of the round before."""
    column = np.concatenate([np.arange(1 + count) for _, count in sources])  # within its source
    scale = np.where(column == 0, _CONSTANT, 1)
    true, suspects = [], []
    for each in examples:
        rows = _by_kind(scale * claim_features(each.sentence, sources), each.sentence)
        on_edit = np.array(
            [overlaps(c.start, c.end, each.edits or ()) for c in each.sentence.claims]
        )
        true.append(rows[~on_edit])
        if on_edit.any():
            suspects.append(rows[on_edit])
    labels = np.repeat([1, 0], [sum(map(len, true)), len(suspects)])
    weights = np.r_[column == 1, np.zeros(len(_KINDS) * len(column))]  # at first, log-odds alone
    for _ in range(_ROUNDS):
        false = [rows[(rows @ weights).argmin()] for rows in suspects]
        model = LogisticRegression(C=1 / _PENALTY, fit_intercept=False, solver="newton-cholesky")
        weights = model.fit(np.vstack([*true, *false]), labels).coef_[0]
    shared, *own = weights.reshape(1 + len(_KINDS), -1)
    table = scale * (shared + _OWN_SCALE * np.array(own))
    by_kind = dict(zip(_KINDS, map(_rounded, table), strict=True))
    # Captions deny too little to learn from. A denial asks what a thing's claim asks.
    return by_kind | {"negation": by_kind["object"]}


def _by_kind(shared: Floats, sentence: SentenceEvidence) -> Floats:
    """For each claim its features, and those again in the columns of its kind."""
    kinds = np.eye(len(_KINDS))[[_KINDS.index(claim.kind) for claim in sentence.claims]]
    own = _OWN_SCALE * kinds[:, :, None] * shared[:, None, :]
    return np.hstack([shared, own.reshape(len(shared), -1)])


def _rounded(weights: Floats) -> tuple[float, ...]:
    return tuple(np.round(weights, 4).tolist())
