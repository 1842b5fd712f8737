import io
import tarfile
import threading
import zipfile

import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import capvet
from capvet.beam_jobs.jobs import grouped
from capvet.folders.location import Location
from capvet.pictures import ImageStore, Picture, feeding, picture
from capvet.pictures.feeding import Feeding, decoded_batches

#: A picture's width is its number, and the files are not in the order of their names.
NUMBERS = [5, 2, 9, 1, 7, 3, 8, 4, 6]
FILES = ("plain.tar", "packed.tar.gz", "book.zip", "loose")
WIDTHS = {f"{file}/{number}.png": number for file in FILES for number in NUMBERS}
STATUSES = {"plain.tar/absent.png": "missing", "loose/cut.png": "unreadable", None: "missing"}


def png(width):
    Image.new("RGB", (width, 4), "red").save(file := io.BytesIO(), "PNG")
    return file.getvalue()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pictures")
    (folder / "loose").mkdir()
    (folder / "loose/cut.png").write_bytes(png(9)[:45])
    with (
        tarfile.open(folder / "plain.tar", "w") as plain,
        tarfile.open(folder / "packed.tar.gz", "w:gz") as packed,
        zipfile.ZipFile(folder / "book.zip", "w") as book,
    ):
        for number in NUMBERS:
            (file := folder / f"loose/{number}.png").write_bytes(png(number))
            for add in (plain.add, packed.add, book.write):
                add(file, file.name)
    return folder


@pytest.fixture
def store(folder):
    return ImageStore(Location.of(folder))


@given(st.lists(st.sampled_from([*WIDTHS, *STATUSES]), max_size=30), st.integers(1, 8))
def test_each_name_comes_once_with_its_own_picture_and_containers_in_order(folder, names, size):
    found = []
    for batch in decoded_batches(ImageStore(Location.of(folder)), names, Feeding(size)):
        assert 0 < len(batch) <= size
        found += [(n, each if isinstance(each, str) else each.size[0]) for n, each in batch.items()]
    assert len(found) == len(set(names))
    assert dict(found) == {name: (WIDTHS | STATUSES)[name] for name in names}
    for file in FILES[:3]:
        widths = [width for name, width in found if name in WIDTHS and name.startswith(file)]
        assert widths == sorted(widths, key=NUMBERS.index)


def test_pictures_are_decoded_on_all_cores_at_once(store, monkeypatch):
    monkeypatch.setattr(feeding, "thread_count", lambda **_: 3)
    together = threading.Barrier(3, timeout=60)
    batches = decoded_batches(store, WIDTHS, Feeding(4, lambda _: together.wait()))
    assert sum(map(len, batches)) == len(WIDTHS)


def test_one_batch_is_decoded_ahead_and_no_more(store, monkeypatch):
    monkeypatch.setattr(feeding, "thread_count", lambda **_: 2)
    ready = threading.Semaphore(0)
    batches = decoded_batches(store, WIDTHS, Feeding(6, lambda _: ready.release()))
    assert len(next(batches)) == 6
    assert all(ready.acquire(timeout=60) for _ in range(12))
    assert not ready.acquire(timeout=0.2)


def test_a_batch_of_large_pictures_has_fewer(store, monkeypatch):
    monkeypatch.setattr(feeding, "_BYTES_A_PICTURE", 50)
    assert max(map(len, decoded_batches(store, WIDTHS, Feeding(12)))) <= 5


def test_a_threads_error_reaches_the_caller(store):
    with pytest.raises(ZeroDivisionError, match="by zero"):
        list(decoded_batches(store, WIDTHS, Feeding(4, lambda _: 1 / 0)))


def test_a_tar_whose_scan_failed_is_scanned_again(folder, tmp_path, monkeypatch):
    (tmp_path / "a.tar").write_bytes((folder / "plain.tar").read_bytes())
    store = ImageStore(Location.of(tmp_path))
    assert store.status("a.tar/5.png") == "ok"

    def fail(tar):
        raise OSError("the network is down")

    with monkeypatch.context() as patch, pytest.raises(OSError, match="network is down"):
        patch.setattr(tarfile.TarFile, "next", fail)
        store.status("a.tar/6.png")
    assert store.status("a.tar/6.png") == "ok"


class Measuring:
    """A user's validator, which stops the job when it has been called ``calls`` times."""

    name, calls, seen = "measuring", -1, ()

    def judge(self, pairs):
        Measuring.calls -= 1
        if Measuring.calls == -1:
            raise OSError("unplugged")
        assert {type(pair.image) for pair in pairs} == {bytes}
        Measuring.seen += tuple(pair.caption for pair in pairs)
        return [Image.open(io.BytesIO(pair.image)).width / 10 for pair in pairs]


def test_a_job_over_containers_decodes_each_picture_once_and_resumes(folder, tmp_path, monkeypatch):
    decoded, decode = [], picture.decode_reduced
    monkeypatch.setattr(picture, "decode_reduced", lambda *a: decoded.append(1) or decode(*a))
    monkeypatch.setattr("capvet.api.score.write_report", lambda *args: None)
    monkeypatch.setattr(grouped, "_FEWEST_ROWS", 8)
    monkeypatch.setattr(Measuring, "calls", 3)
    monkeypatch.setattr(Measuring, "seen", ())
    names = [*sorted(WIDTHS), *WIDTHS, "plain.tar/absent.png", ""]
    lines = (f"{name},Box {row}.\n" for row, name in enumerate(names))
    (corpus := tmp_path / "in.csv").write_text("image,caption\n" + "".join(lines))
    settings = {
        "matching": capvet.Matching(images=folder, validator=Measuring()),
        "scoring": capvet.Scoring(fast=True),
    }
    with pytest.raises(capvet.CapvetError, match="unplugged"):
        capvet.score(corpus, tmp_path / "out", **settings)
    judged, decoded[:] = len(Measuring.seen), []
    monkeypatch.setattr(grouped, "_FEWEST_ROWS", 20)  # as on another device
    capvet.score(corpus, tmp_path / "out", **settings)

    rows = pq.read_table(tmp_path / "out").to_pydict()
    assert rows["image_width"] == [WIDTHS.get(name) for name in names]
    assert rows["match"] == [pytest.approx(w and w / 10) for w in rows["image_width"]]
    assert 0 < judged < len(Measuring.seen) == 2 * len(WIDTHS)
    assert len(decoded) == len(WIDTHS) - judged / 2


def test_released_pixels_come_back_the_same():
    held = Picture(png(9))
    before, square = held.pixels.tobytes(), held.square(8, Image.Resampling.BILINEAR)
    held.release()
    assert held.memory == len(held) + square.nbytes
    assert held.pixels.tobytes() == before
