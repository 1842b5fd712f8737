"""A validator that asks a vision-language model, behind an OpenAI-compatible API, yes or no."""

from __future__ import annotations

import base64
import contextlib
import functools
import io
import math
import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TypeVar
from urllib.parse import unquote, urlsplit

import msgspec
import urllib3

from capvet.models.validators.base import Identity, Pair, Verdict, warn_once
from capvet.schemas.errors import InputError, ServiceError
from capvet.sources.images import decode

QUESTION = 'Caption: "{caption}"\nIs this caption true of the image? Answer yes or no.'

_LONGEST_SIDE = 1024
_DAY_SECONDS = 86_400
_BUSY = (408, 429, 500, 502, 503, 504)

T = TypeVar("T")


class _Token(msgspec.Struct):
    token: str
    logprob: float | None = None
    top_logprobs: list[_Token] | None = None


class _Logprobs(msgspec.Struct):
    content: list[_Token] | None = None


class _Message(msgspec.Struct):
    content: str | None = None


class _Choice(msgspec.Struct):
    message: _Message
    logprobs: _Logprobs | None = None


class _Completion(msgspec.Struct):
    choices: list[_Choice]


class _Model(msgspec.Struct):
    id: str


class _Models(msgspec.Struct):
    data: list[_Model]


@dataclass(frozen=True)
class Patience:
    """How long to wait for a server, and how often to try again."""

    connect_seconds: float = 10
    answer_seconds: float = 120
    retries: int = 4
    #: The pause before a retry doubles from twice this, unless the server names one.
    backoff_seconds: float = 0.5

    @classmethod
    def from_environment(cls) -> Patience:
        """``CAPVET_VQA_TIMEOUT`` is for a server that is slow to answer, as one on a CPU is."""
        given = os.environ.get("CAPVET_VQA_TIMEOUT") or str(cls.answer_seconds)
        with contextlib.suppress(ValueError):
            if 0 < float(given) <= _DAY_SECONDS:
                return cls(answer_seconds=float(given))
        raise InputError(f"CAPVET_VQA_TIMEOUT is {given!r}. Give a number of seconds, such as 600.")


@dataclass(frozen=True)
class _Api:
    base: str
    patience: Patience
    pool: urllib3.PoolManager = field(default_factory=urllib3.PoolManager)

    def call(self, path: str, reply: type[T], body: object = None) -> T:
        """GET, or POST ``body``. No redirect is followed: images go only where the user said."""
        url, wait = f"{self.base}/{path}", self.patience
        key = os.environ.get("CAPVET_VQA_KEY", "").strip()
        try:
            response = self.pool.request(
                "GET" if body is None else "POST",
                url,
                json=body,
                headers={"Authorization": f"Bearer {key}"} if key else {},
                redirect=False,
                timeout=urllib3.Timeout(connect=wait.connect_seconds, read=wait.answer_seconds),
                retries=urllib3.Retry(
                    wait.retries,
                    allowed_methods=None,
                    status_forcelist=_BUSY,
                    backoff_factor=wait.backoff_seconds,
                    raise_on_status=False,
                ),
            )
        except urllib3.exceptions.HTTPError as error:
            raise ServiceError(self._silence(url, getattr(error, "reason", error))) from error
        if response.status != 200:
            remedy = "CAPVET_VQA_KEY" if response.status in (401, 403) else "the URL and its log"
            said = response.data.decode(errors="replace")
            said = said.replace(key, "***") if key else said
            raise ServiceError(f"{url} answered {response.status}: {said[:200]}. Check {remedy}.")
        try:
            return msgspec.json.decode(response.data, type=reply)
        except msgspec.DecodeError as error:
            raise ServiceError(
                f"{url} is not an OpenAI-compatible API ({error}). Check the URL."
            ) from error

    def _silence(self, url: str, cause: Exception) -> str:
        if isinstance(cause, urllib3.exceptions.ReadTimeoutError):
            return (
                f"{url} did not answer within {self.patience.answer_seconds:g} s. "
                "If the server is only slow, set CAPVET_VQA_TIMEOUT to more seconds."
            )
        return f"{url} did not answer ({type(cause).__name__}). Check that the server is running."


