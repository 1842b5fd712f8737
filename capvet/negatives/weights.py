"""Row weights under which a caption's wording says nothing about its label."""

from collections import Counter
from collections.abc import Sequence

from capvet.negatives.block import Pair
from capvet.schemas.pairs import ABSENT_CLASS, POSITIVE, RANDOM

#: For a positive whose wording is in no negative. Not zero, so that a weighted mean always exists.
_LEAST = 0.01


def weights(pairs: Sequence[Pair]) -> list[float]:
    """1 for a negative; for a positive, the number of negatives in its split that echo it.

    A borrowed caption echoes its own text, and an edited or joined one the text of its source.
    A positive with a colour word has more negatives, and so weighs more by just as much.
    """
    truths = Counter(_wording(pair) for pair in pairs if pair.kind == POSITIVE)
    echoes = Counter(_wording(pair) for pair in pairs if pair.kind != POSITIVE)
    return [
        max(echoes[_wording(pair)] / truths[_wording(pair)], _LEAST) if pair.kind == POSITIVE else 1
        for pair in pairs
    ]


def _wording(pair: Pair) -> tuple[str, str]:
    if pair.source is None or pair.kind in (RANDOM, ABSENT_CLASS):
        return pair.origin.split, pair.caption
    return pair.origin.split, pair.source.caption
