"""Weighs the clauses of a caption into one score for whether it is about the picture.

A description opens with what the picture is of, and goes on to small things, which SigLIP sees
poorly, and to remarks, which it cannot see at all. Both get an allowance. The weaker half of the
clauses then counts most, so that a true half cannot carry one that is about something else.
``python -m bench.long_captions --fit`` fits the weights.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

# This lifts a remark to where a true clause lies. More would let it vouch for the other clauses.
_MOST_ALLOWED = 7


@dataclass(frozen=True)
class Clauses:
    """What is known of each clause, along the last axis."""

    #: How well the image bears it out as a caption of its own, with 0 for even odds.
    scores: Floats
    #: 1 if it goes on from an earlier one, as "The sky is clear" does, and else 0.
    follows_on: Floats
    #: Its likeness to the whole image, to its best regions, and to an average image.
    whole: Floats
    regions: Floats
    usual: Floats

    def take(self, rows: NDArray[np.int64]) -> "Clauses":
        """Those at ``rows``, in that array's shape."""
        return Clauses(*(values[rows] for values in vars(self).values()))


@dataclass(frozen=True)
class Pooling:
    """The defaults use no likeness, and so suit any model whose scores are log-odds."""

    #: Of the weakest clause, the weaker half, the mean, the logarithm of their number, and 1.
    weights: tuple[float, ...] = (0.3, 0.5, 0.4, 0.0, 0.0)
    #: The allowance for following on: of ``whole``, ``regions``, ``usual`` and 1.
    detail: tuple[float, ...] = (0.0, 0.0, 0.0, 3.0)
    #: That for naming nothing visible, which makes a text like every image: of ``usual`` and 1.
    remark: tuple[float, ...] = (0.0, 0.0)

    def allowed(self, clauses: Clauses) -> Floats:
        """Each clause's score with its allowance."""
        likenesses = (clauses.whole, clauses.regions, clauses.usual, np.ones_like(clauses.usual))
        detail = sum(weight * each for weight, each in zip(self.detail, likenesses, strict=True))
        remark = self.remark[0] * clauses.usual + self.remark[1]
        allowance = np.maximum(clauses.follows_on * detail, remark)
        return clauses.scores + np.clip(allowance, 0, _MOST_ALLOWED)

    def score(self, clauses: Clauses) -> Floats:
        """Of two clauses or more. It is below the best one's, so remarks alone are no match."""
        ranked = np.sort(self.allowed(clauses))
        count = ranked.shape[-1]
        terms = (
            ranked[..., 0],
            ranked[..., : count // 2].mean(axis=-1),
            ranked.mean(axis=-1),
            np.log(count),
            1,
        )
        pooled = sum(weight * term for weight, term in zip(self.weights, terms, strict=True))
        return -np.logaddexp(-pooled, -clauses.scores.max(axis=-1))
