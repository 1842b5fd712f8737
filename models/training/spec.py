"""The specification of a trained validator's network, as its folder stores it."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Literal

import msgspec

from capvet.folders.location import Location
from capvet.folders.manifest import Manifest
from capvet.models.backends.backend import Backend
from capvet.models.training.arrays import WEIGHTS, damaged, digest_of
from capvet.models.validators import calibrated
from capvet.models.validators.base import Identity
from capvet.schemas.settings.precision import Precision

SPEC_FILE = f"{WEIGHTS}/blueprint.json"
WEIGHTS_FILE = f"{WEIGHTS}/weights.npz"


#: The name of the layer that GloVe's vectors go into.
EMBEDDING = "embedding"


@dataclass(frozen=True)
class Backbone:
    """The frozen SigLIP checkpoint that a network reads from."""

    #: Its Hugging Face name, or the folder that it was in.
    source: str
    digest: str
    #: What it ran in for training, and so by default for judging.
    precision: Precision = "float32"


@dataclass(frozen=True)
class Vgg:
    """What varies between files of VGG-16's weights."""

    #: The outputs of each of the 13 convolutions, then of fc6, fc7 and fc8.
    widths: tuple[int, ...]
    #: Whose way of scaling pixels the weights expect.
    pixels: Literal["caffe", "torch"]


@dataclass(frozen=True)
class Widths:
    """The sizes in McCaffrey and Karakozis's model."""

    image: int = 1000
    lstm: int = 1000
    hidden: int = 500


@dataclass(frozen=True)
class NetworkSpec:
    """A network without its weights."""

    arch: str
    #: One of these two sees the images.
    siglip: Backbone | None = None
    vgg: Vgg | None = None
    #: For a head: the identity of the default validator whose logit it corrects.
    corrects: Identity | None = None
    #: The words that have an embedding, in the order of its rows after padding and unknown.
    words: tuple[str, ...] = ()
    word_width: int = 300
    #: Whether the embedding is GloVe's, and frozen.
    glove: bool = False
    widths: Widths = Widths()
    #: Whether the model of ``arch='paper'`` is set up to learn from few pictures.
    conditioned: bool = False

    def at(self, backend: Backend) -> NetworkSpec:
        """The same network, with SigLIP in the precision that ``backend`` runs it in."""
        if self.siglip is None:
            return self
        precision = backend.precision or self.siglip.precision
        if backend.precision is None and backend.is_gpu:
            precision = "bfloat16"
        elif backend.precision is None and precision == "bfloat16":
            precision = "float32"  # the nearest that needs no PyTorch
        return replace(self, siglip=replace(self.siglip, precision=precision))

    def write(self, folder: Location) -> None:
        (folder / SPEC_FILE).write_bytes(msgspec.json.encode(self))

    @classmethod
    def load(cls, folder: Location) -> NetworkSpec:
        try:
            return msgspec.json.decode((folder / SPEC_FILE).read_bytes(), type=cls)
        except msgspec.DecodeError as error:
            raise damaged(folder / SPEC_FILE) from error


def trained_identity(folder: Location, backend: Backend = Backend()) -> Identity:
    """What a manifest records of the validator in ``folder``, wherever that lies."""
    manifest = Manifest.load(folder, "validator")
    digest = digest_of([folder / SPEC_FILE, folder / WEIGHTS_FILE])
    name = f"trained {manifest.settings['arch']}"
    identity: Identity = {"name": name, "kind": "trained", "digest": digest}
    spec = NetworkSpec.load(folder)
    if spec.corrects:  # a head moves with the validator that it corrects
        identity["version"] = calibrated.VERSION
    used = spec.at(backend).siglip
    precision = used.precision if used and used != spec.siglip else backend.precision
    return identity if precision is None else identity | {"precision": precision}
