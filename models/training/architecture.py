"""The interface of a validator's architecture, for training and for judging."""

import abc
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from capvet.models.backends.backend import Backend
from capvet.models.framework import keras
from capvet.models.pretrained.siglip.encoder import SiglipEncoder, load_encoder
from capvet.models.training.arrays import Arrays
from capvet.models.training.spec import NetworkSpec
from capvet.schemas.errors import InputError

#: What an architecture makes of an image's bytes.
Seen = TypeVar("Seen")


@dataclass(frozen=True)
class NetworkInputs:
    """A batch of pairs, ready for the network."""

    arrays: Arrays
    #: For each pair, the part of the caption that is judged, or None for all of it.
    claims: Sequence[str | None]


class Architecture(abc.ABC, Generic[Seen]):
    """Builds a network that gives one logit for each pair, and prepares pairs for it."""

    learning_rate = 1e-3
    #: Whether the untrained network is a validator already, which training has to beat.
    starts_trained = False
    #: Whether a batch costs as its longest caption does, so that like lengths should go together.
    pays_for_padding = False

    def __init__(self, spec: NetworkSpec, device: str) -> None:
        self.spec, self.device = spec, device

    @abc.abstractmethod
    def see(self, images: Sequence[bytes]) -> Sequence[Seen | str]:
        """Each image as the network needs it, or the status that says why it cannot be used."""

    def image_kind(self, image: Seen) -> str | None:
        """The kind of picture, if what it has seen tells."""
        return None

    @abc.abstractmethod
    def inputs(self, images: Sequence[Seen], captions: Sequence[str]) -> NetworkInputs:
        """The network's inputs for one or more pairs."""

    @abc.abstractmethod
    def build(self, seeds: keras.random.SeedGenerator) -> keras.Model:
        """The untrained network."""

    def optimizer(self, learning_rate: float | None) -> keras.Optimizer:
        return keras.optimizers.Adam(learning_rate or self.learning_rate)


def frozen_encoder(spec: NetworkSpec, device: str) -> SiglipEncoder:
    """The very checkpoint that the network was made for."""
    assert spec.siglip is not None
    encoder = load_encoder(spec.siglip.source, Backend(device, spec.siglip.precision))
    if encoder.checkpoint.digest != spec.siglip.digest:
        raise InputError(
            f"{spec.siglip.source} has changed since this validator was trained on it. "
            "Restore it, or train the validator again."
        )
    return encoder
