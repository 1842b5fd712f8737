"""Turns a batch of rows into what the network trains on."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from capvet.models.cache import keeping_all
from capvet.models.training.architecture import Architecture, NetworkInputs
from capvet.pictures import ImageStore

#: Images kept in memory, at up to 300 KB each. The embedding cache on disk holds the rest.
_KEPT_IMAGES = 1024


@dataclass(frozen=True)
class TrainingBatch:
    """The rows of a batch that have a caption, a usable image and some weight."""

    inputs: NetworkInputs
    labels: NDArray[np.float32]
    weights: NDArray[np.float32]
    kinds: list[str]


class BatchLoader:
    """Reads each row's image, and prepares the pair for one architecture."""

    def __init__(self, architecture: Architecture[Any], images: ImageStore) -> None:
        self._architecture, self._images = architecture, images
        self._kept: dict[str, Any] = {}

    @keeping_all()  # for the next epoch
    def batch(self, rows: pa.Table) -> TrainingBatch | None:
        """None if no row can be used."""
        names = [name or "" for name in rows["image"].to_pylist()]
        captions = [caption or "" for caption in rows["caption"].to_pylist()]
        weights = rows["weight"].fill_null(1).to_numpy()
        seen = self._see(names)
        usable = [
            row
            for row, name in enumerate(names)
            if captions[row].strip() and weights[row] > 0 and not isinstance(seen[name], str)
        ]
        if not usable:
            return None
        kept = rows.take(usable)
        return TrainingBatch(
            self._architecture.inputs(
                [seen[names[i]] for i in usable], [captions[i] for i in usable]
            ),
            kept["label"].cast(pa.float32()).to_numpy(),
            weights[usable].astype(np.float32),
            kept["kind"].to_pylist(),
        )

    def _see(self, names: list[str]) -> dict[str, Any]:
        """By name: what the architecture makes of the image, or else its status."""
        seen = {name: self._kept[name] for name in names if name in self._kept}
        files: dict[str, bytes] = {}
        for name in dict.fromkeys(name for name in names if name not in seen):
            seen[name], data = self._images.read(name)
            if data is not None:
                files[name] = data
        if files:
            seen |= zip(files, self._architecture.see(list(files.values())), strict=True)
        if len(self._kept) < _KEPT_IMAGES:  # under shuffling, no image is likelier than another
            self._kept |= seen
        return seen
