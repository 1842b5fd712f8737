import io
import json

import numpy as np
import pyarrow.parquet as pq
import pytest
from PIL import Image

import capvet


class SeesRed:
    def __init__(self, name="sees-red"):
        self.name = name

    def judge(self, pairs):
        red = [Image.open(io.BytesIO(image)).getpixel((0, 0))[0] > 0 for image, _ in pairs]
        return np.float32(
            [
                0.75 if is_red == ("red" in pair.caption) else 0.25
                for is_red, pair in zip(red, pairs, strict=True)
            ]
        )


class Answers:
    name = "fixed"

    def __init__(self, answers):
        self.judge = lambda pairs: answers


def test_a_job_uses_the_object_and_resumes_only_under_its_name(pictures, tmp_path):
    corpus, out = tmp_path / "captions.csv", tmp_path / "out"
    corpus.write_text("image,caption\nred.png,A red wall.\nblue.png,A red wall.\ncut.png,A wall.\n")
    capvet.score(corpus, out, matching=capvet.Matching(images=pictures, validator=SeesRed()))
    rows = pq.read_table(out).to_pydict()
    assert (rows["match"], rows["image_status"][2]) == ([0.75, 0.25, None], "unreadable")
    assert "sees-red" in json.dumps(json.loads((out / "_manifest.json").read_bytes())["settings"])
    with pytest.raises(capvet.InputError, match="holds another job"):
        capvet.score(corpus, out, matching=capvet.Matching(images=pictures, validator=SeesRed("2")))


@pytest.mark.parametrize(
    ("validator", "message"),
    [
        (7, "is of type int"),
        (Answers, "is of type type"),
        (SeesRed(name=None), "name is None"),
        (Answers([]), "gave 0 answers for 1 pairs"),
        (Answers(None), "gave 0 answers for 1 pairs"),
        (Answers([3.2]), "answered 3.2"),
        (Answers([float("nan")]), "answered nan"),
        (Answers(["yes"]), "answered 'yes'"),
    ],
)
def test_an_object_that_breaks_the_protocol_is_told_how(pictures, validator, message):
    with pytest.raises(capvet.InputError, match=message):
        capvet.check("A red wall.", image=pictures / "red.png", validator=validator)
