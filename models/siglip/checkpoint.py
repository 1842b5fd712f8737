"""A published SigLIP checkpoint: where its files are, and what they say about the model."""

from __future__ import annotations

import contextlib
import dataclasses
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

from capvet.progress import log
from capvet.schemas.errors import InputError
from capvet.schemas.paths import StrPath

DEFAULT_MODEL = "google/siglip2-base-patch16-224"

_FILES = ("config.json", "preprocessor_config.json", "tokenizer.json", "tokenizer_config.json")
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*")
_DIGEST_SAMPLES, _DIGEST_SAMPLE_BYTES = 256, 16384


@dataclass(frozen=True)
class TowerConfig:
    """One tower's sizes. A checkpoint names only those that differ from the base model's."""

    hidden_size: int = 768
    num_hidden_layers: int = 12
    num_attention_heads: int = 12
    layer_norm_eps: float = 1e-6
    image_size: int = 224
    patch_size: int = 16
    max_position_embeddings: int = 64

    @classmethod
    def of(cls, stored: dict[str, Any]) -> TowerConfig:
        return cls(**{f.name: stored[f.name] for f in dataclasses.fields(cls) if f.name in stored})


@dataclass(frozen=True)
class Checkpoint:
    """A folder in the layout that Hugging Face publishes."""

    name: str
    folder: Path

    @classmethod
    def find(cls, model: StrPath) -> Checkpoint:
        """From a folder, or else from a Hugging Face name, which is downloaded once."""
        spec = os.fspath(model)
        if Path(spec).is_dir():
            checkpoint = cls(Path(spec).resolve().name, Path(spec).resolve())
        elif _HUB_NAME.fullmatch(spec) and not Path(spec).parent.is_dir():
            checkpoint = cls(spec, _download(spec))
        else:
            raise InputError(
                f"{spec} is not a folder. Give a model's folder, or a Hugging Face name "
                f"such as {DEFAULT_MODEL}."
            )
        _check_architecture(checkpoint.folder / "config.json", spec)
        if missing := _missing_files(checkpoint.folder):
            raise InputError(f"{spec} has no {missing[0]}. Download the whole model again.")
        return checkpoint

    def settings(self, file: str) -> dict[str, Any]:
        """The content of one of the checkpoint's JSON files."""
        return _read_json(self.folder / file)

    @property
    def vision(self) -> TowerConfig:
        return TowerConfig.of(self.settings("config.json").get("vision_config", {}))

    @property
    def text(self) -> TowerConfig:
        return TowerConfig.of(self.settings("config.json").get("text_config", {}))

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

    def look_up(self, name: str, rows: NDArray[np.int32]) -> NDArray[np.float32]:
        """``tensor(name)[rows]``, without reading the other rows."""
        distinct, positions = np.unique(rows, return_inverse=True)
        with self._holding(name) as weights:
            table = weights.get_slice(name)
            found = np.concatenate([table[row : row + 1] for row in distinct.tolist()])
        return np.asarray(found[positions], np.float32)

    @contextlib.contextmanager
    def _holding(self, name: str) -> Iterator[Any]:
        from safetensors import SafetensorError, safe_open

        for file in _weight_files(self.folder):
            try:
                with safe_open(file, "numpy") as weights:
                    if name in weights.keys():  # noqa: SIM118 (it is not a dict)
                        yield weights
                        return
            except SafetensorError as error:
                raise InputError(f"{file} is damaged ({error}). Download it again.") from error
        raise InputError(f"{self.name} has no tensor {name}. Give a whole SigLIP checkpoint.")


def _weight_files(folder: Path) -> list[Path]:
    return sorted(folder.glob("model*.safetensors"))


def _missing_files(folder: Path) -> list[str]:
    missing = [name for name in _FILES if not (folder / name).is_file()]
    return missing if _weight_files(folder) else [*missing, "model.safetensors"]


def _read_json(file: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(file.read_bytes()))
    except (ValueError, TypeError) as error:
        raise InputError(f"{file} is damaged ({error}). Download it again.") from error


def _check_architecture(config: Path, spec: str) -> None:
    if not config.is_file():
        raise InputError(
            f"{spec} has no config.json. Give a SigLIP checkpoint, "
            "or a folder from `capvet train validator`."
        )
    if (found := _read_json(config).get("model_type")) != "siglip":
        raise InputError(
            f"{spec} is a model of type {found}. Give a SigLIP or SigLIP 2 model of fixed "
            f"resolution, such as {DEFAULT_MODEL}."
        )


def _download(name: str) -> Path:
    """The hub's local copy. A whole one is used as it is, so that later runs need no network."""
    import huggingface_hub as hub

    config = hub.try_to_load_from_cache(name, "config.json")
    if isinstance(config, str) and not _missing_files(Path(config).parent):
        return Path(config).parent
    try:
        _check_architecture(Path(hub.hf_hub_download(name, "config.json")), name)
        log.info("Downloading %s, once.", name)
        return Path(hub.snapshot_download(name, allow_patterns=[*_FILES, "model*.safetensors"]))
    except (OSError, hub.errors.HFValidationError) as error:
        raise InputError(
            f"Cannot download {name} from Hugging Face ({type(error).__name__}). Check the name "
            "and the network, or give a folder that holds the model."
        ) from error
