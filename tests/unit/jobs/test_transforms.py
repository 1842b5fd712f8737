import json

import apache_beam as beam
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from apache_beam.runners.portability.fn_api_runner import FnApiRunner
from apache_beam.testing.util import assert_that, equal_to

import capvet
from capvet.beam_jobs import FixCaptions, MatchImages, ReadCaptions, ScoreCaptions, WriteShards
from tests.support import manifest_of, rows_of

GOOD, PAST = "A dog runs across a field.", "A dog ran across a field."


def outline(row):
    return row.get("n"), row["text"], row["ncam_tense"] and row["ncam_tense"] > 0.75


@pytest.mark.parametrize(
    ("elements", "expected"),
    [
        ([GOOD, PAST, ""], [(None, GOOD, True), (None, PAST, False), (None, "", None)]),
        ([{"n": 1, "text": PAST}], [(1, PAST, False)]),
        ([{"n": 3, "text": PAST.encode()}], [(3, PAST.encode(), False)]),
        ([beam.Row(n=2, text=GOOD)], [(2, GOOD, True)]),
    ],
)
def test_scores_inside_a_users_pipeline(elements, expected):
    with beam.Pipeline(FnApiRunner()) as pipeline:
        score = ScoreCaptions(caption_column="text", scoring=capvet.Scoring(fast=True))
        rows = pipeline | beam.Create(elements) | score
        assert_that(rows | beam.Map(outline), equal_to(expected))


def test_nan_is_no_caption():
    with beam.Pipeline(FnApiRunner()) as pipeline:
        nan = float("nan")
        rows = pipeline | beam.Create([nan, {"caption": nan}]) | ScoreCaptions()
        assert_that(rows | beam.Map(lambda row: row["status"]), equal_to(["empty", "empty"]))


@pytest.mark.parametrize(
    ("row", "transform", "message"),
    [
        ({"text": GOOD}, ScoreCaptions(), r"no field 'caption'\. Name the field with caption_col"),
        ({"caption": GOOD}, ScoreCaptions(context_column="contxt"), "no field 'contxt'"),
        ({"caption": [GOOD]}, ScoreCaptions(), "holds a list, not text"),
    ],
)
def test_a_wrong_field_is_named(row, transform, message):
    pipeline = beam.Pipeline(FnApiRunner())
    _ = pipeline | beam.Create([row]) | transform
    with pytest.raises(Exception, match=message):
        pipeline.run()


def test_a_users_own_usefulness_stays(tmp_path):
    score, given = ScoreCaptions(), pa.schema([("caption", pa.string()), ("usefulness", pa.int8())])
    with beam.Pipeline(FnApiRunner()) as pipeline:
        rows = pipeline | beam.Create([{"caption": GOOD, "usefulness": 7}]) | score
        _ = rows | beam.io.WriteToParquet(str(tmp_path / "rows"), score.schema(given))
    [row] = pq.read_table(next(tmp_path.glob("rows*"))).to_pylist()
    assert row["usefulness"] == 7
    assert (
        row["capvet_usefulness"]
        == capvet.score_frame(pd.DataFrame({"caption": [GOOD]})).usefulness[0]
    )


@pytest.fixture
def only_files(examples):
    return capvet.Matching(images=examples / "images", validator="none")


def test_a_users_pipeline_gives_the_rows_of_the_job(examples, only_files, tmp_path):
    corpus = examples / "captions.csv"
    expected = capvet.score(corpus, tmp_path / "job", matching=only_files)
    read, score, match = ReadCaptions(corpus), ScoreCaptions(), MatchImages(only_files)
    schema = match.schema(score.schema(read.schema()))
    with beam.Pipeline(FnApiRunner()) as pipeline:
        rows = pipeline | read | score | match
        _ = rows | WriteShards(tmp_path / "shards")
        _ = rows | beam.io.WriteToParquet(str(tmp_path / "beam" / "rows"), schema)
    assert rows_of(tmp_path / "shards") == rows_of(tmp_path / "beam") == rows_of(tmp_path / "job")
    assert capvet.export(tmp_path / "shards", tmp_path / "all.csv").written == expected.written
    assert "data:image/" in (tmp_path / "shards" / "_report.html").read_text("utf-8")


