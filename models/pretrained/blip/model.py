"""Asks BLIP about pictures. Each picture is seen once, and each question of it is asked once."""

import functools
import hashlib
import itertools
import os
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from capvet.models.backends.backend import Backend
from capvet.models.backends.network import Network
from capvet.models.backends.usage import encoding
from capvet.models.cache import ResultCache
from capvet.models.pretrained.blip.config import BLIP, DEFAULT_MODEL, Sizes
from capvet.models.pretrained.blip.networks import (
    TOKEN_TABLE,
    blip_answers,
    blip_memory,
    blip_vision,
)
from capvet.models.pretrained.checkpoint import Checkpoint
from capvet.models.pretrained.inputs import Resizer, Vocabulary
from capvet.pictures import Picture
from capvet.schemas.errors import InputError
from capvet.schemas.paths import StrPath

Rows = NDArray[np.float32]

# Part of every key. Raise it when the same input comes to give other values.
_LAYOUT = 3
# Of an answer, so many of the likeliest first tokens are kept.
_KEPT = 64
_STORED = np.dtype([("token", np.int32), ("log_probability", np.float16)])
# Attention over packed questions grows with the square of their number.
_QUESTIONS_AT_ONCE = 32
_MOST_TOKENS = 64


class Blip:
    """One checkpoint behind the cache. A network is loaded only when something is not there."""

    def __init__(self, checkpoint: Checkpoint, cache: ResultCache, backend: Backend) -> None:
        architectures = checkpoint.settings("config.json").get("architectures") or []
        if "BlipForQuestionAnswering" not in architectures:
            raise InputError(
                f"{checkpoint.name} is a BLIP model that answers no questions. "
                f"Give one that does, such as {DEFAULT_MODEL}."
            )
        self.checkpoint, self.backend, self._cache = checkpoint, backend, cache
        vision = Sizes.of(checkpoint, "vision")
        self._width, self._resize = vision.hidden_size, Resizer(checkpoint, vision.image_size)
        self._vision, self._memory, self._answers = (
            Network(checkpoint, define, backend)
            for define in (blip_vision, blip_memory, blip_answers)
        )

    def answer(self, image: bytes, questions: Sequence[str]) -> list[dict[str, float]]:
        """For each question about an image that can be decoded, the chance of each first word."""
        picture = self._key(self._resize, image)
        ids = [self.ids(question) for question in questions]
        keys = [self._key(each, picture) for each in ids]
        content = dict(zip(keys, ids, strict=True))
        memory = functools.cache(lambda: self._recall(picture, image))

        def ask(wanted: Sequence[bytes]) -> dict[bytes, bytes]:
            rows = self._ask(memory(), [content[key] for key in wanted])
            return dict(zip(wanted, map(_pack, rows), strict=True))

        found = self._cache.fetch(keys, ask, _QUESTIONS_AT_ONCE)
        return [self._words(found[key]) for key in keys]

    def ids(self, question: str) -> list[int]:
        """The tokens that the encoder reads. One too long keeps its start and its question mark."""
        ids = self._vocabulary.ids(question)
        return ids[:-2][: _MOST_TOKENS - 2] + ids[-2:]

    @functools.cached_property
    def _vocabulary(self) -> Vocabulary:
        return Vocabulary(self.checkpoint)

    def _recall(self, key: bytes, image: bytes) -> dict[str, Rows]:
        """The picture's keys and values. They are 24 times its states, so those are cached."""

        def see(_: Sequence[bytes]) -> dict[bytes, bytes]:
            with encoding("images", 1):
                states = self._vision(pixels=self._resize(Picture.of(image))[None])["states"]
            return {key: states.astype(np.float16).tobytes()}

        stored = np.frombuffer(self._cache.fetch([key], see, 1)[key], np.float16)
        with encoding("questions", 0):
            return self._memory.on_device(
                states=stored.reshape(1, -1, self._width).astype(np.float32)
            )

    def _ask(self, memory: dict[str, Rows], questions: Sequence[list[int]]) -> Rows:
        tokens = np.fromiter(itertools.chain.from_iterable(questions), np.int32)
        numbers, lengths = np.arange(len(questions)), list(map(len, questions))
        with encoding("questions", len(questions)):
            found = self._answers(
                embedded=self.checkpoint.look_up(TOKEN_TABLE, tokens)[None],
                position=np.concatenate([np.arange(length) for length in lengths]),
                owner=np.repeat(numbers, lengths),
                questions=numbers,
                **memory,
            )
        rows: Rows = found["log_probabilities"][0]
        return rows

    def _key(self, what: object, content: bytes) -> bytes:
        prefix = f"{_LAYOUT} {self.checkpoint.digest} {self.backend.precision} {what}\n"
        return hashlib.sha256(prefix.encode() + content).digest()

    def _words(self, value: bytes) -> dict[str, float]:
        stored = np.frombuffer(value, _STORED)
        words = map(self._vocabulary.token_of, stored["token"].tolist())
        chances = np.exp(stored["log_probability"].astype(np.float64)).tolist()
        return {word: chance for word, chance in zip(words, chances, strict=True) if word}


def _pack(log_probabilities: Rows) -> bytes:
    likeliest = np.argpartition(-log_probabilities, _KEPT)[:_KEPT]
    return np.array(
        list(zip(likeliest, log_probabilities[likeliest], strict=True)), _STORED
    ).tobytes()


def load_blip(model: StrPath | None = None, backend: Backend = Backend()) -> Blip:
    """The model of a Hugging Face name or a folder. A process keeps the last one loaded."""
    checkpoint = Checkpoint.find(DEFAULT_MODEL if model is None else os.fspath(model), BLIP)
    return _kept(
        checkpoint,
        checkpoint.digest,
        ResultCache.from_environment(),
        backend.resolved(),
    )


@functools.lru_cache(maxsize=1)
def _kept(checkpoint: Checkpoint, digest: str, cache: ResultCache, backend: Backend) -> Blip:
    """``digest`` is in the key so that a folder whose weights were replaced is loaded again."""
    return Blip(checkpoint, cache, backend)
