"""The verdicts in exports, gates, summaries and fixes. Each caption here has a set verdict."""

import dataclasses
import json
from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq
import pytest

import capvet
from capvet.models.validators import Verdict
from capvet.schemas.columns.details import CheckedClaim

TRUE = "A bus stands on a road."
FALSE = "A long blue bus stands on a wide road beside a tall stone church."
OTHER = "A brown dog runs along a sandy beach beside two children with a red kite."
UNREAD = "A bus stands on a road beside a tall church."
POOR = "Image of a blue bus on a road."
#: The pictures are blank.
CLEAN = {"clean": True, "allow": ["guidelines", "bad_picture"]}
FAST = capvet.Scoring(fast=True)


class Matches:
    name = "matches"

    def judge(self, pairs):
        return [0.1 if "dog" in caption else 0.9 for _, caption in pairs]


class Details:
    """It doubts "blue" except in the blue picture, and takes the green one for a chart."""

    def __init__(self, validator, pictures):
        self.identity = {"name": "details"}
        self._validator = validator
        self._names = {file.read_bytes(): file.stem for file in pictures.iterdir()}

    def judge(self, pairs):
        return list(map(self._verdict, pairs, self._validator.judge(pairs)))

    def _verdict(self, pair, verdict):
        name, at = self._names.get(pair.image), pair.caption.find("blue")
        if name == "green":
            return Verdict(verdict.match, image_kind="chart", details_status="unsupported_kind")
        if pair.caption == UNREAD:
            found = None, None, "no_answer"
        elif verdict.match < 0.5:
            found = verdict.match, (), "other_picture"
        elif at >= 0 and name != "blue":
            found = 0.2, (CheckedClaim("color", at, at + 4, 0.2),), "checked"
        else:
            found = 0.9, (CheckedClaim("object", 2, 5, 0.9),), "checked"
        return Verdict(verdict.match, "ok", None, "photo", *found)


