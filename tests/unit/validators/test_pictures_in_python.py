"""Pictures for `check`, data frames and pipelines. The endpoint says yes to the right colour."""

import apache_beam as beam
import numpy as np
import pandas as pd
import pytest
from apache_beam.testing.util import assert_that, equal_to
from PIL import Image

import capvet
from capvet.beam_jobs import FixCaptions, MatchImages
from capvet.pictures import decode

YES, NO = 0.875, 0.125


@pytest.fixture
def matching(pictures, endpoint):
    return capvet.Matching(images=pictures, validator=endpoint.url)


@pytest.mark.parametrize("mode", ["bytes", "RGB", "RGBA", "P", "CMYK", "HSV"])
def test_check_takes_bytes_or_a_pillow_image(pictures, endpoint, mode):
    file = pictures / "blue.png"
    image = file.read_bytes() if mode == "bytes" else Image.open(file).convert(mode)
    found = [capvet.check(c, image=image, validator=endpoint.url) for c in ("A blue box.", "Red.")]
    assert [each.match for each in found] == pytest.approx([YES, NO])


def test_a_pillow_image_is_turned_upright_as_its_file_is(tmp_path):
    class IsTall:
        name = "is-tall"

        def judge(self, pairs):
            return [float(decode(image)[1].size == (10, 20)) for image, _ in pairs]

    (exif := Image.Exif())[0x0112] = 6
    Image.new("RGB", (20, 10)).save(file := tmp_path / "turned.jpg", exif=exif)
    for image in (file, Image.open(file), Image.new("F", (10, 20))):
        assert capvet.check("A box.", image=image, validator=IsTall()).match == 1


def test_check_names_a_picture_that_it_cannot_use(pictures, endpoint):
    for image, message in [
        (b"not a picture", r"cannot be used \(unreadable\)"),
        (Image.open(pictures / "cut.png"), "cannot be decoded"),
        (np.zeros((4, 4, 3)), "ndarray.*fromarray"),
    ]:
        with pytest.raises(capvet.InputError, match=message):
            capvet.check("A box.", image=image, validator=endpoint.url)


def test_a_frame_is_matched_and_fixed(matching):
    captions = ["Image of a red box.", "A red box.", "A red box."]
    frame = pd.DataFrame({"file": ["red.png", "blue.png", None], "alt": captions}, index=[5, 5, 1])
    scored = capvet.score_frame(frame, image_column="file", matching=matching)
    assert scored["image_status"].tolist() == ["ok", "ok", "missing"]
    assert scored["match"].fillna(-1).tolist() == [YES, NO, -1]

    fixed = capvet.fix_frame(scored)
    assert list(fixed.columns) == [*scored.columns, "original_caption", "fixes"]
    assert (fixed["alt"].iloc[0], fixed["original_caption"].tolist()) == ("A red box.", captions)
    assert fixed["match"].fillna(-1).tolist() == [-1, NO, -1]
    assert fixed["ncam_vocabulary"].iloc[0] > scored["ncam_vocabulary"].iloc[0]
    assert scored["alt"].tolist() == captions

    again = capvet.fix_frame(fixed, image_column="file", matching=matching)
    assert list(again.columns) == list(fixed.columns)
    assert again["match"].fillna(-1).tolist() == [YES, NO, -1]
    assert again["original_caption"].tolist() == captions
    assert again["fixes"].map(len).tolist() == [1, 0, 0]


def test_a_frame_without_an_image_column_is_refused(matching):
    with pytest.raises(capvet.InputError, match=r"no image column.*image_column"):
        capvet.score_frame(pd.DataFrame({"caption": ["A box."]}), matching=matching)


def test_a_pipeline_keeps_no_verdict_on_an_old_wording(matching):
    def outline(row):
        return row["caption"], row["match"], "source_match" in row

    rows = [{"image": "red.png", "caption": c} for c in ("Image of a red box.", "A blue box.")]
    with beam.Pipeline("FnApiRunner") as pipeline:
        fixed = pipeline | beam.Create(rows) | MatchImages(matching) | FixCaptions()
        again = fixed | "Again" >> MatchImages(matching)
        for name, found, match in (("fixed", fixed, None), ("again", again, YES)):
            expected = [("A red box.", match, False), ("A blue box.", NO, False)]
            assert_that(found | name >> beam.Map(outline), equal_to(expected), f"check {name}")
