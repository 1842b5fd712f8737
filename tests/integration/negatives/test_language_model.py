"""The GPT-2 family with its published weights. The reference values are from `transformers`."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import capvet
from capvet.models.backends.backend import Backend
from capvet.models.pretrained.gpt2.likelihood import load_language_model
from capvet.schemas.errors import InputError
from tests.support import manifest_of

REFERENCE = json.loads(Path(__file__).with_name("gpt2_reference.json").read_text("utf-8"))


@pytest.mark.parametrize(
    ("name", "precision", "tolerance"),
    [
        ("distilbert/distilgpt2", "float32", 0.005),
        ("distilbert/distilgpt2", "bfloat16", 0.8),
        ("distilbert/distilgpt2", "int8", 0.8),
        ("openai-community/gpt2", "int8", 0.8),
    ],
)
def test_likelihoods_are_those_of_transformers(name, precision, tolerance):
    texts, expected = zip(*REFERENCE[name].items(), strict=True)
    found = load_language_model(name, Backend("cpu", precision))(texts)
    assert found == pytest.approx(expected, abs=tolerance)


def test_a_text_has_its_likelihood_in_any_company_and_at_any_length():
    model = load_language_model("distilgpt2")
    texts = ["A dog runs.", "", "A dog runs on.", "dog " * 1100, "<|endoftext|>"]
    together = model(texts)
    assert together[:3] == pytest.approx([model([text])[0] for text in texts[:3]], abs=0.1)
    assert together[1] == 0 and np.isfinite(together).all()


def test_balancing_thins_only_what_is_held_out_and_the_audit_warns(cli, tmp_path, caplog):
    colors, things = ("red", "blue", "green", "black"), ("shirt", "hat", "coat", "scarf", "cap")
    # All distinct. Were a negative another row's caption, their margins would cancel unaided.
    text = "At gate {0}, a man in a {1} {2} waits by a {1} car."
    rows = [(f"{n}", text.format(n, colors[n % 4], things[n % 5])) for n in range(400)]
    pd.DataFrame(rows, columns=["image", "caption"]).to_csv(tmp_path / "in.csv", index=False)
    built = {}
    for name, model in (("plain", None), ("even", "distilgpt2")):
        recipe = capvet.Recipe(kinds=("color",), splits=(2, 1, 1), language_model=model)
        capvet.build(
            tmp_path / "in.csv", tmp_path / name, recipe=recipe, scoring=capvet.Scoring(fast=True)
        )
        built[name] = pd.read_parquet(tmp_path / name).query("~label").groupby("split").caption
    sizes = {name: rows.size() for name, rows in built.items()}
    assert sizes["even"]["train"] == sizes["plain"]["train"]
    assert 0 < sizes["even"].sum() < sizes["plain"].sum()
    assert (
        "distilgpt2"
        in manifest_of(tmp_path / "even")["settings"]["recipe"]["language_model"]["name"]
    )
    [line] = capvet.audit(tmp_path / "even", language_model="distilgpt2").kinds
    assert line.judges["language_model"].value == pytest.approx(0.5, abs=0.05)
    assert "balanced against this language model" in caplog.text


def test_a_model_of_another_family_is_refused(tmp_path):
    (tmp_path / "config.json").write_text('{"model_type": "bert"}')
    with pytest.raises(InputError, match=r"of type bert\. Give a GPT-2 model"):
        load_language_model(tmp_path)
