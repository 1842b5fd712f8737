"""The GPUs that PyTorch finds on this machine. It is imported only where there may be one."""

import contextlib
import ctypes.util
import functools
import itertools
import os
import platform
import sys
from importlib.util import find_spec
from pathlib import Path

import filelock

from capvet.schemas.errors import InputError
from capvet.schemas.paths import cache_folder

#: Made by the drivers of NVIDIA, of AMD, and of Windows for its Linux.
_DRIVER_FILES = ("/dev/nvidiactl", "/dev/kfd", "/dev/dxg")
#: The locks by which this process shows others which GPU it has taken.
_claims: list[filelock.BaseFileLock] = []


@functools.cache
def best() -> str:
    """``cuda``, ``mps`` or ``cpu``."""
    if not (_may_have_gpu() and find_spec("torch")):
        return "cpu"
    return next((kind for kind in ("cuda", "mps") if count(kind)), "cpu")


def _may_have_gpu() -> bool:
    if sys.platform == "darwin":
        return platform.machine() == "arm64"
    if sys.platform == "win32":
        return any(map(ctypes.util.find_library, ("nvcuda", "amdhip64")))
    return any(Path(file).exists() for file in _DRIVER_FILES)


def count(kind: str) -> int:
    """How many GPUs there are of the kind ``cuda``, which includes AMD's, or ``mps``."""
    import torch

    module = torch.cuda if kind == "cuda" else torch.mps
    return int(module.device_count()) if module.is_available() else 0


def require(device: str) -> None:
    """Raise unless the GPU ``device`` is here."""
    import torch

    kind, _, index = device.partition(":")
    if int(index or 0) < (found := count(kind)):
        return
    if found:
        there = "only cuda:0" if found == 1 else f"cuda:0 to cuda:{found - 1}"
        raise InputError(f"`device=` is {device}, and PyTorch finds {there}. Give cuda.")
    is_built = torch.backends.cuda.is_built() if kind == "cuda" else torch.backends.mps.is_built()
    cause = (
        "finds no such GPU. Check its driver, and CUDA_VISIBLE_DEVICES"
        if is_built
        else "was built without support for it. Install the build for your GPU"
    )
    raise InputError(
        f"`device=` is {device}, and PyTorch {torch.__version__} {cause}, or give `device='cpu'`."
    )


def describe(device: str) -> str:
    """A device that is here, for a message."""
    if not device.startswith("cuda"):
        return "the CPU" if device == "cpu" else device
    import torch

    named = [device] if ":" in device else [f"cuda:{n}" for n in range(count("cuda"))]
    return " or ".join(f"{each} ({torch.cuda.get_device_name(each)})" for each in named)


@functools.cache
def claim(device: str) -> str:
    """For ``cuda``, the GPU that the fewest other processes of capvet have. It keeps that one."""
    if device != "cuda":
        return device
    import torch

    # Locks go by a GPU's own id, since its number depends on CUDA_VISIBLE_DEVICES.
    ids = [torch.cuda.get_device_properties(n).uuid for n in range(count("cuda"))]
    with contextlib.suppress(OSError):
        (folder := cache_folder() / "gpus").mkdir(parents=True, exist_ok=True)
        for turn in itertools.count():
            for number, own in enumerate(ids):
                lock = filelock.FileLock(folder / f"{own}-{turn}.lock", thread_local=False)
                with contextlib.suppress(filelock.Timeout):
                    lock.acquire(blocking=False)
                    _claims.append(lock)
                    return f"cuda:{number}"
    return f"cuda:{os.getpid() % len(ids)}"