class EndpointValidator:
    """``match`` is the probability of "yes" against "no" as the first token of the answer."""

    def __init__(self, api: _Api, model: str) -> None:
        self._api, self._model = api, model

    @classmethod
    def connect(cls, url: str, patience: Patience | None = None) -> EndpointValidator:
        """From the API's address. A server with several models needs ``#name`` after it."""
        base, model = _parse(url)
        api = _Api(base, patience or Patience.from_environment())
        if not model:
            served = [item.id for item in api.call("models", _Models).data]
            if len(served) != 1:
                raise InputError(
                    f"{base} serves {len(served)} models ({', '.join(served[:5])}). "
                    f"Name one: --validator '{base}#NAME'."
                )
            model = served[0]
        return cls(api, model)

    @property
    def identity(self) -> Identity:
        """It leaves the address out, so that a job resumes after its server has moved."""
        return {"name": self._model, "kind": "endpoint", "question": QUESTION}

    def judge(self, pairs: Sequence[Pair]) -> list[Verdict]:
        as_url = functools.lru_cache(maxsize=1)(_data_url)  # an image's captions come together
        verdicts = {}
        for pair in dict.fromkeys(pairs):
            status, picture = as_url(pair.image)
            match = None if picture is None else self._ask(picture, pair.caption)
            verdicts[pair] = Verdict(match, status)
        return [verdicts[pair] for pair in pairs]

    def _ask(self, picture: str, caption: str) -> float | None:
        one_line = " ".join(caption.encode(errors="replace").decode().replace('"', "'").split())
        content = [
            {"type": "image_url", "image_url": {"url": picture}},
            {"type": "text", "text": QUESTION.format(caption=one_line)},
        ]
        request = {
            "model": self._model,
            "messages": [{"role": "user", "content": content}],
            "max_tokens": 1,
            "temperature": 0,
            "logprobs": True,
            "top_logprobs": 20,
        }
        choices = self._api.call("chat/completions", _Completion, request).choices
        match = _probability_of_yes(choices[0]) if choices else None
        if match is None:
            warn_once(f"{self._model} answered neither yes nor no. Such rows get no match.")
        return match


def _parse(url: str) -> tuple[str, str]:
    """The API's base and the model's name, if the URL gives one."""
    try:
        parts = urlsplit(url)
        usable = parts.hostname and parts.port != 0 and not (parts.username or parts.query)
    except ValueError:
        usable = False
    if not usable:
        raise InputError(
            "The validator's URL needs a host, and takes no password or query. Give one like "
            "http://127.0.0.1:8080/v1, and put a key in CAPVET_VQA_KEY."
        )
    path = parts.path.rstrip("/").removesuffix("/chat/completions") or "/v1"
    return f"{parts.scheme}://{parts.netloc}{path}", unquote(parts.fragment)


def _data_url(image: bytes) -> tuple[str, str | None]:
    """The picture as every validator sees it: upright, in RGB, and without its metadata."""
    status, picture = decode(image)
    if picture is None:
        return status, None
    picture.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
    picture.info.clear()
    jpeg = io.BytesIO()
    picture.save(jpeg, "JPEG", quality=92)
    return status, "data:image/jpeg;base64," + base64.b64encode(jpeg.getvalue()).decode()


def _probability_of_yes(choice: _Choice) -> float | None:
    tokens = choice.logprobs.content if choice.logprobs else None
    listed = (tokens[0].top_logprobs if tokens else None) or []
    chances = [
        (_word(item.token), math.exp(min(item.logprob, 0)))
        for item in listed
        if item.logprob is not None
    ]
    if not chances:
        warn_once("The endpoint gives no token probabilities, so match is only ever 0 or 1.")
        return {"yes": 1.0, "no": 0.0}.get(_word(choice.message.content or ""))
    yes, no = (sum(p for word, p in chances if word == answer) for answer in ("yes", "no"))
    if yes + no == 0:
        return None
    # An answer that is not listed is no likelier than the last one that is, nor than what is left.
    unlisted = min(*(p for _, p in chances), max(1 - sum(p for _, p in chances), 0))
    yes, no = yes or unlisted, no or unlisted
    return yes / (yes + no)


def _word(token: str) -> str:
    """A token without case, punctuation or a tokenizer's mark for a space."""
    return token.strip(" \n\t.,!*\"'▁Ġ").lower()
