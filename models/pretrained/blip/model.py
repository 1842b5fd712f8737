"""Asks BLIP about pictures. Each picture is seen once, and each question of it is asked once."""

import functools
import hashlib
import itertools
import os
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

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
#: An image's file, and questions about it.
Asked = tuple[bytes, Sequence[str]]

# Part of every key. Raise it when the same input comes to give other values.
_LAYOUT = 3
# Of an answer, so many of the likeliest first tokens are kept.
_KEPT = 64
_STORED = np.dtype([("token", np.int32), ("log_probability", np.float16)])
# Attention over packed questions grows with the square of their number.
_IN_A_ROW = 32
# Their keys and values take 21 MB each in bfloat16, and they bring up to 1,024 questions.
_PICTURES_ON_GPU = 32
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
        return self.answer_each([(image, questions)])[0]

    def answer_each(self, asked: Sequence[Asked]) -> list[list[dict[str, float]]]:
        """``answer`` for many images. A GPU takes their questions in one batch."""
        size = _PICTURES_ON_GPU if self.backend.is_gpu else 1
        batches = (asked[start : start + size] for start in range(0, len(asked), size))
        return [answers for batch in batches for answers in self._answer_batch(batch)]

    def ids(self, question: str) -> list[int]:
        """The tokens that the encoder reads. One too long keeps its start and its question mark."""
        return _cut(self._vocabulary.ids(question))

    @functools.cached_property
    def _vocabulary(self) -> Vocabulary:
        return Vocabulary(self.checkpoint)

    def _answer_batch(self, asked: Sequence[Asked]) -> list[list[dict[str, float]]]:
        pictures: dict[bytes, Picture] = {}
        content: dict[bytes, tuple[bytes, list[int]]] = {}
        keys: list[list[bytes]] = []
        tokens = iter(self._vocabulary.ids_of_each([each for _, own in asked for each in own]))
        for image, questions in asked:
            picture = Picture.of(image)
            pictures[about := self._key(self._resize, picture.digest)] = picture
            ids = list(map(_cut, itertools.islice(tokens, len(questions))))
            keys.append([self._key(each, about) for each in ids])
            content |= {key: (about, each) for key, each in zip(keys[-1], ids, strict=True)}

        def ask(wanted: Sequence[bytes]) -> dict[bytes, bytes]:
            by_picture = defaultdict[bytes, dict[bytes, list[int]]](dict)
            for key in wanted:
                about, ids = content[key]
                by_picture[about][key] = ids
            order = sorted(by_picture, key=lambda about: len(by_picture[about]), reverse=True)
            memory = self._recall({about: pictures[about] for about in order})
            return dict(self._ask_in_rounds(memory, [by_picture[about] for about in order]))

        found = self._cache.fetch(content, ask, len(content))
        return [[self._words(found[key]) for key in own] for own in keys]

    def _recall(self, pictures: Mapping[bytes, Picture]) -> dict[str, Any]:
        """The pictures' keys and values. They are 24 times their states, so those are cached.

        A GPU makes the states as fast as a disk would.
        """

        def see(keys: Sequence[bytes]) -> dict[bytes, bytes]:
            pixels = self._resize([pictures[key] for key in keys])
            with encoding("images", len(keys)):
                states = self._vision(pixels=pixels)["states"].astype(np.float16)
            return {key: each.tobytes() for key, each in zip(keys, states, strict=True)}

        if self.backend.is_gpu:
            pixels = self._resize(list(pictures.values()))
            with encoding("images", len(pictures)):
                return self._memory.on_device(**self._vision.on_device(pixels=pixels))
        found = self._cache.fetch(pictures, see, 1, bulky=True)
        states = np.stack([np.frombuffer(found[key], np.float16) for key in pictures])
        with encoding("questions", 0):
            shape = (len(pictures), -1, self._width)
            return self._memory.on_device(states=states.reshape(shape).astype(np.float32))

    def _ask_in_rounds(
        self, memory: Mapping[str, Any], questions: Sequence[Mapping[bytes, list[int]]]
    ) -> Iterator[tuple[bytes, bytes]]:
        """The pictures come with the most questioned first, so those of a round are a slice."""
        left = [iter(own.items()) for own in questions]
        while rows := [row for own in left if (row := dict(itertools.islice(own, _IN_A_ROW)))]:
            asked = {name: values[: len(rows)] for name, values in memory.items()}
            found = self._ask(asked, [list(row.values()) for row in rows])
            for row, answers in zip(rows, found, strict=True):
                yield from zip(row, map(_pack, answers), strict=False)

    def _ask(self, memory: Mapping[str, Any], rows: Sequence[Sequence[list[int]]]) -> Rows:
        """By picture and question. A picture with fewer questions than the first has padding."""
        shape = (len(rows), max(sum(map(len, row)) for row in rows))
        tokens, position, owner = (
            np.zeros(shape, np.int32),
            np.zeros(shape, int),
            np.full(shape, -1),
        )
        for at, row in enumerate(rows):
            lengths = list(map(len, row))
            own = (at, slice(sum(lengths)))
            tokens[own] = list(itertools.chain.from_iterable(row))
            position[own] = [place for length in lengths for place in range(length)]
            owner[own] = np.repeat(np.arange(len(row)), lengths)
        table, token = self.checkpoint.look_up(TOKEN_TABLE, tokens)
        with encoding("questions", sum(map(len, rows))):
            found = self._answers(
                table=table,
                token=token,
                position=position,
                owner=owner,
                questions=np.arange(len(rows[0])),
                **memory,
            )
        return found["log_probabilities"]

    def _key(self, what: object, content: bytes) -> bytes:
        prefix = f"{_LAYOUT} {self.checkpoint.digest} {self.backend.precision} {what}\n"
        return hashlib.sha256(prefix.encode() + content).digest()

    def _words(self, value: bytes) -> dict[str, float]:
        stored = np.frombuffer(value, _STORED)
        words = map(self._vocabulary.token_of, stored["token"].tolist())
        chances = np.exp(stored["log_probability"].astype(np.float64)).tolist()
        return {word: chance for word, chance in zip(words, chances, strict=True) if word}


def _cut(ids: list[int]) -> list[int]:
    return ids[:-2][: _MOST_TOKENS - 2] + ids[-2:]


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
