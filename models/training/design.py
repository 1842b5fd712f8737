"""Designs a network from a user's settings and data, with the weights that training starts from."""

import dataclasses
import logging
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from capvet.folders.location import Location
from capvet.models.backends.backend import Backend
from capvet.models.pretrained.checkpoint import Checkpoint
from capvet.models.pretrained.siglip.config import DEFAULT_MODEL, SIGLIP
from capvet.models.pretrained.siglip.encoder import load_encoder
from capvet.models.training import words
from capvet.models.training.arrays import digest_of
from capvet.models.training.spec import EMBEDDING, Backbone, NetworkSpec
from capvet.models.training.stream import Split
from capvet.models.training.vgg_weights import VggWeights
from capvet.models.validators.calibrated import CalibratedValidator
from capvet.schemas.errors import InputError
from capvet.schemas.paths import StrPath
from capvet.schemas.settings.precision import Precision
from capvet.schemas.settings.training import PAPER_MODELS, ValidatorTraining

log = logging.getLogger("capvet")


@dataclass(frozen=True)
class UntrainedNetwork:
    """A network before training."""

    spec: NetworkSpec
    #: The weights of the pretrained layers, by the layers' names.
    pretrained: Mapping[str, Sequence[NDArray[np.float32]]] = field(default_factory=dict)


def recorded(settings: ValidatorTraining) -> dict[str, Any]:
    """``settings`` for the manifest, with each file's name and digest in place of its path."""
    stored = dataclasses.asdict(settings)
    del stored["device"], stored["precision"]
    if (precision := _precision(settings)) != "int8":
        stored["precision"] = precision
    for name in ("vgg", "glove"):
        if stored[name] is not None:
            file = _file(stored[name], name)
            stored[name] = f"{file.name} ({digest_of([Location.of(file)])})"
    if settings.vgg is None:
        checkpoint = Checkpoint.find(settings.encoder or DEFAULT_MODEL, SIGLIP)
        stored["encoder"] = f"{checkpoint.name} ({checkpoint.digest})"
    return stored


def design(settings: ValidatorTraining, train: Split) -> UntrainedNetwork:
    """The network that ``settings`` ask for, with the vocabulary of ``train``."""
    if settings.arch == "paper":
        return _paper(settings, train)
    backbone = _backbone(settings)
    if settings.arch == "ibowimg":
        counts = words.count_words(map(words.question, train.texts("caption")))
        return UntrainedNetwork(
            NetworkSpec("ibowimg", backbone, words=words.common_words(counts, least=2))
        )
    default = CalibratedValidator(
        load_encoder(backbone.source, Backend(settings.device, backbone.precision))
    )
    return UntrainedNetwork(NetworkSpec("siglip", backbone, corrects=default.identity))


def _paper(settings: ValidatorTraining, train: Split) -> UntrainedNetwork:
    if settings.preset is not None:
        _check_preset(settings, train)
    counts = words.count_words(train.texts("caption"))
    pretrained: dict[str, Sequence[NDArray[np.float32]]] = {}
    if settings.vgg is None:
        log.info("Without VGG-16's weights, the backbone is SigLIP's patch grid.")
        spec = NetworkSpec("paper", _backbone(settings), conditioned=True)
    else:
        vgg = VggWeights.read(_file(settings.vgg, "vgg"))
        spec = NetworkSpec("paper", vgg=vgg.layout)
        pretrained |= vgg.layers
    if settings.glove is None:
        # Words seen once stay unknown, so that the unknown word is learned too.
        known = words.common_words(counts, least=2)
        return UntrainedNetwork(dataclasses.replace(spec, words=known), pretrained)
    wanted = set(words.common_words(counts, least=1))
    known, vectors = words.read_glove(_file(settings.glove, "glove"), wanted)
    spec = dataclasses.replace(spec, words=known, word_width=vectors.shape[1], glove=True)
    return UntrainedNetwork(spec, pretrained | {EMBEDDING: [vectors]})


def _check_preset(settings: ValidatorTraining, train: Split) -> None:
    assert settings.preset is not None and settings.glove is not None
    model = PAPER_MODELS[settings.preset]
    if (width := words.glove_width(_file(settings.glove, "glove"))) != model.glove_width:
        raise InputError(
            f"{settings.preset} uses {model.glove_width}d GloVe vectors, and those in "
            f"{settings.glove} are {width}d. Give the other file, or leave out `preset=`."
        )
    images = len(set(train.texts("image")))
    if not np.allclose((train.rows, images), (model.pairs, model.images), rtol=0.1):
        log.warning(
            "McCaffrey and Karakozis trained %s on %s pairs of %s %s images. "
            "This split has %s pairs of %s.",
            settings.preset,
            f"{model.pairs:,}",
            f"{model.images:,}",
            model.corpus,
            f"{train.rows:,}",
            f"{images:,}",
        )


def _backbone(settings: ValidatorTraining) -> Backbone:
    source = os.fspath(settings.encoder or DEFAULT_MODEL)
    digest = Checkpoint.find(source, SIGLIP).digest
    source = str(Path(source).resolve()) if Path(source).is_dir() else source
    return Backbone(source, digest, _precision(settings))


def _precision(settings: ValidatorTraining) -> Precision:
    precision = Backend(settings.device, settings.precision).resolved().precision
    assert precision is not None
    return precision


def _file(path: StrPath, name: str) -> Path:
    if not (file := Path(path).expanduser()).is_file():
        raise InputError(f"{path} is not a file. Download it, and give its path as `{name}=`.")
    return file
