"""A published checkpoint: where its files are, and what they say about the model."""

from __future__ import annotations

import contextlib
import functools
import hashlib
import json
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from capvet.models.pretrained.download import download, local_copy, verify_weights
from capvet.progress import log
from capvet.schemas.errors import InputError
from capvet.schemas.paths import StrPath

_TEXT_FILES = ("tokenizer.json", "tokenizer_config.json")
# `transformers` 4 saves the first, and `transformers` 5 a section of the second.
_IMAGE_FILE, _PROCESSOR_FILE = "preprocessor_config.json", "processor_config.json"
_WEIGHTS = "model*.safetensors"
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*")
_DIGEST_SAMPLES, _DIGEST_SAMPLE_BYTES = 256, 16384


@dataclass(frozen=True)
class Family:
    """The checkpoints that one definition can run."""

    #: As ``config.json`` has it.
    model_type: str
    #: For messages, as is the Hugging Face name ``example``.
    title: str
    example: str
    reads_images: bool = True
    reads_text: bool = True


@dataclass(frozen=True)
class Checkpoint:
    """A folder in the layout that Hugging Face publishes."""

    name: str
    folder: Path

    @classmethod
    def find(cls, model: StrPath, family: Family) -> Checkpoint:
        """From a folder, or else from a Hugging Face name, which is downloaded once."""
        spec = os.fspath(model)
        if Path(spec).is_dir():
            checkpoint = cls(Path(spec).resolve().name, Path(spec).resolve())
        elif _HUB_NAME.fullmatch(spec) and not Path(spec).parent.is_dir():
            checkpoint = cls(spec, _download(spec, family))
        else:
            raise InputError(
                f"{spec} is not a folder. Give a model's folder, or a Hugging Face name "
                f"such as {family.example}."
            )
        _check_architecture(checkpoint.folder / "config.json", spec, family)
        if missing := _missing_files(checkpoint.folder, family):
            raise InputError(f"{spec} has no {missing[0]}. Download the whole model again.")
        return checkpoint

    def settings(self, file: str) -> dict[str, Any]:
        """The content of one of the checkpoint's JSON files."""
        return _read_json(self.folder / file)

    @property
    def config_json(self) -> bytes:
        files = (self.folder / name for name in ("config.json", _IMAGE_FILE, _PROCESSOR_FILE))
        return b"".join(file.read_bytes() for file in files if file.is_file())

    @property
    def image_settings(self) -> dict[str, Any]:
        """How pictures are prepared for the model."""
        if (self.folder / _PROCESSOR_FILE).is_file() and (
            section := self.settings(_PROCESSOR_FILE).get("image_processor")
        ):
            return dict(section)
        return self.settings(_IMAGE_FILE)

    @functools.cached_property
    def digest(self) -> str:
        """Names the model by content, so that a copy in a folder shares its cache and calibration.

        It samples the weights: training changes them throughout, and hashing them all would
        take longer than a cached `capvet check` does.
        """
        digest = hashlib.sha256()
        for file in _weight_files(self.folder):
            size = file.stat().st_size
            with file.open("rb") as stream:
                for sample in range(_DIGEST_SAMPLES):
                    stream.seek(size * sample // _DIGEST_SAMPLES)
                    digest.update(stream.read(_DIGEST_SAMPLE_BYTES))
        return digest.hexdigest()[:16]

    def tensor(self, name: str) -> NDArray[np.float32]:
        """One tensor, read alone so that loading never holds the weights twice."""
        with self._holding(name) as weights:
            return np.asarray(weights.get_tensor(name), np.float32)

    def look_up(
        self, name: str, rows: NDArray[np.int32]
    ) -> tuple[NDArray[np.float32], NDArray[np.int64]]:
        """A small table and indices into it, which give ``tensor(name)[rows]``.

        Only the distinct rows are read, and sent to a device.
        """
        distinct, positions = np.unique(rows, return_inverse=True)
        with self._holding(name) as weights:
            table = weights.get_slice(name)
            found = np.concatenate([table[row : row + 1] for row in distinct.tolist()])
        return np.asarray(found, np.float32), positions.reshape(rows.shape)

    @contextlib.contextmanager
    def _holding(self, name: str) -> Iterator[Any]:
        from safetensors import SafetensorError, safe_open

        for file in _weight_files(self.folder):
            try:
                with safe_open(file, "numpy") as weights:
                    if name in weights.keys():  # noqa: SIM118 (it is not a dict)
                        if weights.get_slice(name).get_dtype() == "BF16":
                            import ml_dtypes  # noqa: F401 (it teaches NumPy the type, and is slow)
                        yield weights
                        return
            except SafetensorError as error:
                raise InputError(f"{file} is damaged ({error}). Download it again.") from error
        raise InputError(f"{self.name} has no tensor {name}. Give a whole checkpoint.")


def _weight_files(folder: Path) -> list[Path]:
    return sorted(folder.glob(_WEIGHTS))


def _missing_files(folder: Path, family: Family) -> list[str]:
    wanted = ["config.json", *_TEXT_FILES * family.reads_text]
    if family.reads_images and not (folder / _PROCESSOR_FILE).is_file():
        wanted.append(_IMAGE_FILE)
    if shard := next(folder.glob("model-*-of-*.safetensors"), None):
        total = shard.stem.rpartition("-")[2]
        wanted += [f"model-{n:05}-of-{total}.safetensors" for n in range(1, int(total) + 1)]
    elif not _weight_files(folder):
        wanted.append("model.safetensors")
    return [name for name in wanted if not (folder / name).is_file()]


def _read_json(file: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(file.read_bytes()))
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"{file} is damaged ({error}). Download it again.") from error


def _check_architecture(config: Path, spec: str, family: Family) -> None:
    remedy = f"Give a {family.title} model, such as {family.example}."
    if not config.is_file():
        raise InputError(f"{spec} has no config.json. {remedy}")
    if (found := _read_json(config).get("model_type")) != family.model_type:
        raise InputError(f"{spec} is a model of type {found}. {remedy}")


def _download(name: str, family: Family) -> Path:
    """The hub's local copy. A whole one is used as it is, so that later runs need no network."""
    folder = local_copy(name)
    if folder is None or _missing_files(folder, family):
        _check_architecture(download(name, ["config.json"]) / "config.json", name, family)
        log.info("Downloading %s, once.", name)
        folder = download(
            name, ["config.json", *_TEXT_FILES, _IMAGE_FILE, _PROCESSOR_FILE, _WEIGHTS]
        )
    if not _missing_files(folder, family):
        verify_weights(name, folder)
    return folder
