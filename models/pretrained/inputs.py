"""Text and pictures as a checkpoint takes them."""

import functools
import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from capvet.models.pretrained.checkpoint import Checkpoint
from capvet.pictures import Picture
from capvet.pictures.feeding import on_all_cores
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
        return self._tokenizer.encode(_tidy(text)).ids

    def ids_of_each(self, texts: Sequence[str]) -> list[list[int]]:
        """``ids`` for many texts, outside the GIL."""
        return [each.ids for each in self._tokenizer.encode_batch(list(map(_tidy, texts)))]

    def ids_as_written(self, text: str) -> list[int]:
        """The text's own tokens alone, with its case and spacing kept."""
        return self._tokenizer.encode(_SURROGATE.sub(" ", text), add_special_tokens=False).ids

    def id_of(self, token: str) -> int | None:
        return self._tokenizer.token_to_id(token)

    def token_of(self, number: int) -> str | None:
        return self._tokenizer.id_to_token(number)


def _tidy(text: str) -> str:
    return " ".join(_SURROGATE.sub(" ", text).lower().split())


class Resizer:
    """Squeezes pictures into a square, with the filter of the model's training."""

    def __init__(self, checkpoint: Checkpoint, side: int) -> None:
        resample = checkpoint.image_settings.get("resample", Image.Resampling.BICUBIC)
        self._side, self._filter = side, Image.Resampling(resample)

    def __str__(self) -> str:
        return f"{self._side} {self._filter.name}"

    def prepare(self, picture: Picture) -> NDArray[np.uint8]:
        """One picture's square, which it keeps."""
        return picture.square(self._side, self._filter)

    def __call__(self, pictures: Sequence[Picture]) -> NDArray[np.uint8]:
        """By picture, row, column and colour."""
        unready = [each for each in pictures if not each.has_square(self._side, self._filter)]
        on_all_cores(self.prepare, unready)
        return np.stack(list(map(self.prepare, pictures)))


def as_pictures(files: Sequence[bytes]) -> list[Picture]:
    """Equal files become one picture, which is decoded once."""
    once = functools.cache(Picture)
    return [file if isinstance(file, Picture) else once(file) for file in files]
