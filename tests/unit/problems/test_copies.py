"""Copies of a picture: how they are found, and what score, build, audit and export do with them."""

import io
import random

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from PIL import Image, ImageDraw

import capvet
from capvet.beam_jobs.jobs.build import job
from capvet.pictures import facts
from capvet.pictures.copies import HASHES, copy_groups
from capvet.pictures.decoding import decode_reduced
from tests.support import manifest_of, rows_of

THINGS = "dog cat horse boat kite train clock bench vase bear truck piano".split()  # noqa: SIM905
RANDOM = capvet.Recipe(kinds=("random",), splits=(1, 1, 1))


def files(images):
    return capvet.Matching(images=images, validator="none")


def groups_of(pictures):
    rows = [dict(zip(HASHES, facts.hashes_of(each), strict=True)) for each in pictures]
    return copy_groups([pa.Table.from_pylist(rows)]).tolist()


def smaller(picture):
    picture.reduce(2).save(file := io.BytesIO(), "JPEG", quality=75)
    return Image.open(file)


def screenshot(seed):
    words = random.Random(seed).choices(THINGS, k=24)
    page = Image.new("RGB", (800, 600), "white")
    ImageDraw.Draw(page).rectangle((0, 0, 800, 60), "navy")
    ImageDraw.Draw(page).rectangle((0, 60, 150, 600), "lightgray")
    text = "\n".join(" ".join(words[start::3]) for start in range(3))
    ImageDraw.Draw(page).text((180, 100), text, "black", font_size=18)
    return page


def test_screenshots_that_hash_alike_are_told_apart_and_their_copies_found():
    pages = list(map(screenshot, range(20)))
    assert len({facts.hashes_of(page)[0] for page in pages}) < len(pages)
    groups = groups_of([*pages, *map(smaller, pages)])
    assert groups[:20] == groups[20:] and len(set(groups)) == 20


def test_a_product_in_another_colour_is_another_picture(photo):
    grey, black = photo(0).convert("L"), Image.new("L", photo(0).size)
    red, blue = Image.merge("RGB", (grey, black, black)), Image.merge("RGB", (black, black, grey))
    assert len(set(groups_of([red, blue]))) == 2


@pytest.mark.parametrize("seed", range(3))
def test_the_groups_are_those_that_were_planted_however_often_one_repeats(seed):
    draw = np.random.default_rng(seed)
    planted = np.concatenate([np.zeros(1500, int), draw.integers(1, 400, 1500)])
    bits = (draw.random((400, 1024)) < 0.5)[planted] ^ (draw.random((3000, 1024)) < 0.015)
    prints = [row.tobytes().hex() + "00" * 48 for row in np.packbits(bits, axis=1)]
    rows = pa.table([[*draw.integers(2**62, size=400)[planted], None], [*prints, None]], HASHES)
    *found, unhashed = copy_groups([rows[:1000], rows[1000:]])
    assert unhashed == -1
    assert len(set(found)) == len(set(planted)) == len(set(zip(found, planted, strict=True)))


def test_a_duplicate_has_the_picture_and_the_caption_of_an_earlier_row(corpus, images, tmp_path):
    first = corpus([("0.png", "A dog runs."), ("1.png", "A dog runs."), ("no.png", "A dog runs.")])
    rows = [("0-copy.jpg", "the DOG runs"), ("0-copy.jpg", "A cat runs."), ("no.png", "Dog runs")]
    second = corpus([*rows, ("0.png", "Image of a dog runs.")], "more.csv")
    for inputs in ([first], [first, second]):
        capvet.score(inputs, out := tmp_path / "out", duplicates=True, matching=files(images))
    rows = pd.read_parquet(out, dtype_backend="pyarrow")
    assert list(pd.factorize(rows.image_group)[0]) == [0, 1, 2, 0, 0, 2, 0]
    ids = list(rows.row_id)
    assert list(rows.duplicate_of.fillna("")) == ["", "", "", ids[0], "", ids[2], ""]
    assert list(rows.image_width.fillna(0)) == [240, 240, 0, 160, 160, 0, 240]
    assert ["duplicate" in each for each in rows.problems] == list(rows.duplicate_of.notna())

    capvet.fix(out, tmp_path / "fixed")
    fixed = pd.read_parquet(tmp_path / "fixed").iloc[-1]
    assert (fixed.duplicate_of, list(fixed.problems)) == (ids[0], ["duplicate"])


def test_without_pictures_a_name_stands_for_one(corpus, tmp_path):
    names = ["http://a/1", "http://a/2", "http://a/1", "", ""]
    capvet.score(corpus([(name, "A dog.") for name in names]), tmp_path / "out", duplicates=True)
    rows = pd.read_parquet(tmp_path / "out")
    assert list(rows.duplicate_of.fillna("")) == ["", "", rows.row_id[0], "", ""]


