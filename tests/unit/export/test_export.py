import csv
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from capvet.api.export import export
from capvet.folders.location import Location
from capvet.folders.manifest import Manifest
from capvet.folders.shards import write_shard
from capvet.schemas.errors import InputError
from capvet.sinks import groups

FINDING = {"rule": "tense.past", "hint": "Use the present.", "start": 0, "end": 1}


def make_folder(path, captions, scores=None, names=("part-00000", "part-00001"), **columns):
    scores = pa.array(scores or [1.0] * len(captions), pa.float32())
    table = pa.table(
        {
            "row_id": [f"r{n}" for n in range(len(captions))],
            "image": [f"{n // 3}.jpg" for n in range(len(captions))],
            "caption": captions,
            "caption_hash": [captions.index(caption) - 2 for caption in captions],
            "ncam_min": scores,
            "ncam_tense": scores[::-1],
            "findings": [[FINDING]] * len(captions),
            **columns,
        }
    )
    for name, rows in zip(names, (table[:2], table[2:]), strict=True):
        write_shard(Location.of(path / f"{name}.parquet"), rows)
    Manifest("scores").write(Location.of(path))
    return path


@pytest.fixture
def scored(tmp_path):
    captions = ["A café", "A mill", "A mill", "A mill", "Two\nlines", None]
    return make_folder(tmp_path / "scored", captions, [0.7, 0.2, 0.9, 1.0, 0.69, None])


def csv_rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize(
    ("flags", "rows"),
    [
        ("", "012345"),
        ("--min 0.7", "023"),
        ("--min 0.7 --failing", "145"),
        ("--min 0.7 --min tense=0.95", "2"),
        ("--min 0.95 --min 0.1", "3"),
        ("--unique", "0145"),
        ("--unique --min 0.7", "02"),
        ("--unique-per-image", "01345"),
        ("--min 1 --min tense=1", ""),
    ],
)
def test_flags_choose_the_rows(cli, scored, tmp_path, flags, rows, monkeypatch):
    monkeypatch.setattr(groups, "_BUCKET_ROWS", 2)
    done = cli("export", scored, "--out", tmp_path / "out", *flags.split())
    assert done.stdout.startswith(f"wrote {len(rows)} of 6 rows")
    assert pq.read_table(tmp_path / "out")["row_id"].to_pylist() == [f"r{n}" for n in rows]


def test_every_format_holds_the_same_rows(scored, tmp_path):
    for suffix in ("parquet", "jsonl", "csv"):
        export(scored, tmp_path / f"out.{suffix}")
    assert pq.read_table(tmp_path / "out.parquet") == pq.read_table(scored)
    records = [json.loads(line) for line in (tmp_path / "out.jsonl").read_bytes().splitlines()]
    rows = csv_rows(tmp_path / "out.csv")
    assert [row["caption"] or None for row in rows] == [record["caption"] for record in records]
    assert (records[0]["ncam_min"], rows[0]["ncam_min"]) == (0.7, "0.7")
    assert records[0]["findings"] == json.loads(rows[0]["findings"]) == [FINDING]


def test_a_spreadsheet_leaves_the_text_of_a_csv_alone(tmp_path):
    risky = ["=1+1", "+A1", "-2", "@home", " =1", "\tx", "007", "1/2", "3 May", "TRUE", "$5", "1e5"]
    safe = ["2 dogs", "May", "A = B", "Marching 5"]
    other = {"=n": ["-2", "=1"] * 8}
    export(make_folder(tmp_path / "in", risky + safe, **other), tmp_path / "out.csv")
    rows = csv_rows(tmp_path / "out.csv")
    assert [row["caption"] for row in rows] == [f"'{text}" for text in risky] + safe
    assert [row["'=n"] for row in rows[:2]] == ["-2", "'=1"]


def test_a_folder_is_sharded_and_keeps_its_splits(tmp_path):
    pairs = make_folder(tmp_path / "in", list("abcdefg"), names=("test-00000", "train-00000"))
    result = export(pairs, out := tmp_path / "out", format="csv", shard_rows=3, columns=["caption"])
    shards = {
        path.name: "".join(r["caption"] for r in csv_rows(path)) for path in out.glob("*.csv")
    }
    assert shards == {"test-00000.csv": "ab", "train-00000.csv": "cde", "train-00001.csv": "fg"}
    assert list(csv_rows(out / "test-00000.csv")[0]) == ["row_id", "caption"]
    assert Manifest.load(Location.of(out), "export").written == result.written == 7


@pytest.mark.parametrize("name", ["out", "out.csv", "out.jsonl", "out.parquet"])
def test_an_export_is_replaced_only_on_request(scored, tmp_path, name):
    export(scored, tmp_path / name, shard_rows=1)
    with pytest.raises(InputError, match="Add `overwrite=True`"):
        export(scored, tmp_path / name)
    assert export(scored, tmp_path / name, minimum=1, overwrite=True).written == 1
    assert len(list(tmp_path.glob("out/part-*"))) == (name == "out")


@pytest.mark.parametrize(
    ("theirs", "out", "message"),
    [("a.csv", "a.csv", "has no record"), ("out/part-00000.csv", "out", "has no record")],
)
def test_other_files_are_never_replaced(scored, tmp_path, theirs, out, message):
    (tmp_path / theirs).parent.mkdir(exist_ok=True)
    (tmp_path / theirs).write_text("caption\nA mill\n")
    with pytest.raises(InputError, match=message):
        export(scored, tmp_path / out, overwrite=True)
    assert (tmp_path / theirs).read_text() == "caption\nA mill\n"


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--min tens=0.5", "no score 'tens' (it has: min, tense)"),
        ("--min match=0.5", "Score with --images"),
        ("--min 80", "Give a score from 0 to 1"),
        ("--min high", "is not a threshold"),
        ("--failing", "needs a threshold"),
        ("--columns year", "has no column year"),
        ("--format xml", "--format xml is unknown"),
        ("--shard-rows 0", "Give 1 or more"),
        ("--out a.xlsx", "does not write .xlsx"),
        ("--out a.csv --format jsonl", "is named as csv"),
        ("--out scored/a.csv", "would spoil it"),
    ],
)
def test_a_wrong_call_writes_nothing(cli, scored, tmp_path, monkeypatch, flags, message):
    monkeypatch.chdir(tmp_path)
    done = cli("export", scored, "--out", "out", *flags.split())
    assert (done.returncode, message in done.stderr) == (2, True)
    assert list(tmp_path.iterdir()) == [scored]


def test_an_unfinished_folder_is_refused(scored, tmp_path):
    (scored / "_manifest.json").unlink()
    with pytest.raises(InputError, match="has not finished"):
        export(scored, tmp_path / "out")
