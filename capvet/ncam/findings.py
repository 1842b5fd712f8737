"""A batch's findings as parallel arrays, and the scores that they add up to."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from capvet.language.arrays import Bools, Floats, Ints, Numbers
from capvet.language.batch import Text
from capvet.language.spans import Spans
from capvet.ncam.guidelines import ALL, RULES
from capvet.ncam.rule import Rule
from capvet.schemas.guidelines import VIOLATION_SCORE

#: However many nits a caption has, they do not add up to a violation.
_LOWEST_FROM_NITS = 0.8
#: The share of the worst fault's score that further faults can take away.
_FURTHER_FAULTS = 0.75
#: In a caption of more words than this, further faults count in proportion.
_USUAL_WORDS = 20

RULE_INDEX = {rule.id: index for index, rule in enumerate(RULES)}
#: For each rule, the position of its guideline.
GUIDELINE_OF = np.array([[each.id for each in ALL].index(rule.guideline) for rule in RULES])
_ADDS_UP = np.array([guideline.adds_up for guideline in ALL])


class Findings(NamedTuple):
    """One element for each finding."""

    rule: Ints  # a position in RULES
    first: Ints
    last: Ints
    score: Floats
    hint: Numbers  # a string, which is empty where the rule's own hint will do

    @staticmethod
    def of(rule: Rule, spans: Spans) -> Findings:
        """What ``rule`` found."""
        count = len(spans)
        return Findings(
            np.full(count, RULE_INDEX[rule.id]),
            spans.first,
            spans.last,
            np.full(count, rule.score) if spans.scores is None else spans.scores,
            np.full(count, "", object) if spans.hints is None else spans.hints,
        )

    @staticmethod
    def join(parts: Sequence[Findings]) -> Findings:
        """In the order of the text. Of a guideline's findings on one span, the worst is kept."""
        found = Findings(*map(np.concatenate, zip(*parts, strict=True)))
        place = (
            (found.first * len(ALL) + GUIDELINE_OF[found.rule]) * (1 << 16)
            + found.last
            - found.first
        )
        order = np.lexsort((found.score, place))
        return found.take(order[np.diff(place[order], prepend=-1) != 0])

    def plus(self, other: Findings) -> Findings:
        """With a second opinion, which replaces what it overlaps under the same guideline."""
        theirs = Spans.union([Spans(other.first, other.last)])
        rivals = np.flatnonzero(np.isin(GUIDELINE_OF[self.rule], GUIDELINE_OF[other.rule]))
        keep = np.ones(len(self.rule), bool)
        keep[rivals] = ~Spans(self.first[rivals], self.last[rivals]).touches(theirs)
        return Findings.join([self.take(keep), other])

    def take(self, which: Bools | Ints) -> Findings:
        """Some of the findings."""
        return Findings._make(column[which] for column in self)

    def cells(self, text: Text) -> Ints:
        """Each finding's place in a flattened table of guidelines by captions."""
        return GUIDELINE_OF[self.rule] * text.rows + text.row[self.first]

    def faults(self, text: Text) -> Ints:
        """The number of violations, by guideline and caption."""
        cells = self.cells(text)[self.score <= VIOLATION_SCORE]
        return np.bincount(cells, minlength=len(ALL) * text.rows).reshape(len(ALL), -1)

    def scores(self, text: Text) -> Floats:
        """By guideline and caption. The worst finding sets a score, and the others lower it."""
        cells, cell = np.unique(self.cells(text), return_inverse=True)
        worst = np.ones(len(cells))
        np.minimum.at(worst, cell, self.score)
        is_fault = self.score <= VIOLATION_SCORE

        nits = np.maximum(1 - np.bincount(cell, (1 - self.score) * ~is_fault), _LOWEST_FROM_NITS)
        further = np.bincount(cell, (1 - self.score) * is_fault) - (1 - worst)
        further *= _USUAL_WORDS / np.maximum(text.word_count[cells % text.rows], _USUAL_WORDS)
        faults = worst * (1 - _FURTHER_FAULTS * further / (further + 0.6).clip(0.1))
        together = np.where(worst <= VIOLATION_SCORE, faults, np.minimum(nits, worst))

        scores = np.ones(len(ALL) * text.rows)
        scores[cells] = np.where(_ADDS_UP[cells // text.rows], together, worst)
        return scores.reshape(len(ALL), -1).round(4)
