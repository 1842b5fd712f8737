"""A head over frozen SigLIP that learns a correction to the default validator's logit."""

import math
from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np

from capvet.models.framework import keras
from capvet.models.pretrained.siglip.config import GRID
from capvet.models.pretrained.siglip.encoder import ImageFeatures
from capvet.models.training.architecture import Architecture, NetworkInputs, frozen_encoder
from capvet.models.training.arrays import Arrays
from capvet.models.training.spec import NetworkSpec
from capvet.models.validators.base import warn_once
from capvet.models.validators.calibrated import CalibratedValidator
from capvet.models.validators.image_kinds import image_kind

Tensor: TypeAlias = keras.KerasTensor

_RANK = 64
_DROPOUT = 0.3

#: Harder negatives mostly move the threshold. Its two weights learn this much faster than the
#: rest, which would otherwise stand in for them and add noise to the captions' order.
_HASTE = 100


class SiglipHead(Architecture[ImageFeatures]):
    """Looks again at a caption's weakest clause, as a whole and word by word.

    Its last layers start at zero, so that before training it is the default validator.
    """

    learning_rate = 3e-4
    starts_trained = True

    def __init__(self, spec: NetworkSpec, device: str) -> None:
        super().__init__(spec, device)
        self._encoder = frozen_encoder(spec, device)
        self._default = CalibratedValidator(self._encoder)
        corrected = (spec.corrects or {}) | {"precision": self._encoder.backend.precision}
        if corrected != self._default.identity:
            warn_once(
                "The default validator has changed since this head was trained to correct it. "
                "It still works; `capvet evaluate` shows whether to train it again."
            )

    def see(self, images: Sequence[bytes]) -> Sequence[ImageFeatures | str]:
        return self._encoder.images(images)

    def image_kind(self, image: ImageFeatures) -> str:
        return image_kind(self._encoder, image)

    def inputs(self, images: Sequence[ImageFeatures], captions: Sequence[str]) -> NetworkInputs:
        claims = self._default.weakest(images, captions)
        words = [claim.features.tokens for claim in claims]
        tokens = np.zeros((len(words), max(map(len, words)), words[0].shape[1]), np.float16)
        for padded, each in zip(tokens, words, strict=True):
            padded[: len(each)] = each
        arrays: Arrays = {
            "logit": np.array([[claim.logit] for claim in claims], np.float32),
            "image": np.stack([image.vector for image in images]),
            "patches": np.stack([image.patches.reshape(GRID**2, -1) for image in images]),
            "text": np.stack([claim.features.vector for claim in claims]),
            "tokens": tokens,
        }
        return NetworkInputs(arrays, [None if claim.alone else claim.text for claim in claims])

    def build(self, seeds: keras.random.SeedGenerator) -> keras.Model:
        width = self._encoder.width
        given = {
            "logit": keras.Input((1,), name="logit"),
            "image": keras.Input((width,), name="image"),
            "patches": keras.Input((GRID**2, width), dtype="float16", name="patches"),
            "text": keras.Input((width,), name="text"),
            "tokens": keras.Input((None, self._encoder.text_width), dtype="float16", name="tokens"),
        }
        start = keras.initializers.GlorotUniform(seeds)

        def project(values: Tensor) -> Tensor:
            """Each vector standardised, then in a few dimensions of its own."""
            standard = keras.layers.LayerNormalization(center=False, scale=False)(values)
            return keras.layers.Dense(_RANK, kernel_initializer=start)(standard)

        whole = project(given["image"]) * project(given["text"])
        by_word = _ground(given["tokens"], given["patches"], project)
        evidence = keras.layers.Concatenate()([whole, by_word])
        evidence = keras.layers.Dropout(_DROPOUT, seed=int(seeds.next()[0]))(evidence)
        correction = keras.layers.Dense(1, kernel_initializer="zeros")(evidence)
        recalibration = keras.layers.Dense(1, kernel_initializer="zeros")(given["logit"] / 10)
        return keras.Model(given, given["logit"] + _HASTE * recalibration + correction)


def _ground(tokens: Tensor, patches: Tensor, project: Callable[[Tensor], Tensor]) -> Tensor:
    """Each word looks for its place in the picture, and is compared with what is there.

    That ties an attribute to its object, which two pooled vectors cannot do.
    """
    ops = keras.ops
    affinity = ops.einsum("bwr,bpr->bwp", project(tokens), project(patches)) / math.sqrt(_RANK)
    found = ops.matmul(ops.softmax(affinity), project(patches))
    present = ops.cast(ops.any(ops.not_equal(tokens, 0), axis=-1, keepdims=True), "float32")
    return ops.sum(found * project(tokens) * present, axis=1) / ops.sum(present, axis=1)
