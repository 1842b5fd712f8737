"""Reads the first word of a chat completion, and how likely each other word was in its place."""

import math
from collections import defaultdict
from collections.abc import Mapping

from capvet.models.served.completion import Completion
from capvet.models.validators.base import warn_once

#: The probability of each word that an answer may start with, in lower case.
Answer = dict[str, float]

#: With less on all the expected words together, the model was about to say something else.
LEAST_SHARE = 0.1
_MARKS = " \n\t.,!*\"'▁Ġ"


def first_word(completion: Completion) -> Answer:
    """Empty if the model says nothing, or starts by reasoning in a tag such as ``<think>``."""
    choice = completion.first
    if choice.message is None:
        return {}
    tokens = (choice.logprobs.content if choice.logprobs else None) or []
    if choice.message.has_reasoning:
        tokens = []  # they start with the reasoning, whose "No, wait" is no answer
    first = next((token for token in tokens if _word(token.token)), None)
    words = (first.token if first else choice.message.text).split()
    said = next(filter(None, map(_word, words)), "")
    if not said or said.startswith(("<", "[")):
        return {}
    answer: Answer = defaultdict(float)
    for listed in (first.top_logprobs if first else None) or []:
        if listed.logprob is not None:
            answer[_word(listed.token)] += math.exp(min(listed.logprob, 0))
    if not answer:
        warn_once("The endpoint gives no token probabilities, so match is only ever 0 or 1.")
    return dict(answer) or {said: 1.0}


def probability_of_yes(answer: Mapping[str, float] | None) -> float | None:
    """Yes against no, or None if the answer is neither."""
    if answer is None:
        return None
    yes, no = answer.get("yes", 0), answer.get("no", 0)
    if yes + no < LEAST_SHARE:
        return None
    # A word that is not listed is no likelier than the last one that is, nor than what is left.
    unlisted = min(*answer.values(), max(1 - sum(answer.values()), 0))
    yes, no = yes or unlisted, no or unlisted
    return yes / (yes + no)


def _word(token: str) -> str:
    """A token without case, punctuation or a tokenizer's mark for a space."""
    return token.strip(_MARKS).lower()
