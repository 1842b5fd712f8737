import csv
import io
import json
import tarfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import capvet
from capvet.api.export import export
from capvet.schemas.errors import InputError
from capvet.sinks import groups

FOUND = ("a.1.jpg", "sub/b.png", "_misnamed.jpg")


def rows_in(folder):
    return pq.read_table(folder).to_pylist()


def scored_from(tmp_path, name, content):
    (tmp_path / name).write_text(content if isinstance(content, str) else json.dumps(content))
    capvet.score(tmp_path / name, tmp_path / "scored")
    return tmp_path / "scored"


def front_of(folder):
    return yaml.safe_load((folder / "README.md").read_text("utf-8").split("\n---\n")[0])


def test_coco_keeps_the_ids_of_a_coco_file(tmp_path):
    images = [{"id": 9, "file_name": "b.jpg"}, {"id": 4, "file_name": "a.jpg"}]
    annotations = [
        {"id": 70 - n, "image_id": (9, 4)[n % 2], "caption": f"A boat with {n + 2} masts."}
        for n in range(4)
    ]
    scored = scored_from(tmp_path, "in.json", {"images": images, "annotations": annotations})
    export(scored, out := tmp_path / "out.json", format="coco", license="CC BY 4.0")
    written = json.loads(out.read_text())
    assert written["images"] == images
    assert [{key: each[key] for key in annotations[0]} for each in written["annotations"]] == (
        annotations
    )
    assert written["licenses"][0]["name"] == "CC BY 4.0"
    assert not any(key.startswith("f_") for key in written["annotations"][0])


@pytest.mark.parametrize("ids", [("x", "y", "z"), ("7", "7", "8"), ("07", "08", "09")])
def test_coco_numbers_what_cannot_be_its_ids_and_keeps_them_too(tmp_path, ids):
    lines = [
        f"{id},{name},5,A boat." for id, name in zip(ids, ("a.jpg", "b.jpg", "a.jpg"), strict=True)
    ]
    scored = scored_from(tmp_path, "in.csv", "\n".join(["id,image,image_id,caption", *lines]))
    export(scored, out := tmp_path / "out.json", format="coco")
    written = json.loads(out.read_text())
    names = {image["id"]: image["file_name"] for image in written["images"]}
    found = written["annotations"]
    assert [names[each["image_id"]] for each in found] == ["a.jpg", "b.jpg", "a.jpg"]
    assert [each["id"] for each in found] == [1, 2, 3]
    assert tuple(str(each["original_id"]) for each in found) == ids
    assert {str(each["original_image_id"]) for each in found} == {"5"}


def test_coco_keeps_the_image_ids_of_a_results_file(tmp_path):
    results = [{"image_id": id, "caption": "A boat on a lake."} for id in (42, 7, 42)]
    export(scored_from(tmp_path, "in.json", results), out := tmp_path / "out.json", format="coco")
    written = json.loads(out.read_text())
    assert [each["image_id"] for each in written["annotations"]] == [42, 7, 42]
    assert [each["id"] for each in written["images"]] == [42, 7]


def test_a_webdataset_has_a_jpeg_a_text_and_a_record_for_each_caption(
    cli, corpus, pictures, tmp_path
):
    done = cli("export", corpus, "--out", tmp_path, "--format", "webdataset", "--shard-rows", "5")
    assert "wrote 12 of 20 rows to 3 files" in done.stdout
    assert "4 unreadable, 4 missing" in done.stderr
    members = {}
    for path in sorted(tmp_path.glob("*.tar")):
        with tarfile.open(path) as tar:
            members |= {member.name: tar.extractfile(member).read() for member in tar}
    keys = list(dict.fromkeys(name.partition(".")[0] for name in members))
    assert list(members) == [f"{key}.{end}" for key in keys for end in ("jpg", "txt", "json")]
    wanted = [row for row in rows_in(corpus) if row["image"] in FOUND]
    for key, row in zip(keys, wanted, strict=True):
        record = json.loads(members[f"{key}.json"])
        assert members[f"{key}.txt"].decode() == row["caption"]
        assert (record["id"], record["year"]) == (int(row["id"]), row["year"])
        assert record["checked"] is row["checked"]
        picture = Image.open(io.BytesIO(members[f"{key}.jpg"]))
        assert (picture.format, picture.size) == ("JPEG", Image.open(pictures / row["image"]).size)
    assert members[f"{keys[0]}.jpg"] == (pictures / "a.1.jpg").read_bytes()


