"""How many CPU cores this process may use, and thread pools of that size."""

import multiprocessing
import os


def available_cores() -> int:
    """The least of the machine's cores, the process's affinity and its container's CPU quota."""
    import joblib  # slow to import, and `--help` never asks

    return int(joblib.cpu_count())


def thread_count(processes: int = 1, *, beyond_dask: bool = False) -> int:
    """The threads for one of ``processes`` that share the cores, or ``OMP_NUM_THREADS`` if less.

    Dask sets that variable to 1 in each worker that it starts. ``beyond_dask`` ignores that 1.
    """
    share, asked = available_cores() // processes, os.environ.get("OMP_NUM_THREADS", "")
    in_dask = multiprocessing.current_process().name.startswith("Dask Worker")
    if beyond_dask and in_dask and asked == "1":
        asked = ""
    return max(1, min(share, int(asked) or share) if asked.isdecimal() else share)


def limit_threads(processes: int = 1) -> None:
    """Shrink the pools of Arrow, BLAS and OpenMP, which know nothing of a container's quota.

    Only for processes that capvet owns or works in, never for the user's program.
    """
    import pyarrow as pa
    from threadpoolctl import ThreadpoolController

    threads = thread_count(processes)
    os.environ["OMP_NUM_THREADS"] = str(threads)  # for child processes, and libraries loaded later
    pa.set_cpu_count(min(threads, pa.cpu_count()))
    for library in ThreadpoolController().lib_controllers:
        library.set_num_threads(min(threads, library.num_threads))
