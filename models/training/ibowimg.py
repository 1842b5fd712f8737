"""iBOWIMG, the question-answering baseline of Zhou et al., asked whether a caption is true."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from capvet.models.framework import keras
from capvet.models.training.architecture import Architecture, NetworkInputs, frozen_encoder
from capvet.models.training.spec import NetworkSpec
from capvet.models.training.words import PADDING, WordIndex, question


class Ibowimg(Architecture[NDArray[np.float32]]):
    """The question's bag of words beside the image's vector, under one linear layer.

    With yes and no as the only answers, its softmax is a single logit.
    """

    def __init__(self, spec: NetworkSpec, device: str) -> None:
        super().__init__(spec, device)
        self._vocabulary = WordIndex(spec.words)
        self._encoder = frozen_encoder(spec, device)

    def see(self, images: Sequence[bytes]) -> list[NDArray[np.float32] | str]:
        encoded = self._encoder.images(images)
        return [each if isinstance(each, str) else each.vector for each in encoded]

    def inputs(
        self, images: Sequence[NDArray[np.float32]], captions: Sequence[str]
    ) -> NetworkInputs:
        words = self._vocabulary.encode([question(caption) for caption in captions])
        return NetworkInputs({"image": np.stack(images), "words": words}, [None] * len(captions))

    def build(self, seeds: keras.random.SeedGenerator) -> keras.Model:
        image = keras.Input((self._encoder.width,), name="image")
        words = keras.Input((None,), dtype="int32", name="words")
        start = keras.initializers.RandomUniform(seed=seeds)
        embed = keras.layers.Embedding(self._vocabulary.size, self.spec.word_width, start)
        present = keras.ops.cast(keras.ops.not_equal(words, PADDING), "float32")
        bag = keras.ops.einsum("bw,bwe->be", present, embed(words))
        joined = keras.layers.Concatenate()([bag, image])
        yes = keras.layers.Dense(1, kernel_initializer=start)(joined)
        return keras.Model({"image": image, "words": words}, yes)
