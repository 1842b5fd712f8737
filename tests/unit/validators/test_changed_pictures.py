"""A job's rows follow its pictures. The endpoint says yes if a caption names the right colour."""

import io
import os
import shutil
import tarfile
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyarrow import fs

import capvet
from capvet.beam_jobs.jobs import grouped
from capvet.folders import stores
from capvet.folders.location import Location
from capvet.folders.manifest import Manifest
from capvet.pictures import ImageStore
from capvet.schemas.settings.labeling import Picking
from tests.support import rows_of, shard_times

YES, NO = 0.875, 0.125
COLOURS = ("red", "green", "blue")


@pytest.fixture
def png(pictures):
    return {file.stem: file.read_bytes() for file in pictures.iterdir()}


@pytest.fixture
def score(endpoint, tmp_path):
    """Score "A red box." against each name, and give each row's status and match."""

    def score(images, names):
        lines = [f"{name},A red box." for name in names]
        (tmp_path / "in.csv").write_text("\n".join(["image,caption", *lines]))
        matching = capvet.Matching(images=images, validator=endpoint.url)
        capvet.score(tmp_path / "in.csv", tmp_path / "out", matching=matching)
        rows = pq.read_table(tmp_path / "out").to_pydict()
        return list(zip(rows["image_status"], rows["match"], strict=True))

    return score


def in_folder(root, files):
    for file in root.glob("*.png"):
        if file.name not in files:
            file.unlink()
    for name, data in files.items():
        (root / name).write_bytes(data)
    return [f"{n}.png" for n in range(1, 6)]


def in_tar(root, files):
    with tarfile.open(root / "all.tar", "w") as tar:
        for name, data in files.items():
            (member := tarfile.TarInfo(name)).size = len(data)
            tar.addfile(member, io.BytesIO(data))
    return [f"all.tar/{n}.png" for n in range(1, 6)]


