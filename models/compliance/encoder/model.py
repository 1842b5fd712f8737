"""Runs a text model over captions, and gives its chances for each token and each caption."""

import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from capvet.folders.location import Location
from capvet.language.arrays import Floats
from capvet.language.tokens.batch import Text
from capvet.models.backends.backend import Backend
from capvet.models.backends.network import Network
from capvet.models.compliance.encoder.definition import LEVELS, EncoderConfig, encoder
from capvet.models.compliance.encoder.inputs import Window, WindowCutter, graph_inputs
from capvet.models.compliance.encoder.weights import EncoderWeights
from capvet.ncam.checkers.rules import apply_rules
from capvet.schemas.guidelines import GUIDELINES

#: Word pieces that go through the network at once.
_PIECES_ON_CPU, _PIECES_ON_GPU = 1024, 32_768
_NEVER = np.float32(-30)


class Chances(NamedTuple):
    """Probabilities, which are about zero wherever the model did not read."""

    #: That a token is at fault, by guideline and token.
    at_fault: Floats
    #: That a caption's label is at most each of `LEVELS`, by guideline, caption and level.
    levels: Floats


@dataclass(frozen=True)
class TextModel:
    """A text model's file. Nothing is loaded until the first caption is read."""

    file: Location
    digest: str
    backend: Backend = Backend("cpu")

    name = "the text model"

    @functools.cached_property
    def weights(self) -> EncoderWeights:
        return EncoderWeights.read(self.file)

    @property
    def config(self) -> EncoderConfig:
        return self.weights.config

    @property
    def config_json(self) -> bytes:
        return self.weights.arrays["config"].tobytes()

    def tensor(self, name: str) -> NDArray[np.float32]:
        return self.weights.tensor(name)

    def read(self, text: Text, rows: Sequence[int]) -> Chances:
        """The chances for all of each of ``rows``, however long."""
        at_fault = np.full((len(text), len(GUIDELINES)), _NEVER)
        levels = np.full((text.rows, len(GUIDELINES), len(LEVELS)), _NEVER)
        windows = self._cutter.windows(text, text.once(apply_rules), rows)
        for batch in _batches(windows, _PIECES_ON_GPU if self.backend.is_gpu else _PIECES_ON_CPU):
            outputs = self._network(**graph_inputs(self.weights, batch))
            by_piece, steps = outputs["at_fault"][:, 1:-1], outputs["levels"][:, 1:-1]
            by_level = by_piece[..., None] + steps.reshape(*by_piece.shape, -1)
            np.maximum.at(at_fault, np.array([window.tokens for window in batch]), by_piece)
            np.maximum.at(levels, [window.row for window in batch], by_level.max(axis=1))
        return Chances(_logistic(at_fault.T), _logistic(levels.swapaxes(0, 1)))

    @functools.cached_property
    def _cutter(self) -> WindowCutter:
        return WindowCutter(self.weights)

    @functools.cached_property
    def _network(self) -> "Network[TextModel]":
        return Network(self, encoder, self.backend, in_every_worker=True)


def _logistic(odds: NDArray[np.float32]) -> Floats:
    return 1 / (1 + np.exp(-odds.clip(_NEVER).astype(float, order="C")))


def _batches(windows: Iterator[Window], pieces: int) -> Iterator[list[Window]]:
    """Windows of one length. Padding would make a caption's sums depend on its batch."""
    waiting: dict[int, list[Window]] = {}
    for window in windows:
        batch = waiting.setdefault(size := len(window.ids), [])
        batch.append(window)
        if len(batch) * size >= pieces:
            yield waiting.pop(size)
    yield from waiting.values()
