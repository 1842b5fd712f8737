"""Text and pictures as a checkpoint takes them."""

import re
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from capvet.models.pretrained.checkpoint import Checkpoint
from capvet.pictures import Picture
from capvet.schemas.errors import InputError

_SURROGATE = re.compile("[\ud800-\udfff]")


class Vocabulary:
    """The checkpoint's own tokenizer, without its padding and truncation."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        import tokenizers

        file = checkpoint.folder / "tokenizer.json"
        try:
            self._tokenizer = tokenizers.Tokenizer.from_file(str(file))
        except Exception as error:  # the library raises nothing narrower
            raise InputError(f"{file} is damaged ({error}). Download it again.") from error
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        # A caption that spells out a special token, such as "</s>", is only text.
        self._tokenizer.encode_special_tokens = True

    def ids(self, text: str) -> list[int]:
        """All of the text's tokens in lower case, with those that mark its start and end."""
        return self._tokenizer.encode(" ".join(_SURROGATE.sub(" ", text).lower().split())).ids

    def ids_as_written(self, text: str) -> list[int]:
        """The text's own tokens alone, with its case and spacing kept."""
        return self._tokenizer.encode(_SURROGATE.sub(" ", text), add_special_tokens=False).ids

    def id_of(self, token: str) -> int | None:
        return self._tokenizer.token_to_id(token)

    def token_of(self, number: int) -> str | None:
        return self._tokenizer.id_to_token(number)


class Resizer:
    """Squeezes a picture into a square, with the filter and the scale of the model's training."""

    def __init__(self, checkpoint: Checkpoint, side: int) -> None:
        settings = checkpoint.image_settings
        self._side = side
        self._filter = Image.Resampling(settings.get("resample", Image.Resampling.BICUBIC))
        self._mean, self._spread = (
            np.array(settings.get(name, 0.5), np.float32) for name in ("image_mean", "image_std")
        )

    def __str__(self) -> str:
        return f"{self._side} {self._filter.name}"

    def __call__(self, picture: Picture) -> NDArray[np.float32]:
        """By row, column and colour."""
        square = np.asarray(picture.square(self._side, self._filter), np.float32)
        return np.asarray((square / np.float32(255) - self._mean) / self._spread, np.float32)

    def each(self, files: Iterable[bytes]) -> Iterator[NDArray[np.float32] | str]:
        """Each image file's pixels or else its status, decoded while the caller encodes."""

        def pixels(file: bytes) -> NDArray[np.float32] | str:
            picture = Picture.of(file)
            return self(picture) if picture.status == "ok" else picture.status

        with ThreadPoolExecutor(1) as ahead:
            yield from ahead.map(pixels, files)
