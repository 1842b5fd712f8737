"""``fix --unsafe`` cuts what a picture lacks, and stores verdicts on the new text."""

import json
import shutil

import pandas as pd
import pyarrow.parquet as pq
import pytest

import capvet
from tests.unit.validators.conftest import _completion

CAPTIONS = {
    "The image shows a surfer in a hat and a wetsuit. The hat is red.": "A surfer in a wetsuit.",
    "A boat floats on a lake.": "A boat floats on a lake.",
    "A kite flies.": "A kite flies.",
}


@pytest.fixture
def matching(endpoint, pictures):
    """With a model that sees everything but hats and kites."""
    reply = endpoint.reply

    def sees(path, body):
        if not body:
            return reply(path, body)
        question = body["messages"][0]["content"][1]["text"].lower()
        is_claim = '"' not in question
        yes = 0.125 if is_claim and (" hat" in question or " kite" in question) else 0.875
        return 200, _completion({"Yes": yes, "No": 1 - yes}), {}

    endpoint.reply = sees
    return capvet.Matching(images=pictures, validator=endpoint.url, details=True)


def score(captions, matching, out):
    rows = (json.dumps({"image": "red.png", "caption": caption}) for caption in captions)
    (corpus := out.with_suffix(".jsonl")).write_text("\n".join(rows))
    capvet.score(corpus, out, matching=matching, scoring=capvet.Scoring(fast=True))
    return out


def test_the_fixed_folder_is_true_of_the_new_text(matching, pictures, tmp_path):
    scored = score(CAPTIONS, matching, tmp_path / "scored")
    assert "details.phrase" in capvet.fix(scored, tmp_path / "fixed", unsafe=True).rules
    rows = pq.read_table(tmp_path / "fixed")
    assert rows["caption"].to_pylist() == list(CAPTIONS.values())
    assert rows["original_caption"].to_pylist() == list(CAPTIONS)
    assert ["false_detail" in each for each in rows["problems"].to_pylist()] == [False, False, True]
    fresh = pq.read_table(score(CAPTIONS.values(), matching, tmp_path / "fresh"))
    for name in ("match", "match_details", "match_claims", "problems"):
        assert rows[name] == fresh[name]
    assert "what this phrase names" in (tmp_path / "fixed/_report.html").read_text("utf-8")
    assert capvet.fix(tmp_path / "fixed", tmp_path / "twice", unsafe=True).changed == 0

    moved = shutil.move(pictures, tmp_path / "moved")
    with pytest.raises(capvet.InputError, match=r"does not exist\. Give `images=`"):
        capvet.fix(scored, tmp_path / "lost", unsafe=True)
    capvet.fix(scored, tmp_path / "found", unsafe=True, matching=capvet.Matching(images=moved))
    assert pq.read_table(tmp_path / "found")["caption"] == rows["caption"]


def test_a_frame_and_one_caption_get_the_same_fixes(matching, pictures):
    text, expected = next(iter(CAPTIONS.items()))
    options = {"validator": matching.validator, "details": True, "fix": True, "unsafe": True}
    checked = capvet.check(text, image=pictures / "red.png", **options)
    frame = pd.DataFrame({"image": ["red.png"], "caption": [text]})
    fixed = capvet.fix_frame(frame, unsafe=True, matching=matching)
    assert checked.caption == fixed["caption"][0] == expected
    assert fixed["match_details"][0] == pytest.approx(checked.match_details)
