"""Text and pictures as the towers take them."""

import re

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from capvet.models.siglip.checkpoint import Checkpoint

_SURROGATE = re.compile("[\ud800-\udfff]")


class Tokenizer:
    """The checkpoint's own tokenizer. Both generations of SigLIP were trained on lower case."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        import tokenizers

        stored = tokenizers.Tokenizer.from_file(str(checkpoint.folder / "tokenizer.json"))
        stored.padding = stored.truncation = None
        self._tokenizer = stored.compile()
        pad = checkpoint.settings("tokenizer_config.json")["pad_token"]
        self._pad = self._tokenizer.token_to_id(pad)
        self.limit = checkpoint.text.max_position_embeddings

    def ids(self, text: str) -> list[int]:
        """All of the text's tokens, then the end token."""
        tidy = " ".join(_SURROGATE.sub(" ", text).lower().split())
        # A caption that spells out a special token, such as "</s>", is only text.
        return list(self._tokenizer.encode(tidy, encode_special_tokens=True).ids)

    def fits(self, text: str) -> bool:
        """Whether the text tower can read the whole of ``text``."""
        return len(self.ids(text)) <= self.limit

    def cut(self, ids: list[int]) -> list[int]:
        """At most ``limit`` tokens, the end token kept. Validators split long text before this."""
        return [*ids[:-1][: self.limit - 1], ids[-1]]

    def padded(self, ids: list[int]) -> NDArray[np.int32]:
        """Exactly ``limit`` tokens: the tower attends to padding, so its length matters."""
        kept = self.cut(ids)
        return np.array(kept + [self._pad] * (self.limit - len(kept)), np.int32)


class Resizer:
    """Squeezes a picture into the tower's square, with the filter that it was trained with."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        self._side = checkpoint.vision.image_size
        self._filter = Image.Resampling(checkpoint.settings("preprocessor_config.json")["resample"])

    def __str__(self) -> str:
        return f"{self._side} {self._filter.name}"

    def __call__(self, picture: Image.Image) -> NDArray[np.float32]:
        """Values from -1 to 1, by row, column and channel."""
        square = picture.resize((self._side, self._side), self._filter)
        return np.asarray(square, np.float32) / np.float32(127.5) - np.float32(1)