@pytest.fixture
def matching(pictures, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(
        "capvet.models.validators.rows.with_details",
        lambda validator, *_: Details(validator, pictures),
    )
    return capvet.Matching(images=pictures, validator=Matches(), details=True)


@pytest.fixture
def score(matching):
    def run(rows, out="scored", columns=("image", "caption"), **settings):
        pd.DataFrame(rows, columns=columns).to_csv(f"{out}.csv", index=False)
        return capvet.score(f"{out}.csv", out, scoring=FAST, **{"matching": matching, **settings})

    return run


def exported(*columns, folder="scored", **settings):
    capvet.export(folder, "out.parquet", overwrite=True, **settings)
    rows = pq.read_table("out.parquet").to_pylist()
    return [row["caption"] if not columns else tuple(map(row.get, columns)) for row in rows]


def test_the_best_of_a_picture_goes_by_truth_and_then_by_the_column(score, caplog):
    order = [TRUE, UNREAD, FALSE, OTHER, ""]
    for at, best in enumerate(order[:-1]):
        score([("red.png", caption) for caption in reversed(order[at:])], f"from-{at}")
        caplog.clear()
        assert exported(folder=f"from-{at}", best_per_image="usefulness") == [best]
        assert ("probably false" in caplog.text) == (best in (FALSE, OTHER))
    usefulness = dict(exported("caption", "usefulness", folder="from-0"))
    assert usefulness[TRUE] < usefulness[UNREAD] < min(usefulness[FALSE], usefulness[OTHER])


def test_the_top_share_takes_false_captions_last_and_does_not_pass_over_charts(score):
    score([("red.png", OTHER), ("red.png", FALSE), ("red.png", TRUE), ("green.png", UNREAD)])
    assert exported(top={"usefulness": 0.5}) == [TRUE, UNREAD]
    assert exported(top={"usefulness": 0.25}) == [UNREAD]


def test_of_equal_captions_the_true_one_stays(score):
    score([("red.png", FALSE), ("blue.png", FALSE), ("green.png", TRUE), ("red.png", TRUE)])
    assert exported("image", unique="corpus") == [("blue.png",), ("green.png",)]


def test_an_abstention_is_clean_but_reaches_no_minimum_and_both_are_said(score, cli):
    result = score([("red.png", TRUE), ("red.png", FALSE), ("green.png", FALSE)])
    assert result.summary.image_kinds == {"photo": 2, "chart": 1}
    assert result.summary.details_statuses == {"checked": 2, "unsupported_kind": 1}
    assert result.summary.unsupported_kinds == {"chart": 1}
    assert exported("image", **CLEAN) == [("red.png",), ("green.png",)]
    assert exported(minimum={"details": 0.5}) == [TRUE]
    said = cli("export", "scored", "--clean", "--allow", "bad_picture", "--out", "a.csv").stderr
    assert "not checked (1 unsupported_kind) count as clean" in said
    said = cli("export", "scored", "--min", "details=0.5", "--out", "b.csv").stderr
    assert "(1 unsupported_kind) fail --min" in said


def test_the_gate_counts_a_false_row_once_and_no_unchecked_one(score):
    rows = [("red.png", each) for each in (TRUE, FALSE, OTHER, UNREAD, POOR)]
    result = score([*rows, ("green.png", FALSE), ("gone.png", FALSE)])
    assert [(each.line, each.rule, each.words[0]) for each in result.violations()] == [
        (3, "false_detail", "blue"),
        (4, "other_picture", OTHER),
        (6, "false_detail", "blue"),
        (6, "vocabulary.image-of", "Image of"),
    ]
    assert result.violating == 3
    capvet.export("scored", "faults.sarif")
    [run] = json.loads(Path("faults.sarif").read_bytes())["runs"]
    rules = [each["ruleId"] for each in run["results"]]
    assert rules == ["false_detail", "other_picture", "false_detail"]
    assert score(rows, "unchecked", matching=None).violating == 1


def test_a_baseline_excuses_a_falsehood_only_if_it_has_that_one(score):
    rows = [("red.png", FALSE), ("red.png", POOR)]
    score(rows, "unchecked", matching=None)
    checked = score(rows, "checked", baseline="unchecked")
    assert (checked.violating, checked.known) == (2, 0)
    later = score([*rows, ("red.png", OTHER)], "later", baseline="checked")
    assert ([each.rule for each in later.violations()], later.known) == (["other_picture"], 2)


def test_a_sites_to_do_list_has_the_false_alt_texts(matching, pictures):
    (pictures / "index.html").write_text(f'<img src="red.png" alt="{FALSE}">')
    result = capvet.score(pictures / "index.html", "site", scoring=FAST, matching=matching)
    assert [(each.rule, each.wcag) for each in result.violations()] == [("false_detail", "1.1.1")]
    page = Path("site/_report.html").read_text("utf-8")
    assert "These are all that the gate counts: 1 on 1 page" in page
    assert "“blue”: The picture does not bear this out." in page


def test_a_fix_judges_again_or_drops_both_columns(score, matching):
    names = ("caption", "image_kind", "details_status")
    score([("green.png", POOR), ("red.png", POOR), ("red.png", TRUE)])
    only_files = capvet.Matching(images=matching.images, validator="none")
    capvet.fix("scored", "renewed", matching=matching)
    capvet.fix("scored", "cleared", matching=only_files)
    fixed = "A blue bus on a road."
    assert exported(*names, folder="renewed") == [
        (fixed, "chart", "unsupported_kind"),
        (fixed, "photo", "checked"),
        (TRUE, "photo", "checked"),
    ]
    assert not set(names[1:]) & set(pq.read_table("cleared").column_names)


def test_a_sources_own_columns_keep_their_names(score, matching):
    columns = ("image", "caption", "image_kind", "details_status")
    row = ("green.png", POOR, "scan", "unsupported_kind")
    names = (*columns[2:], "capvet_image_kind", "capvet_details_status")
    expected = (*row[2:], "chart", "unsupported_kind")
    result = score([row, ("red.png", TRUE, *row[2:])], columns=columns)
    assert exported(*names)[0] == expected
    assert result.summary.abstentions == {"unsupported_kind": 1}
    frame = capvet.score_frame(
        pd.DataFrame([row], columns=columns), scoring=FAST, matching=matching
    )
    assert tuple(frame.loc[0, list(names)]) == expected
    fixed = capvet.fix_frame(frame, scoring=FAST)
    assert fixed.loc[0, list(names)].fillna("null").tolist() == [*expected[:3], "null"]


def test_clean_triplets_have_no_false_anchor(matching, examples):
    matching = dataclasses.replace(matching, images=examples / "images")
    recipe = capvet.Recipe(kinds=("random",))
    pd.read_csv(examples / "captions.csv").iloc[::5].to_csv("corpus.csv", index=False)
    capvet.build("corpus.csv", "pairs", recipe=recipe, scoring=FAST, matching=matching)
    pairs = pq.read_table("pairs").to_pandas()
    assert set(pairs.image_kind) == {"photo"}
    false = set(
        pairs.query("label and match_details < 0.5")[["image", "caption"]].itertuples(False)
    )
    every = exported("image", "caption", folder="pairs", triplets=True)
    clean = exported("image", "caption", folder="pairs", triplets=True, **CLEAN)
    assert false & set(every)
    assert clean == [each for each in every if each not in false]
