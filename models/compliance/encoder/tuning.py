"""Fine-tunes the text model's tensors in PyTorch, a step at a time."""

import dataclasses
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch.nn import functional

from capvet.models.backends import devices
from capvet.models.backends.backend import Backend
from capvet.models.backends.graph import Tensor
from capvet.models.backends.torch_graph import TorchGraph
from capvet.models.compliance.encoder.batches import Target
from capvet.models.compliance.encoder.definition import LEVELS, EncoderConfig, encoder
from capvet.models.compliance.encoder.inputs import graph_inputs
from capvet.models.compliance.encoder.weights import EncoderWeights
from capvet.models.compliance.metrics import FLOAT32_SLACK

#: Multiples of the learning rate for the layers that no published model has.
_NEW_LAYERS = {"head.": 5, "features.in": 5, "features.out": 30}
#: The weight of each level's loss, where that of the spans is 1.
_LEVEL_WEIGHTS = (0.5, 1, 0.25, 0.25, 0.25)
#: The penalty on a shift in calibration, which keeps it small where there are few labels.
_SHRINKAGE, _NEWTON_STEPS = 2.0, 20


@dataclasses.dataclass
class _Inputs:
    """Makes each tensor that a definition asks for an input of the graph."""

    graph: TorchGraph
    config: EncoderConfig
    names: list[str] = dataclasses.field(default_factory=list)

    def tensor(self, name: str) -> Tensor:
        self.names.append(name)
        return self.graph.input(name, ())


class FineTuner:
    """A text model's tensors, with AdamW's state."""

    def __init__(self, start: EncoderWeights, backend: Backend) -> None:
        self._device = torch.device(devices.claim(backend.resolved().device))
        self._start, self._graph = start, TorchGraph(self._device, _type_of_products(backend))
        source = _Inputs(self._graph, start.config)
        self._outputs = encoder(self._graph, source)
        self._tensors = {
            name: self._tensor(start.tensor(name)).requires_grad_() for name in source.names
        }
        groups = [
            {"params": [tensor], "pace": _pace(name), "weight_decay": 0.01 * (tensor.ndim > 1)}
            for name, tensor in self._tensors.items()
        ]
        self._optimizer = torch.optim.AdamW(groups, betas=(0.9, 0.99), fused=True)

    def step(self, batches: Sequence[Sequence[Target]], learning_rate: float) -> float:
        """Learn from some batches together, and give the sum of their windows' losses."""
        self._optimizer.zero_grad()
        total = 0.0
        for batch in batches:
            loss = self._loss(batch)
            loss.backward()
            total += loss.item()
        torch.nn.utils.clip_grad_norm_(self._tensors.values(), 1.0)
        for group in self._optimizer.param_groups:
            group["lr"] = learning_rate * group["pace"]
        self._optimizer.step()
        return total

    def loss(self, batch: Sequence[Target]) -> float:
        """The sum of the windows' losses."""
        with torch.no_grad():
            return self._loss(batch).item()

    @torch.no_grad()
    def calibrate(self, batches: Iterable[Sequence[Target]]) -> None:
        """Shift each level's log-odds, so that it is expected as often as the labels have it."""
        parts = [(self._run(batch)[2], *self._reached(batch)) for batch in batches]
        odds, reached, is_rated = map(torch.cat, zip(*parts, strict=True))
        shift = torch.zeros_like(odds[0])
        for _ in range(_NEWTON_STEPS):
            chances = (odds + shift).sigmoid()
            slope = ((chances - reached) * is_rated).sum(0) + _SHRINKAGE * shift
            curvature = (chances * (1 - chances) * is_rated).sum(0) + _SHRINKAGE
            shift -= (slope / curvature).clamp(-1, 1)
        self._tensors["head.levels.bias"] += shift.flatten()

    def weights(self) -> EncoderWeights:
        """The model as it is now."""
        tensors = {name: each.numpy(force=True).copy() for name, each in self._tensors.items()}
        return self._start.with_tensors(tensors)

    def state(self) -> dict[str, Any]:
        """All that `restore` needs to go on exactly from here."""
        state = {name: tensor.numpy(force=True) for name, tensor in self._tensors.items()}
        for name, tensor in self._tensors.items():
            moments = self._optimizer.state[tensor]
            state |= {f"{name}/{key}": value.numpy(force=True) for key, value in moments.items()}
        return state

    def restore(self, state: dict[str, Any]) -> None:
        for key, array in state.items():
            name, _, moment = key.partition("/")
            if moment:
                self._optimizer.state[self._tensors[name]][moment] = self._tensor(array)
            else:
                self._tensors[name].data = self._tensor(array)

    def _loss(self, batch: Sequence[Target]) -> torch.Tensor:
        at_fault, is_piece, odds = self._run(batch)
        spans = np.zeros(at_fault.shape, np.float32)
        for row, target in enumerate(batch):
            spans[row, 1 : len(target.at_fault) + 1] = target.at_fault
        marked = self._tensor(spans)
        has_spans = self._tensor(np.array([target.has_spans for target in batch]))
        by_piece = _logistic_loss(at_fault, marked) * is_piece[..., None]
        # A fault weighs about the same whether it is one word or the whole text.
        by_span = by_piece.sum(1) / marked.sum(1).clamp(min=2).sqrt()

        reached, is_rated = self._reached(batch)
        by_level = _logistic_loss(odds, reached) * is_rated * self._tensor(_LEVEL_WEIGHTS)
        return by_level.sum() + (by_span * has_spans).sum()

    def _run(self, batch: Sequence[Target]) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        """The log-odds of each piece, which are no marks or padding, and those of each window."""
        arrays = graph_inputs(self._start, [target.window for target in batch])
        inputs = {name: self._tensor(array) for name, array in arrays.items()}
        outputs = self._graph.run(inputs | self._tensors, self._outputs)
        at_fault = outputs["at_fault"].float()
        levels = at_fault[..., None] + outputs["levels"].unflatten(-1, (-1, len(LEVELS)))
        sizes = self._tensor([[len(target.at_fault)] for target in batch])
        is_piece = (inputs["positions"] > 0) & (inputs["positions"] <= sizes)
        return at_fault, is_piece, levels.masked_fill(~is_piece[..., None, None], -1e4).amax(1)

    def _reached(self, batch: Sequence[Target]) -> tuple[torch.Tensor, torch.Tensor]:
        """By window, guideline and level: whether the label is at most that, and is known."""
        labels = np.array([target.labels for target in batch])[..., None]
        reached = self._tensor(labels <= LEVELS + FLOAT32_SLACK).float()
        return reached, self._tensor(~np.isnan(labels))

    def _tensor(self, values: ArrayLike) -> torch.Tensor:
        return torch.tensor(values, device=self._device)


def _type_of_products(backend: Backend) -> torch.dtype:
    """The weights and their moments are in float32, whatever this is."""
    # Four times as fast where a processor has it, and far slower where it is emulated.
    is_quick = backend.is_gpu or torch.cpu.get_capabilities().get("avx512_bf16")
    return getattr(torch, backend.precision or ("bfloat16" if is_quick else "float32"))


def _logistic_loss(odds: torch.Tensor, truth: torch.Tensor) -> torch.Tensor:
    return functional.binary_cross_entropy_with_logits(odds, truth, reduction="none")


def _pace(name: str) -> float:
    return next((pace for prefix, pace in _NEW_LAYERS.items() if name.startswith(prefix)), 1)
