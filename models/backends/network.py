"""A model's definition as a function of arrays, under whichever back end runs it."""

import functools
from typing import TYPE_CHECKING, Any, Generic

from numpy.typing import NDArray

from capvet.cores import thread_count
from capvet.models.backends import devices
from capvet.models.backends.backend import Backend
from capvet.models.backends.graph import Definition, M
from capvet.models.backends.onnx_session import OnnxSession

if TYPE_CHECKING:
    from capvet.models.backends.torch_session import TorchSession


class Network(Generic[M]):
    """Nothing is converted or loaded until it is first called.

    If the first size of some inputs is named ``batch``, it must be the first of each output too.
    A batch that a GPU cannot hold is then run in parts.
    """

    def __init__(
        self, model: M, define: Definition[M], backend: Backend, *, in_every_worker: bool = False
    ) -> None:
        self._model, self._define, self.backend = model, define, backend.resolved()
        self._in_every_worker = in_every_worker

    def __call__(self, **inputs: Any) -> dict[str, NDArray[Any]]:
        """The outputs as arrays. Those of floats are in float32, whatever the precision."""
        return self._session.to_arrays(self.on_device(**inputs))

    def on_device(self, **inputs: Any) -> dict[str, Any]:
        """The outputs, left on the device for another network there. They slice as arrays do."""
        return self._session.run(inputs)

    @functools.cached_property
    def _session(self) -> "OnnxSession[M] | TorchSession":
        device, precision = self.backend.device, self.backend.precision
        assert precision is not None
        if not self.backend.uses_torch:
            threads = thread_count(beyond_dask=not self._in_every_worker)
            return OnnxSession(self._model, self._define, precision, threads)
        self.backend.require()
        from capvet.models.backends.torch_session import TorchSession

        return TorchSession(self._model, self._define, devices.claim(device), precision)
