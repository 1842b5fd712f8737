"""The likelihood of texts under a language model."""

import functools
import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from capvet.models.backends.backend import Backend
from capvet.models.backends.network import Network
from capvet.models.pretrained.checkpoint import Checkpoint, Family
from capvet.models.pretrained.gpt2.network import gpt2
from capvet.models.pretrained.inputs import Vocabulary
from capvet.schemas.paths import StrPath

GPT2 = Family("gpt2", "GPT-2", "distilbert/distilgpt2", reads_images=False)
#: The names that these were published under before they had an owner's.
_SHORT_NAMES = {"distilgpt2": GPT2.example} | {
    name: f"openai-community/{name}" for name in ("gpt2", "gpt2-medium", "gpt2-large", "gpt2-xl")
}
#: A run takes texts until it has so many tokens. Attention's cost grows with their square.
_TOKENS_AT_ONCE = 192
_UNSEEN = -1e9


class _Tree:
    """The tokens of some texts, with each shared beginning only once."""

    def __init__(self, start: int) -> None:
        self.tokens, self.places, self.parents = [start], [0], [0]
        self._nodes: dict[tuple[int, int], int] = {}
        #: Each distinct step from a node to a next token, numbered.
        self.steps: dict[tuple[int, int], int] = {}

    def add(self, ids: Sequence[int]) -> list[int]:
        """Gives the numbers of the text's steps. Its last token needs no node."""
        node, taken = 0, []
        for place, token in enumerate(ids, 1):
            step = node, token
            taken.append(self.steps.setdefault(step, len(self.steps)))
            if place < len(ids):
                if step not in self._nodes:
                    self._nodes[step] = len(self.tokens)
                    self.tokens.append(token)
                    self.places.append(place)
                    self.parents.append(node)
                node = self._nodes[step]
        return taken

    def bias(self) -> NDArray[np.float32]:
        """Each node sees itself and its ancestors."""
        bias = np.full((len(self.tokens),) * 2, _UNSEEN, np.float32)
        for node, parent in enumerate(self.parents):
            bias[node] = bias[parent]
            bias[node, node] = 0
        return bias


class LanguageModel:
    """Called with texts, it gives the sum of each one's log-probabilities.

    A caption and its negatives begin alike, and that part is computed once.
    """

    def __init__(self, checkpoint: Checkpoint, backend: Backend) -> None:
        config = checkpoint.settings("config.json")
        self._start, self._longest = config["bos_token_id"], config["n_positions"]
        self._vocabulary = Vocabulary(checkpoint)
        self._network = Network(checkpoint, gpt2, backend)
        #: What a manifest records of it.
        self.identity = {"name": checkpoint.name, "digest": checkpoint.digest}
        if backend.precision != "int8":
            self.identity["precision"] = str(backend.precision)

    def __call__(self, texts: Sequence[str]) -> NDArray[np.float64]:
        # A text that is longer than the model can see is taken in parts, each from a fresh start.
        parts = sorted(
            (ids[first : first + self._longest], number)
            for number, ids in enumerate(map(self._vocabulary.ids_as_written, texts))
            for first in range(0, len(ids), self._longest)
        )
        sums, tree, waiting = np.zeros(len(texts)), _Tree(self._start), []
        for count, (ids, number) in enumerate(parts, 1):
            waiting.append((number, tree.add(ids)))
            if len(tree.tokens) >= _TOKENS_AT_ONCE or count == len(parts):
                found = self._run(tree)
                for owner, steps in waiting:
                    sums[owner] += found[steps].sum(dtype=float)
                tree, waiting = _Tree(self._start), []
        return sums

    def _run(self, tree: _Tree) -> NDArray[np.float32]:
        sources, targets = np.array(list(tree.steps), np.int64).T
        return self._network(
            tokens=np.array([tree.tokens], np.int64),
            places=np.array([tree.places], np.int64),
            sources=np.ascontiguousarray(sources),
            targets=np.ascontiguousarray(targets),
            bias=tree.bias(),
        )["likelihoods"]


def load_language_model(model: StrPath, backend: Backend = Backend()) -> LanguageModel:
    """From a Hugging Face name or a folder. A process keeps the last one loaded."""
    spec = os.fspath(model)
    checkpoint = Checkpoint.find(
        spec if Path(spec).is_dir() else _SHORT_NAMES.get(spec, spec), GPT2
    )
    return _kept(checkpoint, checkpoint.digest, backend.resolved())


@functools.lru_cache(maxsize=1)
def _kept(checkpoint: Checkpoint, digest: str, backend: Backend) -> LanguageModel:
    """``digest`` is in the key so that a folder whose weights were replaced is loaded again."""
    return LanguageModel(checkpoint, backend)
