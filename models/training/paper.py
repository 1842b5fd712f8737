"""The model of McCaffrey and Karakozis's "Image Caption Validation", section 3."""

import functools
from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from capvet.models.framework import keras
from capvet.models.training.architecture import Architecture, NetworkInputs, frozen_encoder
from capvet.models.training.spec import EMBEDDING, NetworkSpec, Vgg
from capvet.models.training.vgg_weights import BLOCKS, GRID, LAYERS, kernel_side
from capvet.models.training.words import PADDING, WordIndex
from capvet.pictures import decode

Tensor: TypeAlias = keras.KerasTensor

#: McCaffrey and Karakozis name none of these.
SGD_RATE = 0.01
MOMENTUM = 0.9
L2 = 2.5e-4

# With inputs this large and weights this small, a step of Adam moves a hidden unit by about 0.1.
_GAIN = 3

_SIDE = 224
_CAFFE_MEAN = np.array([103.939, 116.779, 123.68], np.float32)  # blue, green, red
_TORCH_MEAN = np.array([0.485, 0.456, 0.406], np.float32)
_TORCH_DEVIATION = np.array([0.229, 0.224, 0.225], np.float32)


class PaperArchitecture(Architecture[NDArray[np.generic]]):
    """A grid of image features, with an LSTM's reading of the caption joined to every cell."""

    pays_for_padding = True

    def __init__(self, spec: NetworkSpec, device: str) -> None:
        super().__init__(spec, device)
        self._vocabulary = WordIndex(spec.words)
        self._encoder = None if spec.vgg else frozen_encoder(spec, device)

    def see(self, images: Sequence[bytes]) -> list[NDArray[np.generic] | str]:
        if self._encoder is None:
            return [_pixels(image) for image in images]
        encoded = self._encoder.images(images)
        return [each if isinstance(each, str) else each.patches for each in encoded]

    def inputs(
        self, images: Sequence[NDArray[np.generic]], captions: Sequence[str]
    ) -> NetworkInputs:
        arrays = {
            "image": np.stack(images, dtype=np.float32),
            "words": self._vocabulary.encode(captions),
        }
        return NetworkInputs(arrays, [None] * len(captions))

    def build(self, seeds: keras.random.SeedGenerator) -> keras.Model:
        widths, conditioned = self.spec.widths, self.spec.conditioned
        dense = functools.partial(keras.layers.Dense, **self._trained(seeds))
        if self._encoder is None:
            assert self.spec.vgg is not None
            image = keras.Input((_SIDE, _SIDE, 3), name="image")
            grid = vgg16(image, self.spec.vgg)
        else:  # a tuned projection of the frozen patches stands in for the tuned fc layers
            image = keras.Input((GRID, GRID, self._encoder.width), name="image")
            grid = dense(widths.image)(_standardised(image) if conditioned else image)
        grid = keras.layers.UnitNormalization(name="grid")(grid)
        words = keras.Input((None,), dtype="int32", name="words")
        text = keras.layers.UnitNormalization(name="text")(self._read(words, seeds))
        if conditioned:
            hidden = _conditioned_hidden(grid, text, widths.hidden, seeds)
        else:
            everywhere = keras.layers.RepeatVector(GRID * GRID)(text)
            cells = keras.layers.Reshape((GRID * GRID, -1))(grid)
            joined = keras.layers.Concatenate(name="joined")([cells, everywhere])
            hidden = dense(widths.hidden, "relu", name="hidden")(keras.layers.Flatten()(joined))
        return keras.Model({"image": image, "words": words}, dense(1)(hidden))

    def _read(self, words: Tensor, seeds: keras.random.SeedGenerator) -> Tensor:
        """The LSTM's state after the last word."""
        embedded = keras.layers.Embedding(
            self._vocabulary.size,
            self.spec.word_width,
            keras.initializers.RandomNormal(stddev=0.4, seed=seeds),  # about GloVe's spread
            trainable=not self.spec.glove,
            name=EMBEDDING,
        )(words)
        trained = self._trained(seeds)
        lstm = keras.layers.LSTM(
            self.spec.widths.lstm,
            recurrent_initializer=keras.initializers.GlorotUniform(seeds),
            recurrent_regularizer=trained["kernel_regularizer"],
            **trained,
        )
        lstm.supports_masking = True  # it does obey the mask, but Keras 3.16 warns otherwise
        return lstm(embedded, mask=keras.ops.not_equal(words, PADDING))

    def optimizer(self, learning_rate: float | None) -> keras.Optimizer:
        if self.spec.conditioned:
            return super().optimizer(learning_rate)
        return keras.optimizers.SGD(learning_rate or SGD_RATE, MOMENTUM)

    def _trained(self, seeds: keras.random.SeedGenerator) -> dict[str, object]:
        return {
            "kernel_initializer": keras.initializers.GlorotUniform(seeds),
            "kernel_regularizer": None if self.spec.conditioned else keras.regularizers.L2(L2),
        }


def _standardised(patches: Tensor) -> Tensor:
    """A few of SigLIP's channels are large in every picture, and would make all look alike."""
    return keras.layers.BatchNormalization(momentum=0.9, center=False, scale=False)(patches)


def _conditioned_hidden(
    grid: Tensor, text: Tensor, units: int, seeds: keras.random.SeedGenerator
) -> Tensor:
    """The hidden layer over the joined map, in a form that learns from a few thousand pictures.

    Its weights for the text's 49 copies only ever act as their sum, so it keeps that sum alone.
    The classes differ in nothing but how picture and text go together, which the layer can find
    only if both move its units across their bend. So each starts with a spread of about one, and
    all cells start with the same weights.
    """
    start = keras.initializers.RandomNormal(stddev=1 / _GAIN, seed=seeds)

    def alike(shape: tuple[int, int], dtype: str | None = None) -> Tensor:
        return keras.ops.tile(2 * start((shape[0] // GRID**2, units), dtype), (GRID**2, 1))

    cells = keras.layers.Flatten()(grid) * (_GAIN / GRID**2)
    seen = keras.layers.Dense(units, kernel_initializer=alike)(cells)
    read = keras.layers.Dense(units, use_bias=False, kernel_initializer=start)(text * _GAIN)
    return keras.layers.ReLU(name="hidden")(seen + read)


def _pixels(image: bytes) -> NDArray[np.generic] | str:
    status, picture = decode(image)
    if picture is None:
        return status
    return np.asarray(picture.resize((_SIDE, _SIDE), Image.Resampling.BILINEAR))


def vgg16(pixels: Tensor, layout: Vgg) -> Tensor:
    """fc8 at each of 7×7 places, from RGB values up to 255. Only the fc layers are trainable."""
    if layout.pixels == "caffe":
        values = keras.ops.flip(pixels, axis=-1) - _CAFFE_MEAN
    else:
        values = (pixels / 255 - _TORCH_MEAN) / _TORCH_DEVIATION
    pooled_after = np.cumsum(BLOCKS)
    for depth, (name, width) in enumerate(zip(LAYERS, layout.widths, strict=True), 1):
        tuned = depth > sum(BLOCKS)
        values = keras.layers.Conv2D(
            width,
            kernel_side(name),
            padding="same",
            activation="relu" if depth < len(LAYERS) else None,
            kernel_initializer="zeros",  # the file's weights follow
            kernel_regularizer=keras.regularizers.L2(L2) if tuned else None,
            trainable=tuned,
            name=name,
        )(values)
        if depth in pooled_after:
            values = keras.layers.MaxPool2D()(values)
    return values
