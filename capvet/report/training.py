"""The one figure that heads a validator's page."""

import statistics
from collections.abc import Mapping
from typing import Literal

from capvet.schemas.pairs import POSITIVE
from capvet.schemas.training_summary import KindAccuracy


def balanced(kinds: Mapping[str, KindAccuracy], figure: Literal["accuracy", "baseline"]) -> float:
    """The mean of the accuracies on true and on false captions.

    A mean over the kinds would flatter a validator that always answers "false".
    """
    sides = (
        [kind for name, kind in kinds.items() if (name == POSITIVE) == true and kind.pairs]
        for true in (True, False)
    )
    accuracies = [
        statistics.fmean([getattr(kind, figure) for kind in side], [kind.pairs for kind in side])
        for side in sides
        if side
    ]
    return statistics.fmean(accuracies) if accuracies else 0.0