def test_an_image_folder_holds_each_picture_once_under_its_own_name(corpus, pictures, tmp_path):
    result = export(corpus, tmp_path, format="imagefolder")
    assert (result.written, result.without_picture) == (12, 8)
    lines = (tmp_path / "train" / "metadata.jsonl").read_bytes().splitlines()
    records = [json.loads(line) for line in lines]
    assert [record["file_name"] for record in records[:2]] == ["a.1.jpg", "sub/b.png"]
    assert records[2]["file_name"].endswith(".png")
    for record, name in zip(records, FOUND * 4, strict=True):
        copy = tmp_path / "train" / record["file_name"]
        assert copy.read_bytes() == (pictures / name).read_bytes()
    assert sum(path.is_file() for path in (tmp_path / "train").rglob("*")) == 4
    assert records[0]["scan_filename"] == "scan.tif"


@pytest.mark.parametrize("format", ["coco", "webdataset", "imagefolder"])
def test_a_training_set_reads_back(corpus, tmp_path, format):
    out = tmp_path / ("out.json" if format == "coco" else "out")
    export(corpus, out, format=format)
    matching = None if format == "coco" else capvet.Matching(images=out, validator="none")
    capvet.score(out, tmp_path / "again", matching=matching)
    wanted = [row for row in rows_in(corpus) if format == "coco" or row["image"] in FOUND]
    again = rows_in(tmp_path / "again")
    assert [(row["caption"], int(row["year"])) for row in again] == [
        (row["caption"], row["year"]) for row in wanted
    ]
    assert {row.get("image_status", "ok") for row in again} == {"ok"}


def test_overwriting_an_image_folder_leaves_what_the_user_put_in_it(corpus, tmp_path):
    export(corpus, tmp_path, format="imagefolder")
    theirs = [tmp_path / name for name in ("train/sub/mine.png", "_report.html", "notes-20240.csv")]
    for file in theirs:
        file.write_text("mine")
    export(corpus, tmp_path, format="csv", overwrite=True)
    left = {path for path in tmp_path.rglob("*") if path.is_file() and ".capvet" not in path.parts}
    assert left == {*theirs, tmp_path / "part-00000.csv", tmp_path / "_manifest.json"}


def test_a_wrong_folder_of_pictures_replaces_nothing(corpus, tmp_path):
    export(corpus, out := tmp_path / "out", format="webdataset")
    (tmp_path / "empty").mkdir()
    with pytest.raises(InputError, match="holds none of the pictures"):
        export(corpus, out, format="webdataset", images=tmp_path / "empty", overwrite=True)
    assert (out / "part-00000.tar").exists()


def test_the_users_own_readme_is_never_replaced(corpus, tmp_path):
    (tmp_path / "README.md").write_text("mine")
    with pytest.raises(InputError, match="no record"):
        export(corpus, tmp_path, format="webdataset", overwrite=True)
    assert [path.name for path in tmp_path.iterdir()] == ["README.md"]


def test_an_output_that_holds_an_input_is_refused(corpus, pictures):
    for out in (corpus.parent, pictures):
        with pytest.raises(InputError, match="input"):
            export(corpus, out, format="imagefolder", overwrite=True)


@pytest.mark.parametrize("column", ["clip", "usefulness", "ncam_mean"])
def test_the_best_caption_of_each_image_is_kept(corpus, tmp_path, column):
    result = export(corpus, tmp_path / "best.parquet", best_per_image=column)
    rows = rows_in(corpus)
    best = {
        max((row for row in rows if row["image"] == image), key=lambda row: row[column])["row_id"]
        for image in {row["image"] for row in rows}
    }
    assert {row["row_id"] for row in rows_in(tmp_path / "best.parquet")} == best
    assert (result.written, result.outranked) == (5, 15)


def test_the_best_may_be_by_a_csvs_numbers_which_are_text(tmp_path):
    lines = ["image,caption,votes", "a.jpg,A boat.,9", "a.jpg,A ship.,10", "a.jpg,A raft.,"]
    scored = scored_from(tmp_path, "in.csv", "\n".join([*lines, ",A cow.,1", ",A pig.,2"]))
    export(scored, out := tmp_path / "best.parquet", best_per_image="votes")
    assert [row["caption"] for row in rows_in(out)] == ["A ship.", "A cow.", "A pig."]
    with pytest.raises(InputError, match="does not hold numbers"):
        export(scored, tmp_path / "other.parquet", best_per_image="caption")


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 2)), max_size=30), st.integers(1, 8))
def test_each_rows_leader_is_the_first_of_the_best_in_its_group(rows, bucket_rows):
    table = pa.table(
        [
            pa.array(each, pa.int64())
            for each in (range(len(rows)), [key for key, _ in rows], [merit for _, merit in rows])
        ],
        ["row", "key", "merit"],
    )
    members = [groups.Members(*(c.to_numpy() for c in b.columns)) for b in table.to_batches(7)]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(groups, "_BUCKET_ROWS", bucket_rows)
        found = groups.leaders(members, len(rows)).tolist()
    assert found == [rows.index(max(r for r in rows if r[0] == key)) for key, _ in rows]


