"""``train details`` on a served model, which has to be calibrated before it is any use."""

import json
import math

import pandas as pd
import pyarrow.parquet as pq
import pytest
from PIL import Image

import capvet
from capvet.models.details import loading

THINGS = ["bus", "van", "kite", "boat", "chair", "lamp", "door", "vase", "cup", "hat", "bag", "box"]


@pytest.fixture
def flatterer(endpoint, monkeypatch):
    """It is 99% sure of what is red, and 80% sure of what is blue."""

    def reply(path, body):
        if body is None:
            return 200, {"data": [{"id": endpoint.name}]}, {}
        yes = 0.8 if "blue" in body["messages"][0]["content"][1]["text"] else 0.99
        top = [{"token": t, "logprob": math.log(p)} for t, p in (("Yes", yes), ("No", 1 - yes))]
        first = {**top[0], "top_logprobs": top}
        return 200, {"choices": [{"message": {}, "logprobs": {"content": [first]}}]}, {}

    monkeypatch.setattr(loading, "FURTHER_SOURCES", {})
    endpoint.name, endpoint.reply = "flatterer", reply
    return endpoint


@pytest.fixture
def images(tmp_path):
    (folder := tmp_path / "images").mkdir()
    for at, thing in enumerate(THINGS):
        Image.new("RGB", (64, 64), (255, at, 0)).save(folder / f"{thing}.png")
    return folder


def write(file, rows):
    file.write_text("\n".join(map(json.dumps, rows)))
    return file


def marked(label):
    """Each picture has a true and a false caption, with its false word."""
    return [
        {
            "image": f"{thing}.png",
            "caption": f"A {colour} {thing}.",
            label: not spans,
            "false_spans": spans,
        }
        for thing in THINGS
        for colour, spans in (("red", []), ("blue", [{"start": 2, "end": 6}]))
    ]


def doubts(caption, images, url, model=None):
    result = capvet.check(
        caption, image=images / "bus.png", validator=url, details=True, details_model=model
    )
    doubted = [caption[c.start : c.end] for c in result.match_claims if c.probability < 0.5]
    return result.match_details >= 0.5, doubted


@pytest.mark.parametrize("source", ["negatives", "spans", "csv", "labels"])
def test_each_kind_of_source_teaches_it_which_word_is_false(flatterer, images, tmp_path, source):
    if source == "negatives":
        rows = [
            {"image": f"{t}.png", "caption": f"A red {t}.", "negative": f"A blue {t}."}
            for t in THINGS
        ]
        labelled = write(tmp_path / "rows.jsonl", rows)
    elif source == "csv":
        table = pd.DataFrame(marked("label"))
        table["false_spans"] = [json.dumps(each) if each else "" for each in table["false_spans"]]
        table.to_csv(labelled := tmp_path / "rows.csv", index=False)
    else:
        labelled = write(tmp_path / "rows.jsonl", marked("is_true"))
    if source == "labels":
        capvet.label_import(labelled, labelled := tmp_path / "labels")
    done = capvet.train_details(labelled, tmp_path / "own", images=images, validator=flatterer.url)
    [figures] = done.corpora.values()
    assert (figures.true, figures.false, done.sources) == (12, 12, ("served",))
    assert done.balanced_accuracies == (0.5, 1)
    assert doubts("A blue car.", images, flatterer.url) == (True, [])
    assert doubts("A blue car.", images, flatterer.url, tmp_path / "own") == (False, ["blue"])
    assert doubts("A red car.", images, flatterer.url, tmp_path / "own") == (True, [])


@pytest.fixture
def trained(flatterer, images, tmp_path):
    rows = write(tmp_path / "rows.jsonl", marked("label"))
    capvet.train_details(rows, tmp_path / "own", images=images, validator=flatterer.url)
    return tmp_path / "own"


def test_fix_uses_the_calibration_that_its_folder_was_scored_with(
    flatterer, images, trained, tmp_path
):
    corpus = write(tmp_path / "c.jsonl", [{"image": "bus.png", "caption": "A blue bus on a road."}])
    matching = capvet.Matching(
        images=images, validator=flatterer.url, details=True, details_model=trained
    )
    capvet.score(corpus, tmp_path / "scores", matching=matching, scoring=capvet.Scoring(fast=True))
    capvet.fix(tmp_path / "scores", tmp_path / "fixed")
    for folder in ("scores", "fixed"):
        settings = json.loads((tmp_path / folder / "_manifest.json").read_text())["settings"]
        assert "weighing" in settings["matching"]["details"]
        assert pq.read_table(tmp_path / folder)["match_details"][0].as_py() < 0.5


def test_the_same_call_asks_nothing_and_the_report_has_the_figures(flatterer, images, trained):
    asked = len(flatterer.questions)
    rows = trained.with_name("rows.jsonl")
    assert (
        capvet.train_details(rows, trained, images=images, validator=flatterer.url).captions == 24
    )
    assert len(flatterer.questions) == asked
    capvet.make_report(trained)
    assert "+50.0" in (trained / "_report.html").read_text(encoding="utf-8")


def test_a_calibration_is_for_the_model_that_it_was_fitted_to(flatterer, images, trained):
    flatterer.name = "another"
    with pytest.raises(capvet.InputError, match="was fitted to the served model flatterer"):
        doubts("A bus.", images, flatterer.url, trained)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda rows: rows[:6], "3 true and 3 false ones"),
        (lambda rows: [row | {"image": "gone.png"} for row in rows], "0 true and 0 false"),
        (lambda rows: [rows[1] | {"label": True}], "line 1: a true caption has false spans"),
        (lambda rows: [rows[1] | {"false_spans": [{"start": 2, "end": 99}]}], "Write offsets"),
        (lambda rows: [rows[1] | {"false_spans": "blue"}], "Write offsets"),
    ],
)
def test_rows_that_cannot_teach_are_refused(flatterer, images, tmp_path, change, message):
    rows = write(tmp_path / "rows.jsonl", change(marked("label")))
    with pytest.raises(capvet.InputError, match=message):
        capvet.train_details(rows, tmp_path / "own", images=images, validator=flatterer.url)
    rows = write(tmp_path / "rows.jsonl", marked("label"))
    assert capvet.train_details(rows, tmp_path / "own", images=images, validator=flatterer.url)
