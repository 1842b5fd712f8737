"""Runs a model's definition under ONNX Runtime, after converting it once into the cache."""

import hashlib
import inspect
import shutil
import tempfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Generic

import filelock
from numpy.typing import NDArray

from capvet.models.backends.graph import Definition, M
from capvet.models.backends.onnx_graph import OnnxGraph
from capvet.progress import log
from capvet.schemas.errors import InputError
from capvet.schemas.paths import cache_folder
from capvet.schemas.settings.precision import Precision

_GRAPH, _CHECKSUMS = "graph.onnx", "checksums"
_CHUNK_BYTES = 1 << 18


class OnnxSession(Generic[M]):
    """One network, loaded for the CPU."""

    def __init__(self, model: M, define: Definition[M], precision: Precision, threads: int) -> None:
        self._model, self._define, self._precision = model, define, precision
        self._threads = threads
        self._session = self._open()

    def run(self, inputs: Mapping[str, NDArray[Any]]) -> dict[str, NDArray[Any]]:
        names = [output.name for output in self._session.get_outputs()]
        return dict(zip(names, self._session.run(names, inputs), strict=True))

    def to_arrays(self, outputs: dict[str, NDArray[Any]]) -> dict[str, NDArray[Any]]:
        return outputs

    def _open(self) -> Any:
        try:
            return self._load(cache_folder() / "networks")
        except OSError as error:
            log.warning(
                "%s cannot be kept once converted (%s), so each process converts it again. "
                "Set CAPVET_CACHE to a folder that you can write to.",
                self._model.name,
                error,
            )
        # Kept with the session, which maps the weights from it.
        self._temporary = tempfile.TemporaryDirectory(prefix="capvet-", ignore_cleanup_errors=True)
        return self._load(Path(self._temporary.name))

    def _load(self, home: Path) -> Any:
        onnxruntime = runtime()
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 3
        options.intra_op_num_threads = self._threads
        # Idle threads would otherwise spin on the cores that decode images.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        name = f"{self._model.digest}-{self._define.__name__}-{self._precision}"
        (home / name).mkdir(parents=True, exist_ok=True)
        with filelock.FileLock(home / f"{name}.lock"):
            file = self._converted(home / name / self._edition())
            try:
                return onnxruntime.InferenceSession(file, options, ["CPUExecutionProvider"])
            except _load_errors() as error:
                raise InputError(
                    f"The converted model in {home / name} cannot be used ({error}). "
                    "Delete that folder, or set CAPVET_CACHE to another one."
                ) from error

    def _converted(self, folder: Path) -> Path:
        if not _is_intact(folder):
            part = self._define.__name__.replace("_", " ")
            why = "again, since the cached copy is damaged" if folder.exists() else "once"
            log.info("Converting %s (%s), %s.", self._model.name, part, why)
            shutil.rmtree(folder.parent)  # other editions, and what a killed run left
            (draft := folder.with_name("draft")).mkdir(parents=True)
            graph = OnnxGraph(draft / _GRAPH, self._precision)
            graph.save(self._define(graph, self._model))
            (draft / _CHECKSUMS).write_bytes(_checksums(draft))
            draft.rename(folder)
        return folder / _GRAPH

    def _edition(self) -> str:
        """Changes with all that goes into the graph beside the weights."""
        back_end = [
            Path(__file__).with_name(f"{name}.py") for name in ("onnx_graph", "layers", "int8")
        ]
        code = b"".join(map(Path.read_bytes, [Path(inspect.getfile(self._define)), *back_end]))
        return hashlib.sha256(code + self._model.config_json).hexdigest()[:16]


def runtime() -> Any:
    """ONNX Runtime. If a program imported it before capvet, only this call can stop its events."""
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    return onnxruntime


def _is_intact(folder: Path) -> bool:
    return (folder / _CHECKSUMS).is_file() and (folder / _CHECKSUMS).read_bytes() == _checksums(
        folder
    )


def _checksums(folder: Path) -> bytes:
    """A line with the CRC-32 of each file of a converted model."""
    lines = []
    for file in sorted({*folder.iterdir()} - {folder / _CHECKSUMS}):
        crc = 0
        with file.open("rb") as stream:
            while chunk := stream.read(_CHUNK_BYTES):
                crc = zlib.crc32(chunk, crc)
        lines.append(f"{crc:08x} {file.name}\n")
    return "".join(lines).encode()


def _load_errors() -> tuple[type[Exception], ...]:
    """What ONNX Runtime raises for a model it cannot load. They have no base class of their own."""
    from onnxruntime.capi import onnxruntime_pybind11_state as state

    return (
        state.Fail,
        state.InvalidArgument,
        state.InvalidProtobuf,
        state.NoSuchFile,
        state.RuntimeException,
    )
