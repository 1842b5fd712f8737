"""Workers and threads stay within the affinity and the container's quota."""

import builtins
import io
import os
import subprocess
import sys
from types import SimpleNamespace

import pytest

from capvet.beam_jobs.jobs.base import Job
from capvet.beam_jobs.runners.choice import worker_count
from capvet.cores import available_cores, thread_count
from capvet.folders.location import Location
from capvet.folders.manifest import Manifest
from capvet.folders.workspace import TaskResult
from capvet.schemas.settings import Running

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's cgroups")

V2, V1 = "/sys/fs/cgroup/cpu.max", "/sys/fs/cgroup/cpu/cpu.cfs_"


@pytest.fixture
def host(monkeypatch):
    """Makes this seem a machine of 64 cores, with some affinity and some cgroup files."""

    def pretend(affinity, files):
        exists, real_open = os.path.exists, open

        def fake_exists(path):
            return path in files if str(path).startswith("/sys/fs/cgroup") else exists(path)

        def fake_open(path, *args, **kwargs):
            return io.StringIO(files[path]) if path in files else real_open(path, *args, **kwargs)

        monkeypatch.setattr(os, "cpu_count", lambda: 64)
        monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(affinity)))
        monkeypatch.setattr(os.path, "exists", fake_exists)
        monkeypatch.setattr(builtins, "open", fake_open)

    return pretend


@pytest.mark.parametrize(
    ("affinity", "files", "cores"),
    [
        (64, {}, 64),
        (6, {V2: "max 100000"}, 6),
        (64, {V2: "400000 100000"}, 4),
        (64, {V2: "50000 100000"}, 1),
        (3, {V2: "400000 100000"}, 3),
        (64, {f"{V1}quota_us": "250000", f"{V1}period_us": "100000"}, 3),
    ],
)
def test_cores_and_workers(host, affinity, files, cores):
    host(affinity, files)
    assert available_cores() == cores
    assert worker_count(Running(), [SimpleNamespace(size=10**8)] * 100) == cores


@pytest.mark.parametrize(
    ("processes", "asked", "threads"),
    [(1, "", 8), (3, "", 2), (20, "", 1), (1, "3", 3), (2, "64", 4), (1, "many", 8)],
)
def test_processes_share_the_cores(host, monkeypatch, processes, asked, threads):
    host(8, {})
    monkeypatch.setenv("OMP_NUM_THREADS", asked)
    assert thread_count(processes) == threads


def test_a_command_shrinks_pools_that_were_made_before_it_or_are_made_later():
    program = """
import joblib, pyarrow, threadpoolctl
from capvet.cli.main import main
pyarrow.set_cpu_count(8), threadpoolctl.threadpool_limits(8)
joblib.cpu_count = lambda: 1
main(["check", "A dog runs."])
import scipy.linalg
print({pyarrow.cpu_count(), *(pool["num_threads"] for pool in threadpoolctl.threadpool_info())})
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True).endswith("{1}\n")


def test_tensorflow_is_told_the_cores_before_its_import():
    program = """
import joblib, os, sys
sys.modules["keras"] = sys.modules["tensorflow"] = sys
joblib.cpu_count = lambda: 5
import capvet.models.framework
print(os.environ["TF_NUM_INTRAOP_THREADS"], os.environ["TF_NUM_INTEROP_THREADS"])
"""
    bare = {name: value for name, value in os.environ.items() if not name.startswith("TF_")}
    assert subprocess.check_output([sys.executable, "-c", program], env=bare) == b"5 5\n"


@pytest.mark.parametrize("runner", ["local", "dask"])
def test_a_jobs_workers_share_the_cores(runner, tmp_path, monkeypatch):
    if runner == "dask":
        pytest.importorskip("distributed", reason="needs the dask extra")

    def pools(task):
        import pyarrow
        import threadpoolctl

        from capvet.models.compliance.encoder.checker import TextModelChecker

        options = TextModelChecker.shipped().model._network._session._session.get_session_options()
        blas = [pool["num_threads"] for pool in threadpoolctl.threadpool_info()]
        return TaskResult().with_stats(
            [pyarrow.cpu_count(), max(blas), options.intra_op_num_threads]
        )

    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    plan = Manifest("scores", {}, (), "1", 0, 0, 0)
    with Job(Location.of(tmp_path), plan, Running(workers=2, runner=runner)) as job:
        results = job.run("Work", pools, [SimpleNamespace(key=key, size=1) for key in "ab"])
        share = max(1, available_cores() // 2) if runner == "local" else 1
        assert [each.stats_of(list) for each in results] == [[share] * 3] * 2
