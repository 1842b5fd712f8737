"""A batch's findings as parallel arrays."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from capvet.language.arrays import Bools, Floats, Ints, Numbers
from capvet.language.batch import Text
from capvet.language.spans import Spans
from capvet.ncam.guidelines import ALL, RULES
from capvet.ncam.rule import NIT, Rule
from capvet.schemas.guidelines import VIOLATION_SCORE

RULE_INDEX = {rule.id: index for index, rule in enumerate(RULES)}
#: For each rule, the position of its guideline.
GUIDELINE_OF = np.array([[each.id for each in ALL].index(rule.guideline) for rule in RULES])
_EASES = np.array([rule.eases for rule in RULES], np.int64)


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

    def eased(self, text: Text) -> Findings:
        """With each fault made a nit where its rule goes easy on that kind of picture."""
        is_eased = text.traits[self.last] & _EASES[self.rule] != 0
        return self._replace(score=np.where(is_eased, self.score.clip(NIT), self.score))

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
