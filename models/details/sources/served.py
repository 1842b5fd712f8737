"""A served model as a source of evidence: one question of yes or no for each claim."""

import functools
import math
from collections.abc import Sequence

from capvet.language.claims import Claim, Statement
from capvet.models.details.evidence import Evidence, PictureClaims
from capvet.models.details.sources.answers import Answer, seen_instead, tally_answer
from capvet.models.served.answers import probability_of_yes
from capvet.models.validators.base import Identity, Pair
from capvet.models.validators.served import EndpointValidator, quotable
from capvet.schemas.columns.details import DOUBTED_BELOW, IMAGE_KINDS
from capvet.schemas.results.score_summary import MATCH_THRESHOLD

_YES_OR_NO = "{question} Answer yes or no."
_ONE_WORD = "{question} Answer with one word."
_TOPIC = (
    'Caption: "{caption}"\n'
    "Is this caption about this image, even if a detail of it is wrong? Answer yes or no."
)


class ServedSource:
    name, image_kinds = "served", IMAGE_KINDS

    def __init__(self, endpoint: EndpointValidator) -> None:
        self._endpoint = endpoint

    @property
    def identity(self) -> Identity:
        questions = [_YES_OR_NO, _ONE_WORD, _TOPIC]
        return {"name": self._endpoint.identity["name"], "questions": questions}

    def on_topic(self, pairs: Sequence[Pair]) -> list[bool]:
        return list(map(self.is_on_topic, pairs))

    def is_on_topic(self, pair: Pair) -> bool:
        """A good model says no to a caption for one wrong word, and that word is what is wanted."""
        question = _TOPIC.format(caption=quotable(pair.caption))
        [answer] = self._endpoint.answer(pair.image, [question])
        return (probability_of_yes(answer) or 0) >= MATCH_THRESHOLD

    def examine(self, pictures: Sequence[PictureClaims]) -> list[list[Evidence | None]]:
        return [self._examine(*each) for each in pictures]

    def _examine(self, image: bytes, statements: Sequence[Statement]) -> list[Evidence | None]:
        claims = [claim for statement in statements for claim in statement.claims]
        asked = list(dict.fromkeys(claim.question for claim in claims))
        prompts = [_YES_OR_NO.format(question=question.capitalize()) for question in asked]
        answers = dict(zip(asked, self._endpoint.answer(image, prompts), strict=True))

        @functools.cache
        def one_word(question: str) -> Answer:
            prompt = _ONE_WORD.format(question=question.capitalize())
            return self._endpoint.answer(image, [prompt])[0] or {}

        def evidence(claim: Claim) -> Evidence | None:
            if (yes := probability_of_yes(answers[claim.question])) is None:
                return None
            chance = 1 - yes if claim.kind == "negation" else yes

            def seen() -> str | None:
                if chance >= DOUBTED_BELOW or claim.choice is None:
                    return None  # not worth a request
                answer = one_word(claim.choice.question)
                return seen_instead(claim.kind, tally_answer(claim.kind, claim.choice, answer))

            return Evidence(_log(chance) - _log(1 - chance), seen=seen)

        return list(map(evidence, claims))


def _log(chance: float) -> float:
    return math.log(chance) if chance else -math.inf
