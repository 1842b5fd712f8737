"""Judges pairs with a network of any of the three architectures."""

import itertools
from collections.abc import Sequence
from typing import Any

from scipy.special import expit

from capvet.folders.location import Location
from capvet.models.framework import keras
from capvet.models.training.architecture import Architecture
from capvet.models.training.arrays import read_arrays
from capvet.models.training.ibowimg import Ibowimg
from capvet.models.training.network import KerasNetwork, assign
from capvet.models.training.paper import PaperArchitecture
from capvet.models.training.siglip_head import SiglipHead
from capvet.models.training.spec import NetworkSpec
from capvet.models.validators.base import Pair, Verdict
from capvet.schemas.errors import InputError

_ARCHITECTURES: dict[str, type[Architecture[Any]]] = {
    "siglip": SiglipHead,
    "paper": PaperArchitecture,
    "ibowimg": Ibowimg,
}
_BATCH = 32


def architecture_of(spec: NetworkSpec, device: str = "auto") -> Architecture[Any]:
    if spec.arch not in _ARCHITECTURES:
        raise InputError(f"This capvet has no architecture {spec.arch!r}. Upgrade capvet.")
    return _ARCHITECTURES[spec.arch](spec, device)


class TrainedValidator:
    """A validator from ``capvet train validator``."""

    def __init__(self, spec: NetworkSpec, weights: Location, device: str) -> None:
        self._architecture = architecture_of(spec, device)
        self._network = KerasNetwork(self._architecture.build(keras.random.SeedGenerator(0)))
        assign(self._network.model.weights, read_arrays(weights), weights)

    def judge(self, pairs: Sequence[Pair]) -> list[Verdict]:
        """A verdict for each pair, in order."""
        batches = (pairs[start : start + _BATCH] for start in range(0, len(pairs), _BATCH))
        return list(itertools.chain.from_iterable(map(self._judge_batch, batches)))

    def _judge_batch(self, pairs: Sequence[Pair]) -> list[Verdict]:
        seen = self._architecture.see([pair.image for pair in pairs])
        verdicts = {i: Verdict(None, s) for i, s in enumerate(seen) if isinstance(s, str)}
        if usable := [i for i in range(len(pairs)) if i not in verdicts]:
            captions = [pairs[i].caption for i in usable]
            inputs = self._architecture.inputs([seen[i] for i in usable], captions)
            matches = expit(self._network.logits(inputs.arrays)).tolist()
            for i, match, claim in zip(usable, matches, inputs.claims, strict=True):
                verdicts[i] = Verdict(match, "ok", claim, self._architecture.image_kind(seen[i]))
        return [verdicts[i] for i in range(len(pairs))]
