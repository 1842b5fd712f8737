"""Runs a model's definition under PyTorch, with its weights on the device."""

import contextlib
import sys
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from capvet.models.backends.graph import Definition, M
from capvet.models.backends.torch_graph import TorchGraph
from capvet.progress import log
from capvet.schemas.errors import InputError
from capvet.schemas.settings.precision import Precision

Tensors = dict[str, torch.Tensor]


class _OutOfMemoryError(InputError):
    """The device cannot hold the weights, or what is computed from a batch."""


class TorchSession:
    """One network, loaded. A batch that does not fit is halved, and later ones are no larger."""

    def __init__(self, model: M, define: Definition[M], device: str, precision: Precision) -> None:
        self._name, self._most_rows = model.name, sys.maxsize
        self._graph = TorchGraph(torch.device(device), getattr(torch, precision))
        with self._on_device():
            self._outputs = define(self._graph, model)

    def run(self, inputs: Mapping[str, Any]) -> Tensors:
        """It returns once the work is queued. ``inputs`` are arrays, or another's outputs."""
        rows = max((len(inputs[name]) for name in self._graph.batched), default=1)
        while True:
            size = min(rows, self._most_rows)
            try:
                with self._on_device():
                    return self._run(inputs) if size == rows else self._run_in_parts(inputs, rows)
            except _OutOfMemoryError:
                if size <= 1:
                    raise
            self._most_rows = (size + 1) // 2
            log.info(
                "A batch of %d for %s does not fit on %s, so it is halved.",
                *(size, self._name, self._graph.device),
            )

    def to_arrays(self, outputs: Tensors) -> dict[str, NDArray[Any]]:
        """It waits for the device. Floats are widened on the host, so that fewer bytes travel."""
        found = {name: each.cpu() for name, each in outputs.items()}
        return {n: (x.float() if x.is_floating_point() else x).numpy() for n, x in found.items()}

    def _run(self, inputs: Mapping[str, Any]) -> Tensors:
        uploaded = {name: self._upload(value) for name, value in inputs.items()}
        return self._graph.run(uploaded, self._outputs)

    def _run_in_parts(self, inputs: Mapping[str, Any], rows: int) -> Tensors:
        whole: Tensors = {}
        for start in range(0, rows, self._most_rows):
            own = slice(start, start + self._most_rows)
            part = {name: inputs[name][own] for name in self._graph.batched}
            for name, value in self._run({**inputs, **part}).items():
                if name not in whole:
                    whole[name] = value.new_empty((rows, *value.shape[1:]))
                whole[name][own] = value
        return whole

    def _upload(self, value: Any) -> torch.Tensor:
        if isinstance(value, torch.Tensor):
            return value
        tensor, device = (
            torch.from_numpy(np.require(value, requirements=["C", "W"])),
            self._graph.device,
        )
        if device.type == "cuda":  # from pinned memory, the copy waits for no earlier work
            tensor = tensor.pin_memory().to(device, non_blocking=True)
        tensor = tensor.to(device)
        return tensor.to(self._graph.dtype) if tensor.is_floating_point() else tensor

    @contextlib.contextmanager
    def _on_device(self) -> Iterator[None]:
        device = self._graph.device
        try:
            # Pinning would otherwise take memory on the first GPU as well.
            with torch.inference_mode(), torch.accelerator.device_index(device.index):
                yield
        except RuntimeError as error:
            # Only CUDA's allocator has a class for it, and not its driver or Apple's.
            if not isinstance(error, torch.OutOfMemoryError) and "out of memory" not in str(error):
                raise
            raise _OutOfMemoryError(
                f"{device} has too little free memory for {self._name}. Give fewer `encoders=` or "
                "`workers=`, free the GPU of other programs, or give `device='cpu'`."
            ) from error
