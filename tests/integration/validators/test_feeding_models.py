"""What batches, the cache and other models may not change."""

import dataclasses
import json

import numpy as np
import pyarrow.parquet as pq
import pytest
from PIL import Image

import capvet
from capvet.folders.location import Location
from capvet.models.backends.backend import Backend
from capvet.models.backends.usage import usage
from capvet.models.cache import ResultCache
from capvet.models.pretrained.siglip.encoder import SiglipEncoder, load_encoder
from capvet.models.validators import Pair, judge_stored
from capvet.models.validators.calibrated import CalibratedValidator
from capvet.models.validators.calibration import Calibration
from capvet.pictures.facts import HashingStore
from tests.tiny_siglip import WIDTH, write_tiny_siglip

CAPTIONS = [
    "A kite.",
    "A dog runs in a park. The sky is clear. It is a warm day.",
    "A man rides a horse; two dogs follow him.",
    "a long and winding road " * 6,
]


class AsOnGpu(Backend):
    """Gets a GPU's batches, which the CPU then runs."""

    is_gpu = True

    def resolved(self):
        return Backend(self.device, self.precision)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """With a calibration, so that its regions count."""
    folder = write_tiny_siglip(tmp_path_factory.mktemp("model"))
    averages = np.random.default_rng(0).normal(0, 0.1, (2, WIDTH)).tolist()
    digest = load_encoder(folder).checkpoint.digest
    calibration = Calibration("tiny", digest, (3, 4, 0, 1, 2, 0), *averages)
    (folder / "calibration.json").write_text(json.dumps(dataclasses.asdict(calibration)))
    return folder


@pytest.fixture(scope="module")
def images(tmp_path_factory, examples):
    folder = tmp_path_factory.mktemp("images")
    for number, size in enumerate([(1600, 1200), (640, 480), (1000, 2100)], 1):
        scene = Image.open(examples / f"images/scene-0{number}.png").convert("RGB")
        scene.resize(size).save(folder / f"{number}.jpg")
    return folder


@pytest.fixture
def pairs(images):
    return [Pair(file.read_bytes(), text) for file in sorted(images.iterdir()) for text in CAPTIONS]


def uncached(model, tmp_path, backend=Backend("cpu", "int8")):
    cache = ResultCache(tmp_path / "nothing", 0)
    return SiglipEncoder(load_encoder(model).checkpoint, cache, backend)


def test_a_match_depends_on_no_batch(model, pairs, tmp_path):
    encoder = uncached(model, tmp_path)
    validator = CalibratedValidator(encoder)
    alone = [validator.judge([pair])[0] for pair in pairs]
    assert len({verdict.match for verdict in alone}) == len(pairs)
    assert validator.judge(pairs[::-1]) == alone[::-1]

    matches = pytest.approx([verdict.match for verdict in alone], abs=1e-3)
    on_gpu = CalibratedValidator(uncached(model, tmp_path, AsOnGpu("cpu", "int8")))
    assert [verdict.match for verdict in on_gpu.judge(pairs)] == matches
    files, captions = zip(*pairs, strict=True)
    for_training = validator.weakest(encoder.images(files), captions)
    assert [1 / (1 + np.exp(-clause.logit)) for clause in for_training] == matches


def test_match_and_hashes_depend_on_no_other_model(model, images, tmp_path):
    validator = CalibratedValidator(uncached(model, tmp_path))

    class LookingCloser:
        def judge(self, pairs):
            for picture, _ in pairs:
                picture.square(384, Image.Resampling.BICUBIC), picture.at_least(1024)
            return validator.judge(pairs)

    names = sorted(file.name for file in images.iterdir())
    stores = [HashingStore(Location.of(images)) for _ in range(3)]
    plain, closer, _ = (
        judge_stored(each, store, names, CAPTIONS[:3])
        for each, store in zip((validator, LookingCloser(), None), stores, strict=True)
    )
    assert plain == closer
    assert stores[0].facts == stores[1].facts == stores[2].facts
    assert stores[0].facts["3.jpg"]["image_height"] == 2100


@pytest.mark.parametrize(("room", "seen_again"), [(10**6, 0), (0, 1)])
def test_a_second_run_encodes_nothing_though_regions_were_not_kept(
    model, images, tmp_path, monkeypatch, room, seen_again
):
    monkeypatch.setenv("CAPVET_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr("capvet.models.cache.BULKY_BYTES", room)

    def score(*captions):
        rows = (f"{number}.jpg,{caption}\n" for number, caption in enumerate(captions, 1))
        (corpus := tmp_path / "in.csv").write_text("image,caption\n" + "".join(rows))
        before, matching = usage.copy(), capvet.Matching(images=images, validator=model)
        fast, anew = capvet.Scoring(fast=True), capvet.Running(overwrite=True)
        capvet.score(corpus, tmp_path / "out", scoring=fast, matching=matching, running=anew)
        return pq.read_table(tmp_path / "out")["match"].to_pylist(), (usage - before)["images"]

    matches, encoded = score("a kite", "a dog", "a cat")
    assert encoded == 3
    assert score("A kite.", "a dog", "a cat") == (matches, 0)
    changed, encoded = score("a kite", "a dog", "a cow")
    assert (changed[:2], encoded) == (matches[:2], seen_again)
    assert changed[2] != matches[2]
