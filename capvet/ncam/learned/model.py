"""Applies the learned weights, and reports what they suspect as findings."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from capvet.language.arrays import Floats, Ints
from capvet.language.batch import Text
from capvet.ncam.findings import Findings
from capvet.ncam.guidelines import ALL
from capvet.ncam.learned.inputs import GRAIN, Inputs, inputs_of

WEIGHTS_FILE = Path(__file__).parent.parent / "data" / "weights.npz"

#: Each guideline that has a learned part, with its position among the ten.
TAUGHT = [(index, each, each.learned) for index, each in enumerate(ALL) if each.learned]

#: The score at the least chance that is reported. It falls to the rule's own as that reaches 1.
_MILDEST = 0.7
#: The model has seen few longer captions, and is not asked about them.
_MOST_WORDS = 45


@dataclass(frozen=True)
class Weights:
    """The last axis of each array is the guideline."""

    #: By slot.
    cues: Ints
    #: By style and figure.
    figures: Ints

    @staticmethod
    @cache
    def shipped() -> Weights:
        """The weights in the package."""
        with np.load(WEIGHTS_FILE) as stored:
            return Weights(stored["cues"], stored["figures"])

    def save(self, path: Path = WEIGHTS_FILE) -> None:
        """As plain arrays, which load without pickle."""
        np.savez_compressed(path, cues=self.cues, figures=self.figures)

    def chances(self, text: Text, inputs: Inputs) -> Floats:
        """The chance of a violation, by guideline and caption."""
        by_token = sum(self.cues.take(slots, axis=0) for slots in inputs.cues)
        logits = np.add.reduceat(by_token, text.opens, dtype=np.int64) * inputs.scale[:, None]
        for style, weights in enumerate(self.figures):
            rows = inputs.style == style
            logits[rows] += inputs.figures[rows] @ weights / GRAIN
        return (1 / (1 + np.exp(-(logits.T / GRAIN).clip(-30, 30)))).round(6)


def suspect(text: Text, faults: Ints, weights: Weights) -> Findings:
    """The likely violations of guidelines in which the rules found none."""
    chances = weights.chances(text, inputs_of(text, faults))
    # With more words, even a title or a remark tells the listener something.
    credit = 0.25 * text.word_count / (text.word_count + 8)
    parts = []
    for (index, guideline, rule), chance in zip(TAUGHT, chances, strict=True):
        doubt = (1 - chance) / (1 - guideline.report_from)
        lowest = rule.score - 0.1 + credit
        chosen = (doubt <= 1) & (faults[index] == 0) & (text.word_count <= _MOST_WORDS)
        chosen &= ~text.has(rule.spares, text.opens)
        parts.append(
            Findings.of(rule, guideline.locate(text, chosen, lowest + (_MILDEST - lowest) * doubt))
        )
    return Findings.join(parts)
