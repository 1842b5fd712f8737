"""The settings of the two trainers."""

import math
from collections.abc import Collection
from dataclasses import dataclass

from capvet.schemas.errors import InputError
from capvet.schemas.paths import StrPath
from capvet.schemas.settings.precision import Precision, check_device

COMPLIANCE_PRESETS = ("default", "paper", "encoder")
ARCHITECTURES = ("siglip", "paper", "ibowimg")


@dataclass(frozen=True)
class PaperPreset:
    """One of McCaffrey and Karakozis's four named models."""

    glove_width: int
    #: What it was trained on.
    corpus: str
    images: int
    pairs: int = 90_000


PAPER_MODELS = {
    "cls_coco_glove": PaperPreset(50, "COCO", 9_000),
    "cls_referit_glove": PaperPreset(50, "ReferIt", 9_789),
    "cls_coco_glove+": PaperPreset(300, "COCO", 9_000),
    "cls_coco_glove++": PaperPreset(300, "COCO", 45_000),
}


def _check_choice(name: str, value: str, choices: Collection[str]) -> None:
    if value not in choices:
        raise InputError(f"`{name}=` is {value!r}. Give one of {', '.join(choices)}.")


def _check_range(name: str, value: int | None, least: int) -> None:
    if value is not None and not least <= value < 2**30:
        raise InputError(f"`{name}=` is {value}. Give a number from {least} to a billion.")


def _check_rate(rate: float | None) -> None:
    if rate is not None and not 0 < rate < math.inf:
        raise InputError(f"`learning_rate=` is {rate}. Give a number above 0.")


@dataclass(frozen=True, kw_only=True)
class ComplianceTraining:
    """How to train a text model, or the ten networks."""

    #: ``encoder`` for a text model. For the ten networks, ``default``, or ``paper`` for the
    #: features and shapes of Shrestha's paper.
    preset: str = "default"
    #: For ``encoder``: a BERT model or an earlier text model to start from, in place of capvet's.
    encoder: StrPath | None = None
    #: Further shapes to try for each guideline, by Bayesian search.
    tune: int = 0
    #: By default 50 for the networks, and 4 for a text model.
    epochs: int | None = None
    #: For ``encoder``. By default 0.00015 from a BERT model, and 0.00004 from a text model.
    learning_rate: float | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        _check_choice("preset", self.preset, COMPLIANCE_PRESETS)
        _check_range("tune", self.tune, 0)
        _check_range("epochs", self.epochs, 1)
        _check_range("seed", self.seed, 0)
        if self.preset == "encoder" and self.tune:
            raise InputError("`tune=` searches the ten networks' shapes. Leave it out.")
        _check_rate(self.learning_rate)
        if self.preset != "encoder" and (self.encoder, self.learning_rate) != (None, None):
            raise InputError(
                "`encoder=` and `learning_rate=` are for a text model. Add `preset='encoder'`."
            )

    @property
    def epoch_count(self) -> int:
        """``epochs``, or else the preset's own number."""
        return self.epochs or (4 if self.preset == "encoder" else 50)


@dataclass(frozen=True, kw_only=True)
class ValidatorTraining:
    """How to train a validator."""

    #: ``siglip``, ``paper`` (McCaffrey and Karakozis's) or ``ibowimg``.
    arch: str = "siglip"
    #: The SigLIP checkpoint's name or folder. By default that of the default validator.
    encoder: StrPath | None = None
    #: For ``paper``: the name of one of its four models.
    preset: str | None = None
    #: For ``paper``: VGG-16's weights. Without them the backbone is SigLIP's patch grid.
    vgg: StrPath | None = None
    #: For ``paper``: a GloVe text file. Without it the embedding is learned.
    glove: StrPath | None = None
    #: At most this many passes over the training split.
    epochs: int = 20
    #: Stop after this many epochs without a lower validation loss.
    patience: int = 3
    batch_size: int = 32
    #: By default the architecture's own.
    learning_rate: float | None = None
    seed: int = 0
    #: Of the frozen SigLIP, as in ``Matching``. TensorFlow places the network that learns.
    device: str = "auto"
    precision: Precision | None = None

    def __post_init__(self) -> None:
        check_device(self.device, self.precision)
        _check_choice("arch", self.arch, ARCHITECTURES)
        _check_range("epochs", self.epochs, 1)
        _check_range("patience", self.patience, 1)
        _check_range("batch_size", self.batch_size, 1)
        _check_range("seed", self.seed, 0)
        _check_rate(self.learning_rate)
        if self.arch != "paper" and (self.preset or self.vgg or self.glove):
            raise InputError(
                "`preset=`, `vgg=` and `glove=` are for one architecture. Add `arch='paper'`."
            )
        if self.vgg and self.encoder:
            raise InputError("`vgg=` and `encoder=` each name the backbone. Give one of them.")
        if self.preset is not None:
            _check_choice("preset", self.preset, PAPER_MODELS)
            if self.glove is None:
                width = PAPER_MODELS[self.preset].glove_width
                raise InputError(f"{self.preset} uses {width}d GloVe vectors. Add `glove=`.")