def test_triplets_set_each_negative_against_its_true_caption(pairs, tmp_path):
    export(pairs, out := tmp_path / "triplets.parquet", triplets=True)
    rows = rows_in(pairs)
    true = {(row["image"], row["caption"]) for row in rows if row["label"]}
    triplets = rows_in(out)
    assert list(triplets[0]) == ["row_id", "image", "caption", "negative", "kind", "split"]
    assert [(each["image"], each["negative"]) for each in triplets] == [
        (row["image"], row["caption"]) for row in rows if not row["label"]
    ]
    assert {(each["image"], each["caption"]) for each in triplets} <= true


def test_a_card_gives_the_source_settings_counts_audit_and_license(pairs, tmp_path):
    license = "mit\n# `x` <b>"
    result = export(pairs, tmp_path, card=True, license=license, minimum=0.8)
    card, front = (tmp_path / "README.md").read_text("utf-8"), front_of(tmp_path)
    assert front["license"] == license
    for split in front["configs"][0]["data_files"]:
        count = sum(pq.read_metadata(tmp_path / name).num_rows for name in split["path"])
        assert f"| {split['split']} | {count} |" in card
    for said in ("`captions.csv`", '"ncam_min": 0.8', "## Audit", "`` mit # `x` <b> ``"):
        assert said in card
    assert f"| by their scores | {result.read - result.written} |" in card


def test_a_folder_of_tables_has_a_card_only_on_request(corpus, tmp_path):
    export(corpus, tmp_path)
    assert not (tmp_path / "README.md").exists()


def test_a_csv_says_the_findings_in_words(corpus, tmp_path):
    export(corpus, out := tmp_path / "all.csv")
    with out.open(encoding="utf-8-sig", newline="") as file:
        first = next(csv.DictReader(file))
    assert list(first)[-1] == "findings_text"
    for finding in json.loads(first["findings"]):
        words = first["caption"][finding["start"] : finding["end"]].strip()
        assert f"“{words}”: {finding['hint']}" in first["findings_text"]
    assert "vocabulary.image-of" in first["findings_text"]
    export(corpus, out, columns=["findings_text"], overwrite=True)
    assert out.read_text("utf-8-sig").startswith('"row_id","findings_text"\n')


def test_a_name_like_an_archives_gets_a_warning(cli, corpus, tmp_path):
    done = cli("export", corpus, "--out", tmp_path / "clean.tar")
    assert done.returncode == 0
    assert "--format webdataset" in done.stderr


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--out a.json", "--format coco"),
        ("--out a.csv --format coco", "is named as csv"),
        ("--out a.csv --card", "A card goes in a folder"),
        ("--out a --license mit", "Add --card"),
        ("--out a --triplets", "has no negatives"),
        ("--out a --best-per-image votes", "no score 'votes'"),
        ("--out a --min details=0.5", "--details"),
        ("--out a --format webdataset --images nowhere", "does not exist"),
    ],
)
def test_a_wrong_call_says_what_to_do(cli, corpus, tmp_path, monkeypatch, flags, message):
    monkeypatch.chdir(tmp_path)
    done = cli("export", corpus, *flags.split())
    assert (done.returncode, message in done.stderr) == (2, True)
    assert not list(tmp_path.iterdir())


def test_a_negative_is_never_taken_for_the_best_caption(pairs, tmp_path):
    with pytest.raises(InputError, match="holds false captions"):
        export(pairs, tmp_path / "out", best_per_image="ncam_min")


@pytest.mark.parametrize(
    ("names", "copies"),
    [
        (["train/a.jpg", "test/a.jpg"], ["train/a.jpg", "test/a.jpg"]),
        (["train/a.jpg", "a.jpg"], ["train/train/a.jpg", "train/a.jpg"]),
    ],
)
def test_an_image_folder_keeps_its_sources_splits_and_mixes_no_pictures_up(tmp_path, names, copies):
    for size, name in enumerate(names, 1):
        (file := tmp_path / "pictures" / name).parent.mkdir(parents=True, exist_ok=True)
        Image.new("RGB", (size, size)).save(file)
    lines = ["image,caption", *(f"{name},A dark square." for name in names)]
    scored = scored_from(tmp_path, "in.csv", "\n".join(lines))
    export(scored, out := tmp_path / "out", format="imagefolder", images=tmp_path / "pictures")
    assert [Image.open(out / name).width for name in copies] == [1, 2]
    capvet.score(out, tmp_path / "again")
    assert {row["image"] for row in rows_in(tmp_path / "again")} == set(copies)