def test_a_picture_is_decoded_once(corpus, images, tmp_path, monkeypatch):
    decoded, where = [], "capvet.pictures.picture.decode_reduced"
    monkeypatch.setattr(where, lambda *args: decoded.append(args) or decode_reduced(*args))
    file = corpus([(f"{n % 3}.png", f"A {thing}.") for n, thing in enumerate(THINGS)])
    capvet.score(file, tmp_path / "scored", matching=files(images), duplicates=True)
    assert len(decoded) == 3
    capvet.build(file, tmp_path / "pairs", matching=files(images), recipe=RANDOM)
    assert len(decoded) == 6


@pytest.fixture
def twice(corpus):
    originals = [(f"{n}.png", f"A {thing}.") for n, thing in enumerate(THINGS)]
    copies = [(f"{n}-copy.jpg", f"The {THINGS[n]}.") for n in range(12)]
    return corpus(originals + copies)


def test_build_treats_copies_as_one_picture(twice, images, tmp_path, monkeypatch):
    monkeypatch.setattr(job, "BLOCK_CAPTIONS", 12)
    result = capvet.build(twice, out := tmp_path / "out", recipe=RANDOM, matching=files(images))
    rows = pd.read_parquet(out)
    by_picture = rows.groupby(rows.image.str.extract(r"(\d+)")[0])
    assert (by_picture[["split", "image_group"]].nunique() == 1).all(axis=None)
    assert rows.image.nunique() == 24 and rows.split.nunique() == 3
    assert sum(result.summary.images.values()) == rows.image_group.nunique() == 12
    assert not rows.label.all()
    for _, own in by_picture:
        assert set(own.caption[own.label]).isdisjoint(own.caption[~own.label])
    assert capvet.audit(out).shared_images == 0


def test_a_copy_of_a_held_out_picture_is_held_out(corpus, images, tmp_path):
    rows = [("0.png", "A dog.", "train"), ("0-copy.jpg", "A pup.", "test")]
    file = corpus([*rows, ("1.png", "A boat.", "train")])
    capvet.build(file, tmp_path / "out", matching=files(images))
    found = pd.read_parquet(tmp_path / "out").query("label")
    splits = {"0.png": "test", "0-copy.jpg": "test", "1.png": "train"}
    assert dict(zip(found.image, found.split, strict=True)) == splits


def test_audit_counts_copies_across_splits(cli, twice, images, tmp_path):
    capvet.build(twice, out := tmp_path / "out", recipe=RANDOM)
    rows = pd.read_parquet(out)
    parted = (rows.groupby(rows.image.str.extract(r"(\d+)")[0]).split.nunique() > 1).sum()
    assert parted and not capvet.audit(out, images=images).trusted
    assert f"more than one split: {parted}\n" in cli("audit", out, "--images", images).stdout
    with pytest.raises(capvet.InputError, match="has none of the pictures"):
        capvet.audit(out, images=out)


def test_exclude_leaves_out_the_copies_of_another_folder(corpus, twice, images, tmp_path):
    bench, out = tmp_path / "bench", tmp_path / "out.parquet"
    capvet.score(corpus([("3-copy.jpg", "A test.")], "b.csv"), bench, matching=files(images))
    capvet.score(twice, scored := tmp_path / "scored", matching=files(images))
    assert capvet.export(scored, out, exclude=bench, failing=True).excluded == 2
    assert list(pd.read_parquet(out).image) == ["3.png", "3-copy.jpg"]

    recipe = capvet.Recipe(kinds=("random",), exclude=bench)
    built = capvet.build(twice, pairs := tmp_path / "pairs", recipe=recipe, matching=files(images))
    assert built.summary.set_aside == {"the picture is in the excluded folder": 2}
    assert not {"3.png", "3-copy.jpg"} & set(rows_of(pairs)["image"].to_pylist())
    assert [manifest_of(pairs)[name] for name in ("read", "rejected")] == [24, 2]
    assert sorted(pd.read_parquet(pairs / "_rejects").line) == [5, 17]

    capvet.score(twice, blind := tmp_path / "blind")
    with pytest.raises(capvet.InputError, match=r"blind has no pictures to compare.*`images=`"):
        capvet.export(scored, tmp_path / "none.csv", exclude=blind)
    with pytest.raises(capvet.InputError, match="`exclude=` compares pictures"):
        capvet.build(twice, tmp_path / "none", recipe=recipe)
    held = capvet.export(
        blind, tmp_path / "tars", format="webdataset", images=images, exclude=bench
    )
    assert (held.written, held.excluded) == (22, 2)