def in_zip(root, files):
    with zipfile.ZipFile(root / "all.zip", "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return [f"all.zip/{n}.png" for n in range(1, 6)]


def in_parquet(root, files):
    cells = [files.get(f"{n}.png") for n in range(1, 6)]
    pq.write_table(pa.table({"jpg": cells}), root / "all.parquet")
    return [f"all.parquet/jpg/{n}" for n in range(1, 6)]


@pytest.mark.parametrize(
    ("put", "remote"),
    [(in_folder, False), (in_tar, False), (in_zip, False), (in_parquet, False), (in_folder, True)],
)
def test_only_the_rows_of_changed_pictures_are_judged_again(
    score, png, endpoint, tmp_path, monkeypatch, put, remote
):
    (root := tmp_path / "store").mkdir()
    monkeypatch.setattr(stores, "open_store", lambda *_: (fs.LocalFileSystem(), str(root)))
    images = "s3://bucket" if remote else root
    red, blue = png["red"], png["blue"]
    names = put(root, {"1.png": red, "2.png": red, "3.png": png["cut"], "4.png": red})
    first = [("ok", YES), ("ok", YES), ("unreadable", None), ("ok", YES), ("missing", None)]
    assert score(images, names) == first
    endpoint.requests.clear()
    put(root, {"1.png": red, "2.png": blue, "3.png": png["green"], "5.png": red + b"\0"})
    second = [("ok", YES), ("ok", NO), ("ok", NO), ("missing", None), ("ok", YES)]
    assert score(images, names) == second
    assert len(endpoint.questions) == 3


@pytest.mark.parametrize("name", ["box.png", "box"])
def test_a_picture_of_the_same_size_and_time_is_still_another(score, png, pictures, name):
    def put(colour):
        (pictures / "box.png").write_bytes(png[colour].ljust(500, b"\0"))
        os.utime(pictures / "box.png", (0, 0))

    put("red")
    assert score(pictures, [name, "", name]) == [("ok", YES), ("missing", None), ("ok", YES)]
    put("blue")
    assert score(pictures, [name, "", name]) == [("ok", NO), ("missing", None), ("ok", NO)]


def test_a_touched_picture_is_read_once_and_an_untouched_one_never(
    score, pictures, tmp_path, monkeypatch
):
    names = ["red.png", "blue.png", "gone.png"]
    score(pictures, names)
    written, reads, read = shard_times(tmp_path / "out"), [], ImageStore.read
    monkeypatch.setattr(ImageStore, "read", lambda s, name: reads.append(name) or read(s, name))
    os.utime(pictures / "red.png", (5, 5))
    score(pictures, names)
    score(pictures, names)
    assert (reads, shard_times(tmp_path / "out")) == (["red.png"], written)


def test_a_resumed_job_keeps_no_verdict_on_a_picture_that_changed_meanwhile(
    score, png, pictures, endpoint, monkeypatch
):
    monkeypatch.setattr(grouped, "partition_count", lambda rows: 16)
    monkeypatch.setenv("CAPVET_CACHE_GB", "0")  # or the scripted answer would follow its picture
    names = [f"{colour}.png" for colour in COLOURS]
    endpoint.says(Yes=0.5, No=0.5)
    endpoint.script.append((404, {"error": "model unloaded"}, {}))
    with pytest.raises(capvet.CapvetError, match="model unloaded"):
        score(pictures, names)
    for name, colour in zip(names, ("blue", "red", "green"), strict=True):
        (pictures / name).write_bytes(png[colour])
    assert score(pictures, names) == [("ok", NO), ("ok", YES), ("ok", NO)]


@pytest.fixture
def build(endpoint, pictures, tmp_path):
    captions = ["A red van waits.", "Two green frogs swim in a pond.", "A blue kite flies high."]
    lines = [f"{colour}.png,{caption}" for colour, caption in zip(COLOURS, captions, strict=True)]
    (tmp_path / "corpus.csv").write_text(
        "\n".join(["image,caption", *lines, "new.png,A cat naps."])
    )

    def build(validator=endpoint.url, overwrite=False):
        capvet.build(
            tmp_path / "corpus.csv",
            tmp_path / "pairs",
            recipe=capvet.Recipe(kinds=("random",), splits=(1, 0, 0)),
            matching=capvet.Matching(images=pictures, validator=validator),
            running=capvet.Running(overwrite=overwrite),
        )
        return rows_of(tmp_path / "pairs").to_pandas()

    return build


def test_build_with_a_validator_judges_every_pair(build, tmp_path):
    from capvet.labeling.tasks.from_folder import _usable_rows

    rows = build()
    assert sorted(zip(rows["label"], rows["match"], strict=True)) == [
        *[(False, NO)] * 3,
        *[(True, YES)] * 3,
    ]
    pairs = Location.of(tmp_path / "pairs")
    assert sum(map(len, _usable_rows(pairs, Manifest.load(pairs), Picking(by="uncertain")))) == 6


@pytest.mark.parametrize("name", ["red.png", "new.png"])
def test_build_refuses_pairs_whose_picture_has_changed(build, png, pictures, tmp_path, name):
    rows = build()
    written = shard_times(tmp_path / "pairs")
    assert build().equals(rows)
    (pictures / name).write_bytes(png["blue"])
    with pytest.raises(capvet.InputError, match=f"picture {name} has been .*overwrite=True"):
        build()
    assert shard_times(tmp_path / "pairs") == written
    assert build(overwrite=True).query("image == @name and label")["match"].tolist() == [NO]


def test_build_without_a_validator_minds_a_picture_that_became_a_copy(build, png, pictures):
    build(validator=None)
    (pictures / "red.png").write_bytes(png["blue"])
    with pytest.raises(capvet.InputError, match=r"picture red\.png"):
        build(validator=None)


def test_a_folder_without_ledgers_is_not_up_to_date(build, score, png, pictures, tmp_path):
    """Such are the folders of format version 2, whose pairs also lack `match`."""
    build()
    score(pictures, ["red.png"])
    for out in ("pairs", "out"):
        shutil.rmtree(tmp_path / out / ".capvet/work/pictures")
    with pytest.raises(capvet.InputError, match=r"no record of the pictures.*overwrite=True"):
        build()
    (pictures / "red.png").write_bytes(png["blue"])
    assert score(pictures, ["red.png"]) == [("ok", NO)]
