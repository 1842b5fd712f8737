"""Input and output through Arrow's own GCS client, against an emulator on loopback."""

import subprocess
import sys

import pyarrow.parquet as pq
import pytest

from capvet.folders.location import Location
from tests.support import background, free_port, is_listening, wait_for, write_corpus


@pytest.fixture(scope="module")
def bucket():
    pytest.importorskip("gcp_storage_emulator", reason="needs the integration group")
    port = free_port()
    command = [sys.executable, "-m", "gcp_storage_emulator", "start", "--in-memory"]
    command += ["--host=127.0.0.1", f"--port={port}", "--default-bucket=captions"]
    with background(command, stderr=subprocess.DEVNULL), pytest.MonkeyPatch.context() as patch:
        patch.setenv("STORAGE_EMULATOR_HOST", f"http://127.0.0.1:{port}")
        wait_for(lambda: is_listening(port), "the emulator")
        yield Location.of("gs://captions")


def upload(file, tmp_path, rows, first=0):
    file.write_bytes(write_corpus(tmp_path / "upload.csv", rows, first).read_bytes())


def ids_in(folder):
    shards = [file for file in folder.children() if file.name.endswith(".parquet")]
    return sorted(name for s in shards for name in pq.read_table(s.open())["id"].to_pylist())


def test_inputs_in_subfolders_are_read(bucket, cli, tmp_path):
    for n, name in enumerate(["top.csv", "2025/a.csv", "2025/late/b.csv"]):
        upload(bucket / "in" / name, tmp_path, 10, first=10 * n)
    for given, rows in (("in", 30), ("in/*/*.csv", 10)):
        done = cli("score", f"{bucket}/{given}", "--out", tmp_path / str(rows))
        assert f"read {rows} = written {rows}" in done.stdout, done.stderr


@pytest.mark.parametrize("command", ["score", "build"])
def test_overwriting_does_every_stage_again_and_keeps_others_files(bucket, cli, tmp_path, command):
    source, out = bucket / f"{command}.csv", bucket / command
    upload(source, tmp_path, 40)
    assert cli(command, source, "--out", out).returncode == 0
    before = ids_in(out)
    (out / "_plots/mine.png").write_bytes(b"mine")

    done = cli(command, source, "--out", out, "--overwrite")
    assert (done.returncode, "done already" in done.stderr) == (0, False), done.stderr
    assert ids_in(out) == before
    assert (out / "_plots/mine.png").read_bytes() == b"mine"
    assert not list((out / ".capvet/work/scratch").walk())
