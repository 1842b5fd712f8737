"""BLIP as a source of evidence: several questions for each claim, and numbers from the answers."""

import functools
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from capvet.language.claims import Claim, Statement
from capvet.language.parsing.word_classes import number
from capvet.models.details.evidence import SCENE_KINDS, Evidence, PictureClaims
from capvet.models.details.sources.answers import (
    UNLISTED,
    Answer,
    AnswerTally,
    seen_instead,
    tally_answer,
    yes_odds,
)
from capvet.models.pretrained.blip.model import Blip
from capvet.models.validators.base import Identity

#: By question.
Answers = Mapping[str, Answer]


class BlipFeatures(NamedTuple):
    """`Evidence.features` from BLIP: log-odds, but for the ``has_`` flags, and 0 if not asked."""

    #: The part of the claim's own log-odds below even, so that a no can weigh more than a yes.
    denied: float
    #: Of the whole sentence as one question.
    sentence: float
    #: How far the least sure of the things that it speaks of is below even odds.
    unfounded: float
    has_opposite: float = 0
    #: By how much the claim beats itself with the opposite word, and the other way round.
    over_opposite: float = 0
    has_reverse: float = 0
    over_reverse: float = 0
    has_choice: float = 0
    #: The logarithm of the chance that an open question gets the claim's word.
    stated: float = 0
    #: By how much that word beats its best rival.
    over_rival: float = 0
    #: For a count, of there being at least so many: a caption need not count the bystanders.
    at_least: float = 0


class BlipSource:
    name, image_kinds = "blip", SCENE_KINDS

    def __init__(self, blip: Blip) -> None:
        self._blip = blip

    @property
    def identity(self) -> Identity:
        return {
            "name": self._blip.checkpoint.name,
            "weights": self._blip.checkpoint.digest,
            "precision": self._blip.backend.precision,
        }

    def examine(self, pictures: Sequence[PictureClaims]) -> list[list[Evidence | None]]:
        asked = [list(dict.fromkeys(questions(each.statements))) for each in pictures]
        found = self._blip.answer_each([(p.image, q) for p, q in zip(pictures, asked, strict=True)])
        return [
            _examined(picture.statements, dict(zip(own, answers, strict=True)))
            for picture, own, answers in zip(pictures, asked, found, strict=True)
        ]


def _examined(statements: Sequence[Statement], answers: Answers) -> list[Evidence | None]:
    found = (each for statement in statements for each in _evidence(statement, answers))
    claims = (claim for statement in statements for claim in statement.claims)
    return [None if claim.kind == "text" else next(found) for claim in claims]


def _askable(statement: Statement) -> list[Claim]:
    """BLIP cannot read."""
    return [claim for claim in statement.claims if claim.kind != "text"]


def questions(statements: Sequence[Statement]) -> Iterator[str]:
    """All that BLIP is asked about these statements, with repeats."""
    for statement in statements:
        if statement.question:
            yield statement.question
        for claim in _askable(statement):
            yield from (claim.question, *claim.premises)
            contrasts = (
                claim.choice and claim.choice.question,
                claim.opposite and claim.opposite.question,
                claim.reverse,
            )
            yield from filter(None, contrasts)


def _evidence(statement: Statement, answers: Answers) -> Iterator[Evidence]:
    """A sentence that cannot be asked whole is as sure as its least sure claim."""
    if not (claims := _askable(statement)):
        return
    confirmed = [_confirmed(claim, answers) for claim in claims]
    whole = yes_odds(answers[statement.question]) if statement.question else min(confirmed)
    for claim, odds in zip(claims, confirmed, strict=True):
        seen = functools.partial(_seen, claim, answers)
        yield Evidence(odds, _features(claim, odds, whole, answers), whole, seen)


def _confirmed(claim: Claim, answers: Answers) -> float:
    odds = yes_odds(answers[claim.question])
    return -odds if claim.kind == "negation" else odds


def _features(claim: Claim, confirmed: float, whole: float, answers: Answers) -> BlipFeatures:
    unfounded = min([0, *(yes_odds(answers[premise]) for premise in claim.premises)])
    row = BlipFeatures(min(confirmed, 0), whole, unfounded)
    if claim.opposite:
        other = yes_odds(answers[claim.opposite.question])
        row = row._replace(has_opposite=1, over_opposite=confirmed - other)
    if claim.reverse:
        row = row._replace(has_reverse=1, over_reverse=confirmed - yes_odds(answers[claim.reverse]))
    if claim.choice:
        tally = tally_answer(claim.kind, claim.choice, answers[claim.choice.question])
        stated, rival = _log(tally.stated), _log(max(tally.rivals.values(), default=0))
        row = row._replace(has_choice=1, stated=stated, over_rival=stated - rival)
        if claim.kind == "count":
            row = row._replace(at_least=_at_least(int(claim.choice.stated[0]), tally))
    return row


def _at_least(count: int, tally: AnswerTally) -> float:
    fewer = sum(chance for word, chance in tally.rivals.items() if (number(word) or 0) < count)
    return _log(tally.stated + sum(tally.rivals.values()) - fewer) - _log(fewer)


def _log(chance: float) -> float:
    return math.log(chance + 10 * UNLISTED)


def _seen(claim: Claim, answers: Answers) -> str | None:
    """The answer to the open question, or else the opposite word if the model agrees to that."""
    if claim.choice:
        tally = tally_answer(claim.kind, claim.choice, answers[claim.choice.question])
        if word := seen_instead(claim.kind, tally):
            return word
    if claim.opposite:
        own = yes_odds(answers[claim.question])
        if yes_odds(answers[claim.opposite.question]) > max(own, 0):
            return claim.opposite.word
    return None
