"""How much a listener learns of the picture, less what the faults cost."""

import numpy as np

from capvet.language.arrays import Floats
from capvet.language.batch import Text
from capvet.language.traits import Trait

#: The number of facts that earns half of the full score.
_HALF = 6


def _facts(text: Text) -> Floats:
    """Each content word counts once, and for more if it names what can be seen."""
    new = text.content[~text.flags(text.echoes[0])[text.content]]
    return text.total(new, np.where(text.has(Trait.VISUAL, new), 1, 0.4))


def usefulness(text: Text, scores: Floats) -> Floats:
    """From 0 to 1, for each caption. ``scores`` are by guideline and caption."""
    facts = _facts(text)
    return facts / (facts + _HALF) * (0.5 + 0.5 * scores.min(axis=0))


def missing(text: Text) -> list[tuple[str, ...]]:
    """For each caption, advice on what to add."""
    advice = ("Add more of what can be seen: who or what, doing what, and where.",)
    return [advice if facts < _HALF else () for facts in _facts(text)]
