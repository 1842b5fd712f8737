"""The encoder and its cache, on a tiny checkpoint."""

import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
from ml_dtypes import bfloat16
from safetensors.numpy import load_file, save_file

from capvet.models.backends.backend import Backend
from capvet.models.backends.usage import usage
from capvet.models.pretrained.siglip.encoder import load_encoder
from capvet.models.pretrained.siglip.towers import region_masks
from capvet.models.validators import Pair, judge_one, load_validator
from capvet.models.validators.image_kinds import PROMPTS
from capvet.schemas.errors import InputError
from tests.support import rows_of
from tests.tiny_siglip import write_tiny_siglip


@pytest.fixture
def job(examples, tiny_siglip, tmp_path):
    """The arguments, but for --out, of a job with 200 rows, 10 images and 20 texts."""
    corpus = tmp_path / "corpus.csv"
    rows = (f"scene-{n % 10 + 1:02}.png,A kite flies over hill {n // 10}." for n in range(200))
    corpus.write_text("\n".join(["image,caption", *rows]))
    return ["score", corpus, "--images", examples / "images", "--validator", tiny_siglip]


def test_two_encoders_encode_each_thing_once_and_a_second_job_nothing(cli, job, tmp_path):
    cold = cli(*job, "--out", tmp_path / "cold", "--encoders", "2")
    assert f"Encoded 10 images and {20 + sum(map(len, PROMPTS.values()))} texts" in cold.stderr
    assert rows_of(tmp_path / "cold")["match"].null_count == 0
    warm = cli(*job, "--out", tmp_path / "warm")
    assert "Encoded" not in warm.stderr
    assert rows_of(tmp_path / "warm") == rows_of(tmp_path / "cold")


def test_a_verdict_is_the_same_alone_or_cached_and_needs_no_tensorflow(
    tiny_siglip, examples, tmp_path, monkeypatch
):
    file, validator = examples / "images" / "scene-01.png", load_validator(tiny_siglip)
    among_others = validator.judge([Pair(file.read_bytes(), text) for text in ("a", "b", "kite")])
    monkeypatch.setenv("CAPVET_CACHE", str(tmp_path / "another cache"))
    assert judge_one("kite", file, load_validator(tiny_siglip)) == among_others[2]
    monkeypatch.setenv("CAPVET_CACHE", str(tmp_path / "a third"))
    script = (
        "import sys, capvet;"
        "print(capvet.check('kite', image=sys.argv[1], validator=sys.argv[2]).match);"
        "assert 'tensorflow' not in sys.modules"
    )
    fresh = subprocess.check_output([sys.executable, "-c", script, file, tiny_siglip])
    assert float(fresh) == pytest.approx(among_others[2].match)


def test_entries_are_keyed_by_content_and_weights(tiny_siglip, examples, tmp_path):
    before = usage["images"]
    image = (examples / "images" / "scene-01.png").read_bytes()
    first, bad = load_encoder(tiny_siglip).images([image, image[:100]])
    assert (bad, first.regions.shape, first.patches.shape) == ("unreadable", (49, 16), (7, 7, 16))
    copy = shutil.copytree(tiny_siglip, tmp_path / "copy")
    assert np.array_equal(load_encoder(copy).images([image])[0].vector, first.vector)
    assert usage["images"] == before + 1
    write_tiny_siglip(copy, seed=1)
    assert not np.allclose(load_encoder(copy).images([image])[0].vector, first.vector)


def test_the_end_of_a_long_caption_counts(cli, tiny_siglip, examples):
    image, start = examples / "images" / "scene-01.png", "a long and winding road " * 5
    results = [
        json.loads(
            cli("check", start + end, "--image", image, "--validator", tiny_siglip, "--json").stdout
        )
        for end in ("a" * 50, "z" * 50, "7" * 50, "q" * 50)
    ]
    assert len({result["match"] for result in results}) > 1
    assert all(len(result["weakest_claim"]) < 64 for result in results)


def test_the_cache_keeps_the_precisions_apart(tiny_siglip):
    before = usage["texts"]
    exact, quick, again = (
        load_encoder(tiny_siglip, Backend("cpu", precision)).texts(["a kite"])[0].vector
        for precision in ("float32", "int8", None)
    )
    assert usage["texts"] == before + 2
    assert np.array_equal(quick, again)
    assert exact @ quick > 0.99
    assert not np.array_equal(exact, quick)


def test_a_bad_image_among_good_ones_shifts_no_result(tiny_siglip, examples, monkeypatch):
    monkeypatch.setenv("CAPVET_CACHE_GB", "0")
    first, second = ((examples / f"images/scene-0{n}.png").read_bytes() for n in (1, 2))
    encoder = load_encoder(tiny_siglip)
    found = encoder.images([b"", first, first[:99], second])
    assert found[::2] == ["unreadable"] * 2
    for file, features in zip((first, second), found[1::2], strict=True):
        assert np.array_equal(encoder.images([file])[0].patches, features.patches)


def test_towers_of_different_widths(examples, tmp_path):
    model, image = write_tiny_siglip(tmp_path, text_width=10), examples / "images/scene-01.png"
    [text] = load_encoder(model).texts(["kite"])
    assert (text.vector.shape, text.tokens.shape) == ((16,), (5, 10))
    assert 0 < judge_one("kite", image, load_validator(model)).match < 1


def test_weights_in_bfloat16(tiny_siglip, tmp_path):
    weights = shutil.copytree(tiny_siglip, tmp_path / "copy") / "model.safetensors"
    save_file({name: t.astype(bfloat16) for name, t in load_file(weights).items()}, weights)
    whole, halved = (
        load_encoder(each).texts(["kite"])[0] for each in (tiny_siglip, weights.parent)
    )
    assert whole.vector @ halved.vector > 0.99


def test_damaged_weights(tiny_siglip, tmp_path):
    weights = shutil.copytree(tiny_siglip, tmp_path / "copy") / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:-10])
    with pytest.raises(InputError, match=r"is damaged .* Download it again"):
        load_encoder(weights.parent).texts(["a kite"])


@pytest.mark.parametrize("side", [2, 14, 16, 27])
def test_regions_cover_any_grid_of_patches(side):
    masks = region_masks(side, 7)
    assert masks.any(axis=0).all()
    assert masks.any(axis=1).all()
    assert (masks.sum(axis=0) == 1).all() == (side % 7 == 0)
