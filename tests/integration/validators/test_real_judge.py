"""``--judge`` against llama.cpp's server. The model is too small to be right, so form is all."""

import pytest

from capvet.schemas.guidelines import GUIDELINES
from tests import llama
from tests.support import rows_of

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
CAPTIONS = ["Image of a dog that ran on a beach.", "A red kite flies over a hill."]


@pytest.fixture
def server(tmp_path):
    llama.write_model(llama.Published(MODEL), file := tmp_path / "model.gguf")
    with llama.serving("--model", file, "--parallel", 1, "--predict", 128) as url:
        yield url


def tokens_made(server):
    return llama.metric(server, "tokens_predicted_total")


def test_each_row_has_a_verdict_or_none_and_is_asked_about_once(server, cli, tmp_path, monkeypatch):
    monkeypatch.setenv("CAPVET_REQUESTS", "1")
    monkeypatch.setenv("CAPVET_JUDGE_TIMEOUT", "600")

    def score(captions, name):
        if not (source := tmp_path / f"{name}.txt").exists():
            source.write_text("\n".join(captions))
        done = cli("score", source, "--out", tmp_path / name, "--judge", f"{server}/v1")
        assert done.returncode == 0, done.stderr
        return rows_of(tmp_path / name).to_pylist()

    rows = score(CAPTIONS, "judged")
    assert sorted(row["caption"] for row in rows) == sorted(CAPTIONS)
    for row in rows:
        scores = {name: row[f"ncam_{name}"] for name in GUIDELINES}
        if row["status"] == "not_judged":
            assert set(scores.values()) == {None} and not row["findings"]
            continue
        assert row["status"] == "ok" and all(0 <= value <= 1 for value in scores.values())
        at_fault = {name for name, value in scores.items() if value < 1}
        assert {each["rule"] for each in row["findings"]} == {f"{name}.judge" for name in at_fault}
        assert all(row["caption"][each["start"] : each["end"]] for each in row["findings"])

    made = tokens_made(server)
    assert made > 0
    assert score(CAPTIONS, "judged") == rows
    judged = {row["caption"]: row["findings"] for row in rows if row["status"] == "ok"}
    assert judged, "the rubric's own example fits the first caption, and this model copies it"
    assert {row["caption"]: row["findings"] for row in score(judged, "cached")} == judged
    assert tokens_made(server) == made
