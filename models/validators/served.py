"""A validator that asks a served model yes or no."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Sequence

from capvet.models.backends.usage import usage
from capvet.models.served.answers import Answer, probability_of_yes
from capvet.models.served.api import ServedModel, Timeouts
from capvet.models.served.vision import VALIDATOR, Question, VisionChat
from capvet.models.validators.base import Identity, Pair, Verdict, warn_once
from capvet.pictures import Picture
from capvet.schemas.errors import ServiceError

QUESTION = 'Caption: "{caption}"\nIs this caption true of the image? Answer yes or no.'


class EndpointValidator:
    """``match`` is the probability of "yes" against "no" as the first word of the answer."""

    def __init__(self, chat: VisionChat) -> None:
        self._chat = chat
        self._can_answer = False

    @classmethod
    def connect(cls, url: str, timeouts: Timeouts | None = None) -> EndpointValidator:
        """From the API's address. A server with several models needs ``#name`` after it."""
        return cls(_kept(ServedModel.find(url, VALIDATOR, timeouts)))

    @property
    def identity(self) -> Identity:
        return {**self._chat.model.identity, "kind": "endpoint", "question": QUESTION}

    def judge(self, pairs: Sequence[Pair]) -> list[Verdict]:
        questions = {pair: about_caption(QUESTION, *pair) for pair in pairs}
        answers = self.answer(questions.values())
        status_of = functools.cache(lambda image: Picture.of(image).status)
        verdicts = {
            pair: Verdict(self._match(answers[question]))
            if question in answers
            else Verdict(None, status_of(pair.image))
            for pair, question in questions.items()
        }
        matches = [each.match for each in verdicts.values() if each.image_status == "ok"]
        answered = len(matches) - matches.count(None)
        usage.update(asked=len(matches), answered=answered)
        self._can_answer |= answered > 0
        if matches and not self._can_answer:
            self._check_that_it_answers()
        return [verdicts[pair] for pair in pairs]

    def answer(self, questions: Iterable[Question]) -> dict[Question, Answer]:
        """The answers to any questions, but for those that are refused."""
        return self._chat.ask(questions)

    def _check_that_it_answers(self) -> None:
        """A harmless question tells a model that never answers from rows that were blocked."""
        if not _is_yes_or_no(self._chat.ask_of_blank(QUESTION.format(caption="A white square."))):
            raise ServiceError(
                f"{self._chat.model.name} answers neither yes nor no, even about a blank picture. "
                "It may reason first, though it is asked not to: switch that off in the server, or "
                "serve another model."
            )
        self._can_answer = True

    def _match(self, answer: Answer) -> float | None:
        if (match := probability_of_yes(answer)) is None:
            warn_once(
                f"{self._chat.model.name} answered neither yes nor no for some rows, as when a "
                "content filter blocks them. They get no match."
            )
        return match


def yes_or_no(image: bytes, text: str) -> Question:
    """A question to which any other answer is a failure."""
    return Question(image, text, _is_yes_or_no)


def about_caption(template: str, image: bytes, caption: str) -> Question:
    """The caption is put on one line and loses its double quotes, so it stays inside ours."""
    return yes_or_no(image, template.format(caption=" ".join(caption.replace('"', "'").split())))


def _is_yes_or_no(answer: Answer) -> bool:
    return probability_of_yes(answer) is not None


#: A process keeps its connections, and what it learned of a server's dialect.
_kept = functools.lru_cache(maxsize=4)(VisionChat)
