"""The text checker that asks a served language model, with concurrent and cached requests."""

import functools
import hashlib
import threading
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from capvet.language.lexicon.traits import Trait
from capvet.models.judge import prompt
from capvet.models.judge.answer import MalformedAnswerError, UnusableAnswerError, read_answer
from capvet.models.served.api import Purpose, ServedModel
from capvet.models.served.chat import Chat, RefusedError
from capvet.models.served.pool import fetch_answers
from capvet.ncam.checkers.base import Opinion, Review
from capvet.ncam.findings import Findings
from capvet.progress import log
from capvet.schemas.errors import ServiceError
from capvet.schemas.guidelines import GUIDELINES

JUDGE = Purpose("judge", "CAPVET_JUDGE_KEY", "CAPVET_JUDGE_TIMEOUT")

_HARMLESS = "A dog runs along a beach."

#: A caption, and whether its picture is a link.
_Question = tuple[str, bool]


class JudgeChecker:
    """Its scores and findings replace all earlier ones. A caption that it fails on gets none."""

    def __init__(self, model: ServedModel) -> None:
        self._model = model
        self._chat = Chat(model, prompt.DIALECTS, prompt.request(_HARMLESS))
        self._can_answer, self._probing = False, threading.Lock()

    @property
    def identity(self) -> Mapping[str, Any]:
        rubric = hashlib.sha256(prompt.RUBRIC.encode()).hexdigest()[:16]
        return {"judge": {**self._model.identity, "rubric": rubric}}

    def check(self, review: Review) -> Opinion:
        text = review.text
        is_link = text.has(Trait.LINK, text.opens).tolist()
        questions = {row: (text.captions[row], is_link[row]) for row in review.rows.tolist()}
        answers = self._answers(list(questions.values()))
        judged = [row for row, question in questions.items() if question in answers]
        quoted = (
            (row, *scored)
            for row in judged
            for scored in read_answer(answers[questions[row]], text.captions[row])
        )
        findings = review.allowed(Findings.at_offsets(text, quoted))
        scores = np.ones(len(GUIDELINES) * text.rows)
        np.minimum.at(scores, findings.cells(text), findings.score)
        unjudged = np.setdiff1d(review.rows, judged)
        return Opinion(findings, scores.reshape(len(GUIDELINES), -1), unjudged)

    def _answers(self, questions: Sequence[_Question]) -> dict[_Question, str]:
        """The usable answers."""
        asked = {self._model.cache_key(prompt.request(*each)): each for each in questions}
        reasons: list[str] = []

        def ask(key: bytes) -> bytes | None:
            try:
                return self._ask(*asked[key]).encode()
            except (UnusableAnswerError, RefusedError) as error:
                self._check_that_it_answers()
                reasons.append(str(error))
                return None

        found = fetch_answers([[key] for key in asked], ask)
        for reason, count in Counter(reasons).most_common(3):
            log.warning(
                "The judge gave no scores to %d of the texts: %s.", count, reason.rstrip(".")
            )
        return {asked[key]: answer.decode() for key, answer in found.items()}

    def _ask(self, caption: str, is_link: bool) -> str:
        """An answer that `read_answer` takes. The judge gets a second try."""
        messages = prompt.request(caption, is_link)
        try:
            read_answer(answer := self._chat.complete(messages).text, caption)
        except UnusableAnswerError as error:
            messages = prompt.second_request(messages, str(error))
            read_answer(answer := self._chat.complete(messages).text, caption)
        self._can_answer = True
        return answer

    def _check_that_it_answers(self) -> None:
        """A harmless caption tells a model that never answers from a caption that is hard."""
        with self._probing:
            if self._can_answer:
                return
            try:
                self._ask(_HARMLESS, is_link=False)
            except MalformedAnswerError as error:
                raise ServiceError(
                    f"{self._model.name} cannot judge even a plain caption: {error}. Serve a "
                    "larger model that follows instructions, and switch its reasoning off."
                ) from error
            except UnusableAnswerError:
                self._can_answer = True


def load_judge(url: str) -> JudgeChecker:
    """The judge that is served at ``url`` now. A process keeps what it learned of its dialect."""
    return _kept(ServedModel.find(url, JUDGE))


_kept = functools.lru_cache(maxsize=4)(JudgeChecker)
