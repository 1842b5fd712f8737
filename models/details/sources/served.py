"""A served model as a source of evidence: yes or no to each sentence, and to each of its claims."""

import dataclasses
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from capvet.language.claims import Claim, Statement
from capvet.models.details.evidence import SCENE_KINDS, Evidence, PictureClaims
from capvet.models.details.sources.answers import Answer, seen_instead, tally_answer
from capvet.models.served.answers import LEAST_SHARE, probability_of_yes
from capvet.models.served.vision import Question
from capvet.models.validators.base import Identity, Pair, Verdict
from capvet.models.validators.served import QUESTION, EndpointValidator, about_caption, yes_or_no
from capvet.schemas.columns.details import IMAGE_KINDS
from capvet.schemas.results.score_summary import MATCH_THRESHOLD

_YES_OR_NO = "{question} Answer yes or no."
_ONE_WORD = "{question} Answer with one word."
_TOPIC = (
    'Caption: "{caption}"\n'
    "Is this caption about this image, even if a detail of it is wrong? Answer yes or no."
)
_KIND = _ONE_WORD.format(
    question="What kind of image is this: photo, artwork, chart, diagram, screenshot or text?"
)
# Below these log-odds (95%) a calibration may doubt a claim, so the model is asked what it sees.
_UNSURE = 3
# The log-odds of a plain yes, from a server that gives no probabilities.
_CERTAIN = 12

_Answers = Mapping[Question, Answer]


class _Asked(NamedTuple):
    """A claim, and the questions that bear on it."""

    claim: Claim
    #: None where only whole sentences are asked.
    own: Question | None
    sentence: Question

    def odds(self, answers: _Answers) -> float | None:
        if self.own is None:
            return _odds(answers.get(self.sentence))
        yes = _odds(answers.get(self.own))
        return -yes if yes and self.claim.kind == "negation" else yes

    def choice(self, answers: _Answers) -> Question | None:
        """The open question that may tell what is there instead, if that is worth a request."""
        odds = self.odds(answers)
        if self.own is None or self.claim.choice is None or odds is None or odds >= _UNSURE:
            return None
        return Question(self.own.image, _worded(_ONE_WORD, self.claim.choice.question))


class ServedSource:
    """Claims are parsed as if of a scene, and "is there a share?" says nothing of a chart. So in
    another kind of picture a claim is as likely as its sentence, unless it quotes some words.

    Its one feature is the log-odds of the sentence.
    """

    name, image_kinds = "served", IMAGE_KINDS

    def __init__(self, endpoint: EndpointValidator) -> None:
        self._endpoint = endpoint

    @property
    def identity(self) -> Identity:
        questions = [_YES_OR_NO, _ONE_WORD, _TOPIC, _KIND]
        return {"name": self._endpoint.identity["name"], "questions": questions}

    def judge(self, pairs: Sequence[Pair]) -> list[Verdict]:
        """The endpoint's verdicts with ``image_kind``, which keeps other sources from charts."""
        judged = list(zip(pairs, self._endpoint.judge(pairs), strict=True))
        kinds = self._kinds(pair.image for pair, verdict in judged if verdict.match is not None)
        return [dataclasses.replace(v, image_kind=kinds.get(pair.image)) for pair, v in judged]

    def on_topic(self, pairs: Sequence[Pair]) -> list[bool]:
        """A good model says no to a caption for one wrong word, and that word is what is wanted."""
        questions = [about_caption(_TOPIC, *pair) for pair in pairs]
        answers = self._endpoint.answer(questions)
        return [(probability_of_yes(answers.get(q)) or 0) >= MATCH_THRESHOLD for q in questions]

    def examine(self, pictures: Sequence[PictureClaims]) -> list[list[Evidence | None]]:
        """In rounds over all the pictures: first the claims, then what is seen instead."""
        ask, kinds = self._endpoint.answer, self._kinds(each.image for each in pictures)
        asked = [
            list(_questions(image, made, is_scene=kinds.get(image) in (None, *SCENE_KINDS)))
            for image, made in pictures
        ]
        claims = [each for own in asked for each in own]
        answers = ask(q for each in claims for q in (each.sentence, each.own) if q)
        answers |= ask(q for each in claims if (q := each.choice(answers)))
        return [[_evidence(each, answers) for each in own] for own in asked]

    def _kinds(self, images: Iterable[bytes]) -> dict[bytes, str | None]:
        answers = self._endpoint.answer(Question(image, _KIND) for image in images)
        return {question.image: _kind(answer) for question, answer in answers.items()}


def _kind(answer: Answer) -> str | None:
    """The likeliest kind, unless the model names none. A word may be only the start of a name."""
    shares = {
        kind: sum(p for word, p in answer.items() if len(word) > 1 and kind.startswith(word))
        for kind in IMAGE_KINDS
    }
    return max(shares, key=shares.__getitem__) if sum(shares.values()) >= LEAST_SHARE else None


def _questions(image: bytes, statements: Sequence[Statement], is_scene: bool) -> Iterator[_Asked]:
    """A sentence is asked as a caption is, so a caption of one sentence costs nothing more."""
    for statement in statements:
        sentence = about_caption(QUESTION, image, statement.text)
        for claim in statement.claims:
            own = yes_or_no(image, _worded(_YES_OR_NO, claim.question))
            yield _Asked(claim, own if is_scene or claim.kind == "text" else None, sentence)


def _worded(template: str, question: str) -> str:
    return template.format(question=question[:1].upper() + question[1:])


def _evidence(asked: _Asked, answers: _Answers) -> Evidence | None:
    if (odds := asked.odds(answers)) is None:
        return None
    claim, sentence, seen = asked.claim, _odds(answers.get(asked.sentence)) or 0, None
    if claim.choice and (choice := asked.choice(answers)) and choice in answers:
        seen = seen_instead(claim.kind, tally_answer(claim.kind, claim.choice, answers[choice]))
    return Evidence(odds, (sentence,), sentence, lambda: seen)


def _odds(answer: Answer | None) -> float | None:
    """The log-odds of yes, which are finite."""
    if (yes := probability_of_yes(answer)) is None:
        return None
    least = math.exp(-_CERTAIN)
    return math.log(max(yes, least) / max(1 - yes, least))
