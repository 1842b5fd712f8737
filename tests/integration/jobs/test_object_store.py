"""Input and output on a real S3-compatible server."""

import contextlib
import io
import json
import os
import pickle
import random
import re
import socket
import socketserver
import subprocess
import sys
import tarfile
import threading
from collections import Counter

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from PIL import Image
from pyarrow import fs

from capvet.folders.location import Location
from capvet.folders.lock import locked
from capvet.schemas.errors import InputError
from tests.support import background, free_port, is_listening, rows_of, tool, wait_for

KEY, SECRET = "tester", "a-test-secret"


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    folder = tmp_path_factory.mktemp("seaweedfs")
    identity = {"name": KEY, "credentials": [{"accessKey": KEY, "secretKey": SECRET}]}
    (folder / "s3.json").write_text(json.dumps({"identities": [identity | {"actions": ["Admin"]}]}))
    parts = ("master", "volume", "filer", "s3")
    ports = {f"{part}.port{grpc}": free_port() for part in parts for grpc in ("", ".grpc")}
    command = [
        *(tool("seaweedfs", "bin/weed"), "server", f"-dir={folder}", "-master.telemetry=false"),
        *("-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-s3.ip.bind=127.0.0.1", "-s3.port.iceberg=0"),
        *("-s3", f"-s3.config={folder}/s3.json", "-master.volumeSizeLimitMB=64", "-volume.max=50"),
        *(f"-{name}={port}" for name, port in ports.items()),
    ]
    endpoint = f"http://127.0.0.1:{ports['s3.port']}"
    with (
        background(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL),
        pytest.MonkeyPatch.context() as patch,
    ):
        patch.setenv("AWS_ENDPOINT_URL_S3", endpoint)
        patch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{free_port()}")  # for other services
        patch.setenv("AWS_ACCESS_KEY_ID", KEY)
        patch.setenv("AWS_SECRET_ACCESS_KEY", SECRET)
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        wait_for(lambda: is_listening(ports["s3.port"]), "SeaweedFS")
        s3 = fs.S3FileSystem(
            endpoint_override=endpoint,
            region="us-east-1",
            allow_bucket_creation=True,
            request_timeout=60,
        )
        s3.create_dir("captions")
        yield s3


def download(store, key):
    return pq.read_table(f"captions/{key}", filesystem=store).sort_by("row_id")


def test_score_from_and_to_a_bucket(store, cli, corpus, expected):
    fs.copy_files(str(corpus), f"captions/in/{corpus.name}", destination_filesystem=store)
    command = (
        "score",
        f"s3://captions/in/{corpus.name}",
        "--fast",
        "--out",
        "s3://captions/scored",
    )
    done = cli(*command, "--workers", 2)
    assert done.returncode == 0, done.stderr
    assert download(store, "scored") == expected

    store.delete_file("captions/scored/part-00001.parquet")
    assert "Scoring: 9 of 10 tasks are done already" in cli(*command).stderr
    assert download(store, "scored") == expected


def test_build_from_and_to_a_bucket(store, cli, examples, tmp_path):
    fs.copy_files(str(examples), "captions/examples", destination_filesystem=store)
    for root, out in ((examples, tmp_path), ("s3://captions/examples", "s3://captions/pairs")):
        done = cli("build", f"{root}/captions.csv", "--images", f"{root}/images", "--out", out)
        assert done.returncode == 0, done.stderr
    assert download(store, "pairs") == rows_of(tmp_path)


def test_a_file_is_committed_by_its_upload_and_not_by_a_copy(store):
    """S3 cannot copy more than 5 GiB at once, so nothing may be written under another name."""
    folder = Location.of("s3://captions/uploads")
    with pytest.raises(KeyboardInterrupt), (folder / "cut").create() as stream:
        stream.write(b"half")
        raise KeyboardInterrupt
    data = bytes(range(256)) * 100_000  # several parts
    with (folder / "whole").create() as stream:
        stream.write(data)
        stream.flush()
        assert not folder.listing()
    assert (list(folder.listing()), (folder / "whole").read_bytes() == data) == (["whole"], True)


def test_another_process_finds_the_store_by_its_profile_or_from_the_driver(store, tmp_path):
    file = Location.of("s3://captions/note")
    file.write_bytes(b"private")
    config = tmp_path / "config"
    bare = {name: value for name, value in os.environ.items() if "ENDPOINT_URL" not in name}
    bare["AWS_CONFIG_FILE"] = str(config)
    program = (
        "import pickle, sys; from capvet.folders import location, stores\n"
        "pickle.load(sys.stdin.buffer)\n"
        "assert stores.address_of('s3', 'captions').endpoint, 'it would ask Amazon'\n"
        "print(location.Location.of('s3://captions/note').read_bytes().decode())"
    )
    profile = f"[default]\nendpoint_url = {os.environ['AWS_ENDPOINT_URL_S3']}"
    for settings, sent in (("", Location.of(tmp_path)), (profile, None)):
        config.write_text(settings)
        command = [sys.executable, "-c", program]
        assert subprocess.check_output(command, input=pickle.dumps(sent), env=bare) == b"private\n"


def test_a_missing_object_gets_one_line(store, cli, tmp_path):
    done = cli("score", "s3://captions/absent.csv", "--out", tmp_path)
    assert (done.returncode, len(done.stderr.splitlines())) == (2, 1)


