"""Requests to an OpenAI-compatible server: its address, key, time-outs and retries."""

from __future__ import annotations

import contextlib
import hashlib
import os
from dataclasses import dataclass, field
from typing import TypeVar
from urllib.parse import unquote, urlsplit

import msgspec
import urllib3

from capvet.retries import BUSY, retry_policy
from capvet.schemas.errors import InputError, ServiceError

_DAY_SECONDS = 86_400
#: Hosted models answer 500 to a passing fault too.
TRANSIENT = BUSY | {500}
#: Requests that one process may have under way.
MOST_CONCURRENT = 256
REQUESTS_VARIABLE = "CAPVET_REQUESTS"
_REJECTED = (400, 413, 422, 451)

T = TypeVar("T")


class UnavailableError(ServiceError):
    """The server is down or busy, and may answer later."""


class RejectedError(ServiceError):
    """The server works, and will not take this request."""


@dataclass(frozen=True)
class Purpose:
    """The job of a served model. Each has its own key, so that no server is sent another's."""

    #: The setting that takes the URL.
    argument: str
    key_variable: str
    timeout_variable: str


@dataclass(frozen=True)
class Timeouts:
    """The time to wait for a server, and the number of further tries."""

    connect_seconds: float = 10
    answer_seconds: float = 120
    #: After a time-out or a failed connection.
    retries: int = 4

    @classmethod
    def from_environment(cls, variable: str) -> Timeouts:
        """The variable is for a server that is slow to answer, as one on a CPU is."""
        given = os.environ.get(variable) or str(cls.answer_seconds)
        with contextlib.suppress(ValueError):
            if 0 < float(given) <= _DAY_SECONDS:
                return cls(answer_seconds=float(given))
        raise InputError(f"{variable} is {given!r}. Give a number of seconds, such as 600.")


class _ListedModel(msgspec.Struct):
    id: str
    #: vLLM and SGLang give the repository or the folder that a model was loaded from.
    root: object = None
    #: llama.cpp gives the model's sizes.
    meta: object = None

    @property
    def fingerprint(self) -> str | None:
        """A digest of what tells it from another model of its name, if the server says any."""
        meta = self.meta if isinstance(self.meta, dict) else {}
        marks = [
            None if self.root == self.id else self.root,
            meta.get("n_params"),
            meta.get("size"),
        ]
        return hashlib.sha256(msgspec.json.encode(marks)).hexdigest()[:16] if any(marks) else None


class _ModelList(msgspec.Struct):
    data: list[_ListedModel]


@dataclass(frozen=True)
class Api:
    base: str
    purpose: Purpose
    timeouts: Timeouts
    pool: urllib3.PoolManager = field(
        default_factory=lambda: urllib3.PoolManager(maxsize=MOST_CONCURRENT), compare=False
    )

    def call(self, path: str, reply: type[T], body: object = None) -> T:
        """GET, or POST ``body``. No redirect is followed: data goes only where the user said."""
        url, wait, key = f"{self.base}/{path}", self.timeouts, self._key()
        try:
            response = self.pool.request(
                "GET" if body is None else "POST",
                url,
                json=body,
                headers={"Authorization": f"Bearer {key}"} if key else {},
                redirect=False,
                timeout=urllib3.Timeout(connect=wait.connect_seconds, read=wait.answer_seconds),
                retries=retry_policy(wait.retries, TRANSIENT),
            )
        except urllib3.exceptions.HTTPError as error:
            cause = getattr(error, "reason", error)
            raise UnavailableError(self._no_answer(url, cause)) from error
        if response.status != 200:
            is_denied = response.status in (401, 403)
            remedy = self.purpose.key_variable if is_denied else "the URL and its log"
            said = response.data.decode(errors="replace")
            said = said.replace(key, "***") if key else said
            # OpenAI answers 403 when a model has no token probabilities.
            rejected = response.status in _REJECTED or (
                response.status == 403 and "logprobs" in said
            )
            answer = f"{url} answered {response.status}: {said[:200]}. Check {remedy}."
            if response.status in TRANSIENT:
                raise UnavailableError(answer)
            raise (RejectedError if rejected else ServiceError)(answer)
        try:
            return msgspec.json.decode(response.data, type=reply)
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise ServiceError(
                f"{url} is not an OpenAI-compatible API ({error}). Check the URL."
            ) from error

    def _key(self) -> str:
        """It is checked here, since the error for a bad header would quote it."""
        key = os.environ.get(self.purpose.key_variable, "").strip()
        if not (key.isascii() and key.isprintable()):
            raise InputError(
                f"{self.purpose.key_variable} has a line break or a character outside ASCII. "
                "Set it to the key alone."
            )
        return key

    def _no_answer(self, url: str, cause: Exception) -> str:
        if isinstance(cause, urllib3.exceptions.ReadTimeoutError):
            return (
                f"{url} did not answer within {self.timeouts.answer_seconds:g} s. "
                f"If the server is only slow, set {self.purpose.timeout_variable} to more seconds, "
                f"or {REQUESTS_VARIABLE} to fewer requests at a time."
            )
        return f"{url} did not answer ({type(cause).__name__}). Check that the server is running."


@dataclass(frozen=True)
class ServedModel:
    api: Api
    name: str
    fingerprint: str | None = None

    @classmethod
    def find(cls, url: str, purpose: Purpose, timeouts: Timeouts | None = None) -> ServedModel:
        """From the API's address. A server with several models needs ``#name`` after it."""
        base, name = _parse_url(url, purpose)
        api = Api(base, purpose, timeouts or Timeouts.from_environment(purpose.timeout_variable))
        try:
            served = api.call("models", _ModelList).data
        except ServiceError as error:
            if not name or isinstance(error, UnavailableError):
                raise
            served = []  # not every API lists its models, or lets every key see the list
        if name:
            served = [each for each in served if each.id == name][:1] or [_ListedModel(name)]
        if len(served) != 1:
            raise InputError(
                f"{base} serves {len(served)} models ({', '.join(e.id for e in served[:5])}). "
                f"Name one: give `{purpose.argument}=` '{base}#NAME'."
            )
        return cls(api, served[0].id, served[0].fingerprint)

    @property
    def identity(self) -> dict[str, str]:
        """It leaves the address out, so that a job resumes after its server has moved."""
        return {"name": self.name} | ({"fingerprint": self.fingerprint} if self.fingerprint else {})

    def cache_key(self, *request: object) -> bytes:
        """With the address, since two servers may give different models one name."""
        named = (self.api.base, self.name, self.fingerprint, *request)
        return hashlib.sha256(msgspec.json.encode(named)).digest()


def _parse_url(url: str, purpose: Purpose) -> tuple[str, str]:
    """The API's base and the model's name, if the URL gives one."""
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable or "@" in parts.netloc or parts.query:
        raise InputError(
            f"The {purpose.argument}'s URL needs a host, and takes no password or query. Give one "
            f"like http://127.0.0.1:8080/v1, and put a key in {purpose.key_variable}."
        )
    path = parts.path.rstrip("/").removesuffix("/chat/completions") or "/v1"
    return f"{parts.scheme}://{parts.netloc}{path}", unquote(parts.fragment)
