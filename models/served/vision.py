"""Questions about pictures, for a served model that answers in one word."""

import base64
import functools
import io
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple

import msgspec
from PIL import Image

from capvet.models.served.answers import Answer, first_word
from capvet.models.served.api import Purpose, ServedModel
from capvet.models.served.chat import Chat, Messages, RefusedError, dialects
from capvet.models.served.completion import Completion
from capvet.models.served.pool import concurrent_requests, fetch_answers
from capvet.pictures import Picture
from capvet.progress import log

VALIDATOR = Purpose("validator", "CAPVET_VQA_KEY", "CAPVET_VQA_TIMEOUT")

_LONGEST_SIDE, _QUALITY = 1024, 92
# A few tokens leave room for "**" before the word.
_DIALECTS = dialects(
    [{"logprobs": True, "top_logprobs": 20}, {"logprobs": True, "top_logprobs": 5}, {}],
    [{"temperature": 0}, {}],
    [{"max_tokens": 3}, {"max_completion_tokens": 16}],
)
#: Beside the model, the picture and the question, all that decides an answer.
_SETTINGS = (_LONGEST_SIDE, _QUALITY, _DIALECTS[0])
# A server reads "<image>" in a message as a picture, and "[INST]" or "<|im_end|>" as a new turn.
_OPENS_TOKEN = re.compile(r"[<\[](?=\S)")


class Question(NamedTuple):
    #: A picture's file.
    image: bytes
    text: str
    #: Whether an answer is one to keep. Any other is asked for again by the next run.
    is_usable: Callable[[Answer], bool] = bool


class VisionChat:
    def __init__(self, model: ServedModel) -> None:
        self.model = model
        harmless = _messages(_blank_picture(), "Is this image blank? Answer yes or no.")
        self._chat = Chat(model, _DIALECTS, harmless)
        self._has_refused = False

    def ask(self, questions: Iterable[Question]) -> dict[Question, Answer]:
        """The answers. There is none if the server refuses, or the picture cannot be decoded."""
        digest = functools.cache(lambda image: Picture.of(image).digest)
        keys = {
            each: self.model.cache_key(_SETTINGS, digest(each.image), _inert(each.text))
            for each in questions
        }
        asked = {key: question for question, key in keys.items()}
        by_image = defaultdict[bytes, list[bytes]](list)
        for key, question in asked.items():
            by_image[question.image].append(key)
        as_url = functools.lru_cache(concurrent_requests())(_as_url)
        unusable: dict[bytes, Answer] = {}

        def send(key: bytes) -> bytes | None:
            image, text, is_usable = asked[key]
            if (picture := as_url(image)) is None or (reply := self._send(picture, text)) is None:
                return None
            if is_usable(answer := first_word(reply)):
                return msgspec.json.encode(reply)
            unusable[key] = answer
            return None

        kept = fetch_answers(list(by_image.values()), send)
        answers = unusable | {
            key: first_word(msgspec.json.decode(reply, type=Completion))
            for key, reply in kept.items()
        }
        return {question: answers[key] for question, key in keys.items() if key in answers}

    def ask_of_blank(self, text: str) -> Answer:
        """What the server says now, not the cache, of a picture that no filter objects to."""
        return first_word(self._send(_blank_picture(), text) or Completion())

    def _send(self, picture: str, text: str) -> Completion | None:
        try:
            return self._chat.complete(_messages(picture, text))
        except RefusedError as error:
            has_refused, self._has_refused = self._has_refused, True
            if not has_refused:
                log.warning("Rows that the endpoint refuses get no match. %s", error)
            return None


def _messages(picture: str, text: str) -> Messages:
    """The picture comes first, so that all questions about it share a prefix."""
    content = [
        {"type": "image_url", "image_url": {"url": picture}},
        {"type": "text", "text": _inert(text)},
    ]
    return [{"role": "user", "content": content}]


def _inert(text: str) -> str:
    """Valid Unicode, with a space in whatever could be one of a model's special tokens."""
    return _OPENS_TOKEN.sub(r"\g<0> ", text.encode(errors="replace").decode())


def _as_url(image: bytes) -> str | None:
    picture = Picture.of(image)
    return _data_url(picture.at_least(_LONGEST_SIDE).copy()) if picture.status == "ok" else None


def _blank_picture() -> str:
    return _data_url(Image.new("RGB", (64, 64), "white"))


def _data_url(picture: Image.Image) -> str:
    """The picture as a JPEG of moderate size, without its metadata."""
    picture.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
    picture.info.clear()
    jpeg = io.BytesIO()
    picture.save(jpeg, "JPEG", quality=_QUALITY)
    return "data:image/jpeg;base64," + base64.b64encode(jpeg.getvalue()).decode()