def test_a_users_pipeline_applies_the_page_rules(tmp_path):
    (page := tmp_path / "a.html").write_text('<a href="/b"><img src="b.png" alt="Click here"></a>')
    capvet.score(page, tmp_path / "job")
    write(page, tmp_path / "shards")
    assert rows_of(tmp_path / "shards").to_pylist() == rows_of(tmp_path / "job").to_pylist()
    assert rows_of(tmp_path / "shards")["findings"][0][0]["rule"].as_py() == "page.vague-link"


def write(corpus, out, change=lambda row: [row], **options):
    with beam.Pipeline(FnApiRunner()) as pipeline:
        rows = pipeline | ReadCaptions(corpus) | ScoreCaptions() | beam.FlatMap(change)
        _ = rows | WriteShards(out, **options)


def test_shards_agree_on_a_field_that_few_rows_have(examples, tmp_path, monkeypatch):
    def mark_one(row):
        return [row | {"mark": 2.5} if row["origin_line"] == 100 else row]

    monkeypatch.setattr("capvet.beam_jobs.transforms.write._ROWS_PER_SHARD", 40)
    write(examples / "captions.csv", tmp_path, mark_one)
    assert len({pq.read_schema(shard).to_string() for shard in tmp_path.glob("*.parquet")}) == 1
    assert rows_of(tmp_path)["mark"].drop_null().to_pylist() == [2.5]


def test_written_shards_are_replaced_only_on_request(examples, tmp_path):
    corpus, out = examples / "captions.csv", tmp_path / "out"
    write(corpus, out)
    with pytest.raises(capvet.InputError, match=r"holds scores\. Add `overwrite=True`"):
        write(corpus, out)
    with pytest.raises(capvet.InputError, match="holds the input"):
        write(out, out, overwrite=True)
    assert len(rows_of(out)) == 150
    write(corpus, out, lambda row: [], overwrite=True)
    assert len(rows_of(out)) == 0


def test_a_record_that_cannot_be_read_is_reported(tmp_path, caplog):
    (tmp_path / "in.jsonl").write_text('{"caption": "A cat sits."}\n{"caption": "A do\n')
    write(tmp_path / "in.jsonl", tmp_path / "out")
    assert "in.jsonl, line 2" in caplog.text


def test_each_folder_gets_the_rejects_of_its_own_inputs(tmp_path):
    good, bad = '{"caption": "A cat sits."}\n', '{"caption": "A do\n'
    for name, text in {"a": good, "b": good + bad * 2, "c": good * 3 + bad}.items():
        (tmp_path / f"{name}.jsonl").write_text(text)
    branches = {"ab": [tmp_path / "a.jsonl", tmp_path / "b.jsonl"], "c": [tmp_path / "c.jsonl"]}
    with beam.Pipeline(FnApiRunner()) as pipeline:
        read = {n: pipeline | f"Read {n}" >> ReadCaptions(files) for n, files in branches.items()}
        for name, rows in read.items():
            _ = rows | f"Score {name}" >> ScoreCaptions() | name >> WriteShards(tmp_path / name)
    for name, files in branches.items():
        job, manifest = capvet.score(files, tmp_path / f"job-{name}"), manifest_of(tmp_path / name)
        assert (manifest["read"], manifest["rejected"]) == (job.read, job.rejected)
        rejects = pq.read_table(tmp_path / name / "_rejects")
        assert rejects == pq.read_table(tmp_path / f"job-{name}" / "_rejects")
        assert rejects["line"].to_pylist() == {"ab": [2, 3], "c": [4]}[name]