def test_a_lease_keeps_a_second_job_out_until_it_runs_out(store):
    folder = Location.of("s3://captions/held")
    with locked(folder):
        lease = (folder / ".capvet/lock").read_json()
        with pytest.raises(InputError, match="Another job is writing"), locked(folder):
            pass
    (folder / ".capvet/lock").write_json(lease | {"expires": 0})
    with locked(folder):
        assert (folder / ".capvet/lock").read_json()["token"] != lease["token"]


def test_a_picture_that_changes_in_a_bucket_is_looked_at_again(store, cli, examples, tmp_path):
    def statuses():
        done = cli("score", corpus, "--out", out, "--images", images.uri, "--validator", "none")
        return pq.read_table(out)["image_status"].to_pylist(), "is up to date" in done.stderr

    corpus, out, images = tmp_path / "in.csv", tmp_path / "out", Location.of("s3://captions/photos")
    corpus.write_text("image,caption\na.png,A car.\nb.png,A car.\nc.png,A car.\n")
    whole = (examples / "images/scene-01.png").read_bytes()
    (images / "a.png").write_bytes(whole)
    (images / "b.png").write_bytes(whole[:50])
    assert [statuses() for _ in range(2)] == [
        (["ok", "unreadable", "missing"], again) for again in (False, True)
    ]
    (images / "a.png").delete()
    (images / "b.png").write_bytes(whole)
    (images / "c.png").write_bytes(whole)
    assert statuses() == (["missing", "ok", "ok"], False)


class CountingRelay(socketserver.BaseRequestHandler):
    """Passes a connection on to the store, and counts its requests and the bytes sent back."""

    def handle(self):
        counts = self.server.counts
        with socket.create_connection(self.server.store) as store:

            def reply():
                with contextlib.suppress(OSError):
                    while data := store.recv(1 << 20):
                        counts["bytes"] += len(data)
                        self.request.sendall(data)

            threading.Thread(target=reply, daemon=True).start()
            while data := self.request.recv(1 << 20):
                counts["requests"] += len(re.findall(rb"^(?:GET|HEAD) /", data))
                store.sendall(data)


@pytest.fixture
def traffic(store, monkeypatch):
    """Counts what passes between capvet and any bucket that it has not used yet."""
    relay = socketserver.ThreadingTCPServer(("127.0.0.1", 0), CountingRelay)
    relay.store = ("127.0.0.1", int(os.environ["AWS_ENDPOINT_URL_S3"].rpartition(":")[2]))
    relay.counts, relay.daemon_threads = Counter(), True
    monkeypatch.setenv("AWS_ENDPOINT_URL_S3", f"http://127.0.0.1:{relay.server_address[1]}")
    threading.Thread(target=relay.serve_forever, args=(0.01,), daemon=True).start()
    with relay:
        yield relay.counts
        relay.shutdown()


def as_tar(pictures, file):
    """In the order of no name."""
    names = [f"{random.Random(data).random()}.bmp" for data in pictures]
    with tarfile.open(fileobj=file, mode="w") as tar:
        for name, data in zip(names, pictures, strict=True):
            (member := tarfile.TarInfo(name)).size = len(data)
            tar.addfile(member, io.BytesIO(data))
    return names


def as_parquet(pictures, file):
    pq.write_table(pa.table({"jpg": pictures}), file, row_group_size=50)
    return [f"jpg/{row + 1}" for row in range(len(pictures))]


@pytest.mark.parametrize(("kind", "write"), [("tar", as_tar), ("parquet", as_parquet)])
def test_pictures_in_containers_are_read_in_a_few_long_requests(
    store, traffic, cli, tmp_path, monkeypatch, kind, write
):
    monkeypatch.setattr("capvet.api.score.write_report", lambda *args: None)  # it has thumbnails
    rng, widths, stored = random.Random(0), {}, 0
    store.create_dir(bucket := f"in-{kind}")
    for shard in range(3):
        sizes, pictures = [(rng.randint(100, 200), 150) for _ in range(200)], []
        for size in sizes:
            noise = Image.frombytes("RGB", size, rng.randbytes(3 * size[0] * size[1]))
            noise.save(picture := io.BytesIO(), "BMP")
            pictures.append(picture.getvalue())
        names = write(pictures, file := io.BytesIO())
        widths |= {
            f"{shard}.{kind}/{name}": size[0] for name, size in zip(names, sizes, strict=True)
        }
        with store.open_output_stream(f"{bucket}/shards/{shard}.{kind}") as stream:
            stored += stream.write(file.getvalue())
    corpus, out = tmp_path / "in.csv", tmp_path / "out"
    rows = rng.sample([f"{name},Noise.\n" for name in [*widths, *widths]], 2 * len(widths))
    corpus.write_text("image,caption\n" + "".join(rows))

    images = ("--images", f"s3://{bucket}/shards", "--validator", "none")
    done = cli("score", corpus, "--fast", "--out", out, *images)
    assert done.returncode == 0, done.stderr
    found = pq.read_table(out).to_pydict()
    assert found["image_width"] == [widths[name] for name in found["image"]]
    print(f"{len(widths)} pictures, {stored} bytes: {traffic}")
    assert 0 < traffic["requests"] < len(widths) / 2
    assert stored < traffic["bytes"] < 3 * stored
