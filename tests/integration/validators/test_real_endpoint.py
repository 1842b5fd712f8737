"""``--validator URL --details`` against SmolVLM under llama.cpp's server."""

import pytest

from tests import llama
from tests.support import rows_of

MODEL = "HuggingFaceTB/SmolVLM-500M-Instruct"
CAT, BRIDGE = "000000001675.jpg", "000000047828.jpg"
ROWS = [(CAT, "A cat."), (BRIDGE, "A bridge."), (BRIDGE, "A cat.")]


@pytest.fixture
def server(data, tmp_path):
    published, model, projector = llama.Published(MODEL), tmp_path / "m.gguf", tmp_path / "p.gguf"
    llama.write_model(published, model)
    llama.write_projector(published, projector)
    with llama.serving("--model", model, "--mmproj", projector, "--parallel", 2) as url:
        yield url
    model.unlink(), projector.unlink()


def test_verdicts_are_right_and_are_asked_for_together_and_once(
    server, cli, data, tmp_path, monkeypatch
):
    monkeypatch.setenv("CAPVET_REQUESTS", "2")
    monkeypatch.setenv("CAPVET_VQA_TIMEOUT", "600")
    (corpus := tmp_path / "captions.csv").write_text(
        "\n".join(map(",".join, [("image", "caption"), *ROWS]))
    )

    def score(out):
        flags = ("--images", data / "coco/val2017", "--validator", server, "--details", "--fast")
        done = cli("score", corpus, "--out", tmp_path / out, *flags)
        assert done.returncode == 0, done.stderr
        return rows_of(tmp_path / out).to_pylist()

    rows = score("asked")
    cat, bridge, no_cat = rows
    assert 1 > min(cat["match"], bridge["match"]) > 0.5 > no_cat["match"] > 0
    assert cat["match_details"] > 0.5 > no_cat["match_details"]
    assert [claim["kind"] for claim in cat["match_claims"]] == ["object"]
    assert llama.metric(server, "n_busy_slots_per_decode") > 1

    read = llama.metric(server, "prompt_tokens_total")
    assert score("cached") == rows
    assert llama.metric(server, "prompt_tokens_total") == read > 0