def test_a_users_own_fields_are_kept_under_the_names_that_a_file_gets(tmp_path):
    row = {"image": "gone.png", "caption": GOOD, "status": "draft", "source_status": "cms"}
    row |= {"findings": 3, "ncam_min": "low", "image_status": "licensed"}
    kept = {"source_status_2": "draft", "source_status": "cms", "source_findings": 3}
    kept |= {"source_ncam_min": "low", "source_image_status": "licensed"}
    matching = capvet.Matching(images=tmp_path, validator="none")
    given, score, match = pa.Table.from_pylist([row]), ScoreCaptions(), MatchImages(matching)
    schema = match.schema(score.schema(given.schema))
    with beam.Pipeline(FnApiRunner()) as pipeline:
        rows = pipeline | beam.Create([row]) | score | match
        _ = rows | beam.io.WriteToParquet(str(tmp_path / "beam" / "rows"), schema)
    pq.write_table(given, tmp_path / "in.parquet")
    capvet.score(tmp_path / "in.parquet", tmp_path / "job", matching=matching)
    for folder in ("beam", "job"):
        [found] = pq.read_table(tmp_path / folder).to_pylist()
        assert (kept | {"status": "ok", "image_status": "missing"}).items() <= found.items()
    [found] = capvet.score_frame(given.to_pandas()).to_dict("records")
    kept["image_status"] = kept.pop("source_image_status")  # score_frame adds no such column
    assert (kept | {"status": "ok"}).items() <= found.items()


def test_a_users_own_image_kind_is_not_taken_for_a_validators(tmp_path):
    rows = [{"caption": GOOD, "image_kind": 3, "details_status": "unsupported_kind"}]
    with beam.Pipeline(FnApiRunner()) as pipeline:
        _ = pipeline | beam.Create(rows) | ScoreCaptions() | WriteShards(tmp_path / "out")
    assert rows[0].items() <= rows_of(tmp_path / "out").to_pylist()[0].items()
    assert json.loads((tmp_path / "out/_summary.json").read_bytes())["details_statuses"] == {}


def test_rows_that_capvet_did_not_read_make_a_folder(tmp_path):
    rows = [{"text": "Image of a dog.", "id": 7}, {"text": GOOD}, {"text": GOOD}]
    with beam.Pipeline(FnApiRunner()) as pipeline:
        _ = pipeline | beam.Create(rows) | ScoreCaptions("text") | WriteShards(tmp_path / "out")
    found = rows_of(tmp_path / "out")
    assert found.column_names[:4] == ["row_id", "id", "image", "caption"]
    assert len(found["row_id"].unique()) == 3
    assert "7" in found["id"].to_pylist()
    assert capvet.fix(tmp_path / "out", tmp_path / "fixed").changed == 1
    assert capvet.export(tmp_path / "fixed", tmp_path / "all.csv", minimum=0).written == 3


@pytest.mark.parametrize("scored_first", [False, True])
def test_fixing_in_a_pipeline_gives_the_rows_of_the_job(examples, tmp_path, scored_first):
    capvet.score(corpus := examples / "captions.csv", tmp_path / "scored")
    capvet.fix(tmp_path / "scored", tmp_path / "job", unsafe=True)
    read = ReadCaptions(corpus)
    chain = [ScoreCaptions()] * scored_first + [FixCaptions(unsafe=True), FixCaptions(unsafe=True)]
    with beam.Pipeline(FnApiRunner()) as pipeline:
        rows, schema = pipeline | read, read.schema()
        for number, transform in enumerate(chain):
            rows, schema = rows | str(number) >> transform, transform.schema(schema)
        _ = rows | WriteShards(tmp_path / "shards")
        _ = rows | beam.io.WriteToParquet(str(tmp_path / "beam" / "rows"), schema)
    for folder in ("shards", "beam"):
        assert rows_of(tmp_path / folder).to_pylist() == rows_of(tmp_path / "job").to_pylist()
