"""``capvet compare`` against pandas and SciPy, on groups whose scores the tests choose."""

import json

import numpy as np
import pytest
from scipy import stats

import capvet
from capvet.report.comparing import scan
from capvet.report.comparing.intervals import Mean, moments
from tests.support import ROOT
from tests.unit.report.folders import scored_rows, store_rows

CLEAN, FAULTY = "A dog runs across a field.", "Image of a dog that runs across a field."
VERSION_1 = ROOT / "tests/unit/project/stored/1"


@pytest.fixture
def folder(tmp_path):
    def make(name, usefulness, images=None, caption=CLEAN, source=None, **settings):
        images = [f"{n}.jpg" for n in range(len(usefulness))] if images is None else images
        captions = [caption] * len(usefulness) if isinstance(caption, str) else caption
        rows = scored_rows(captions, source, usefulness=usefulness, image=images)
        return store_rows(tmp_path / name, rows, **settings)

    return make


def scores(count, mean=0.5, seed=0):
    return np.random.default_rng(seed).normal(mean, 0.1, count).astype(np.float32)


@pytest.mark.parametrize("bucket_rows", [10**6, 7])
def test_a_paired_difference_is_student_s(folder, monkeypatch, bucket_rows):
    monkeypatch.setattr(scan, "_BUCKET_ROWS", bucket_rows)
    low, high = scores(40), scores(40, 0.6, seed=1)
    high[:3] = low[:3]
    names = [f"{n}.jpg" for n in range(40)]
    result = capvet.compare([folder("low", low), folder("high", high[::-1], names[::-1])])
    (duel,) = result.duels
    lead = duel.scores["usefulness"]
    assert (duel.first, duel.shared, duel.paired, lead.better) == ("high", 40, True, "high")
    expected = stats.ttest_rel(high, low).confidence_interval()
    assert (lead.difference.low, lead.difference.high) == pytest.approx(expected, rel=1e-4)
    assert (lead.wins, lead.ties, lead.losses) == ((high > low).sum(), 3, (high < low).sum())
    assert lead.win_rate.value == pytest.approx((lead.wins + 1.5) / 40)
    assert result.groups[0].scores["usefulness"].value == pytest.approx(high.mean())
    assert (result.best, result.verdict) == (("high",), "high is better than low on usefulness.")


def test_only_shared_pictures_decide_a_paired_difference(folder):
    shared = scores(30, 0.3)
    easy_too = folder("easy-too", np.append(shared - 0.05, scores(100, 0.8)))
    result = capvet.compare([easy_too, folder("hard-only", shared)])
    assert result.verdict == (
        "hard-only is better than easy-too on usefulness, going by the 30 pictures that they share."
    )
    assert [
        (each.name, each.pictures, each.scores["usefulness"].value) for each in result.groups
    ] == [
        ("hard-only", 30, pytest.approx(shared.mean())),
        ("easy-too", 30, pytest.approx(shared.mean() - 0.05)),
    ]
    assert (result.basis.pictures, result.basis.left_out) == (30, 100)


@pytest.mark.parametrize("seed", range(6))
def test_every_difference_is_that_of_the_means_shown(folder, monkeypatch, tmp_path, seed):
    monkeypatch.setattr(scan, "_BUCKET_ROWS", 50)
    random, folders = np.random.default_rng(seed), []
    for name in "abc"[: 2 + seed % 2]:
        images = [f"{n}.jpg" for n in random.integers(0, 20 * 4 ** (seed // 2), 60)]
        captions = random.choice([CLEAN, FAULTY, ""], 60).tolist()
        match = [value if value > 0.2 else None for value in random.random(60)]
        rows = scored_rows(captions, image=images, match=match)
        folders.append(store_rows(tmp_path / name, rows))
    result = capvet.compare(folders, out=tmp_path / "page.html")
    means = {group.name: group.scores for group in result.groups}
    for duel in result.duels:
        assert duel.scores["usefulness"].difference.value >= 0
        for score, lead in duel.scores.items():
            expected = means[duel.first][score].value - means[duel.second][score].value
            assert lead.difference.value == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("nothing", ["", None, "dog " * 3000])
@pytest.mark.parametrize("written", [0, 10])
def test_a_caption_without_scores_loses(cli, tmp_path, nothing, written):
    full = "A brown dog with a red collar jumps over a fallen log in a snowy forest."
    captions = {"sparse": [full] * written + [nothing] * (50 - written), "plain": [CLEAN] * 50}
    folders = [store_rows(tmp_path / name, scored_rows(own)) for name, own in captions.items()]
    result = capvet.compare(folders)
    lead = result.duels[0].scores["usefulness"]
    assert (result.best, lead.wins, lead.losses) == (("plain",), 50 - written, written)
    expected = capvet.check(full, scoring=capvet.Scoring(fast=True)).usefulness * written / 50
    assert result.groups[1].scores["usefulness"].value == pytest.approx(expected, abs=1e-6)
    assert "plain is better" in cli("compare", *folders, "--out", tmp_path / "page.html").stdout
    status = "too long" if nothing else "empty"
    assert f'<b class="bad">{status}</b>' in (tmp_path / "page.html").read_text("utf-8")


def test_groups_without_shared_pictures_are_compared_by_their_means(folder):
    one, other = scores(50, 0.6), scores(50, seed=1)
    names = ["0.jpg", *(f"other-{n}.jpg" for n in range(49))]
    result = capvet.compare([folder("a", one), folder("b", other, names)])
    (duel,) = result.duels
    assert (duel.shared, duel.paired, duel.scores["usefulness"].better) == (1, False, "a")
    assert duel.scores["usefulness"].difference.value == pytest.approx(one.mean() - other.mean())
    assert "may come from the pictures" in result.cautions[0]


def test_rows_without_pictures_pair_only_with_themselves(folder):
    none = [None] * 12
    first, same = (folder(name, scores(12), none) for name in ("first", "same"))
    other = folder("other", scores(12), none, FAULTY)
    shared = {(d.first, d.second): d.shared for d in capvet.compare([first, same, other]).duels}
    assert shared == {("first", "other"): 0, ("first", "same"): 12, ("other", "same"): 0}


def test_repeating_a_picture_s_caption_adds_no_certainty(folder):
    names = [f"{n}.jpg" for n in range(20)]
    once, often = folder("once", scores(20)), folder("often", np.tile(scores(20), 5), names * 5)
    one, other = (group.scores["usefulness"] for group in capvet.compare([once, often]).groups)
    assert (one.low, one.high) == pytest.approx((other.low, other.high))


def test_intervals_hold_the_truth_95_times_in_100():
    random, held = np.random.default_rng(0), np.zeros(2)
    for _ in range(1000):
        counts = random.integers(1, 6, 40).astype(float)
        totals = counts * random.beta(2, 3, 40)  # a picture's captions all score alike
        mean = Mean.of(np.sum(moments(totals, counts), axis=1))
        held += [
            found.low <= 0.4 <= found.high for found in (mean.as_score(), mean.as_difference(1))
        ]
    assert held / 1000 == pytest.approx(0.95, abs=0.02)


@pytest.mark.parametrize(
    ("pictures", "means", "verdict"),
    [
        (9, (0.7, 0.3), "There are too few pictures to tell which is better: it takes 10."),
        (30, (0.51, 0.5), "The difference in usefulness is too small to tell."),
        (30, (0.7, 0.5, 0.3), "g0 is better than every other on usefulness."),
        (30, (0.7, 0.68, 0.3), "g0 leads on usefulness, but not clearly over g1."),
    ],
)
def test_the_verdict_claims_no_more_than_the_intervals(folder, pictures, means, verdict):
    folders = [folder(f"g{n}", scores(pictures, mean, n)) for n, mean in enumerate(means)]
    assert capvet.compare(folders).verdict == verdict


def test_a_sure_but_negligible_difference_makes_no_winner(folder):
    result = capvet.compare([folder("a", scores(30) + 0.0002), folder("b", scores(30))])
    assert result.verdict == "The difference in usefulness is too small to matter."


def test_the_rules_that_differ_most_come_first(folder):
    mixed = folder("mixed", scores(40), caption=[FAULTY] * 30 + [CLEAN.lower()] + [CLEAN] * 9)
    first, *_, last = capvet.compare([folder("clean", scores(40, 0.6)), mixed]).rules
    assert (first.shares, first.clear) == ({"clean": 0, "mixed": 0.75}, True)
    assert (last.shares, last.clear) == ({"clean": 0, "mixed": 0.025}, False)


@pytest.mark.parametrize("bucket_rows", [10**6, 7])
def test_rules_are_counted_on_the_shared_pictures_each_once(folder, monkeypatch, bucket_rows):
    monkeypatch.setattr(scan, "_BUCKET_ROWS", bucket_rows)
    shared, own = [f"{n}.jpg" for n in range(20)], [f"own-{n}.jpg" for n in range(80)]
    captions = [CLEAN] * 20 + [FAULTY] * 83
    wide = folder("wide", scores(103), [*shared, *shared[:1] * 3, *own], captions)
    narrow = folder("narrow", scores(20), shared, [FAULTY] * 10 + [CLEAN] * 10)
    for gap in (rules := capvet.compare([wide, narrow]).rules):
        assert gap.shares == pytest.approx({"wide": 0.75 / 20, "narrow": 0.5})
    assert rules


def test_many_values_of_a_column_are_all_listed_and_the_largest_get_duels(folder, cli):
    values = [None, *range(40), *(list(range(8)) * 12)]
    made = folder("site", scores(len(values)), source={"meta.page": values})
    result = capvet.compare(made, by="meta.page")
    assert {group.name for group in result.groups} == {"(no value)", *map(str, range(40))}
    assert {n for duel in result.duels for n in (duel.first, duel.second)} == set("01234567")
    assert result.verdict.startswith("Of the 8 largest groups, ")
    assert "the best and the worst of 41" in cli("compare", made, "--by", "meta.page").stdout


def test_what_makes_it_unfair_is_said(folder):
    off = folder("off", scores(12), sample=12, scoring={"config": {"disable": ["color"]}})
    result = capvet.compare([off, folder("gaps", scores(12), caption=["", *[CLEAN] * 11])])
    assert ["ncam_color" in each.scores for each in sorted(result.groups, key=str)] == [True, False]
    assert "ncam_color" not in result.duels[0].scores
    said = " ".join(result.cautions)
    for words in ("different versions, configs", "Only a sample", "1 row in gaps had no scores"):
        assert words in said


def test_a_folder_of_version_1_is_ranked_without_usefulness(folder, cli, tmp_path):
    done = cli("compare", VERSION_1 / "scores", folder("new", scores(12)), "--out", tmp_path / "p")
    assert done.returncode == 0
    assert "no usefulness for scores, so the groups are ranked by ncam_mean" in done.stderr
    assert (
        "Run `capvet score`" in cli("compare", VERSION_1 / "scores", "--by", "origin_file").stderr
    )


def test_folders_of_one_name_are_told_apart_and_json_is_all_that_is_printed(folder, cli, tmp_path):
    folders = [
        folder(f"{name}/scored", scores(12, mean)) for name, mean in (("a", 0.6), ("b", 0.4))
    ]
    done = cli("compare", *folders, "--json", "--out", tmp_path / "page.html")
    assert json.loads(done.stdout)["best"] == ["a/scored"]
    assert "a/scored is better than b/scored" in (tmp_path / "page.html").read_text("utf-8")


def test_the_page_prefers_the_pictures_that_are_there(folder, examples, tmp_path):
    names = [*(f"gone-{n}.png" for n in range(200)), "scene-01.png"]
    folders = [folder(name, scores(201, seed=n), names) for n, name in enumerate("ab")]
    capvet.compare(folders, out=tmp_path / "page.html", images=examples / "images")
    first = (tmp_path / "page.html").read_text("utf-8").split('class="card exhibit"')[1]
    assert 'alt="The picture scene-01.png"' in first


def test_a_name_stays_text_in_the_table(folder, cli):
    made = folder("a", scores(24), source={"model": ["\x1b[2Jone\n", "two"] * 12})
    assert "\x1b" not in cli("compare", made, "--by", "model").stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["a"], "Give two or more folders of scores, or one with --by"),
        (["a", "a"], "is given twice"),
        (["a", VERSION_1 / "pairs"], "Give a scores folder"),
        (["a", "--by", "MODLE"], "Did you mean 'model'?"),
        (["a", "--by", "zzz"], "It has: row_id, id, image, caption, model"),
        (["a", "--by", "findings"], "give one of text or numbers"),
        (["a", "--by", "model"], "Only m has captions to compare"),
        (["a", "b", "--images", "typo"], "--images is typo, which does not exist"),
        (["a", "b", "--out", "notes.html"], "notes.html exists"),
        (["a", "b", "--out", "a/_summary.json"], "_summary.json"),
    ],
)
def test_a_mistake_is_one_line_and_harms_nothing(
    folder, cli, tmp_path, monkeypatch, arguments, message
):
    monkeypatch.chdir(tmp_path)
    for name, caption in (("a", CLEAN), ("b", CLEAN)):
        folder(name, scores(3), caption=caption, source={"model": ["m"] * 3})
    (tmp_path / "notes.html").write_text("mine")
    before = {file: file.read_bytes() for file in tmp_path.rglob("*.*")}
    done = cli("compare", *arguments)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert message in done.stderr
    assert {file: file.read_bytes() for file in tmp_path.rglob("*.*")} == before


def test_the_verdict_says_when_the_more_useful_group_is_less_true(tmp_path):
    def checked(name, usefulness, details):
        rows = scored_rows(
            [CLEAN] * 32,
            usefulness=scores(32, usefulness),
            match_details=[*scores(30, details), None, None],
            match_claims=[[]] * 30 + [None] * 2,
            details_status=["checked"] * 30 + ["unsupported_kind"] * 2,
        )
        return store_rows(tmp_path / name, rows)

    plain = checked("plain", 0.4, 0.6)
    result = capvet.compare([checked("rich", 0.6, 0.3), plain])
    assert result.verdict == (
        "rich is better than plain on usefulness, "
        "but rich is less likely than plain to be true in detail."
    )
    assert result.groups[1].scores["match_details"].value == pytest.approx(scores(30, 0.6).mean())
    assert "The details of 4 rows in rich and plain could not be checked" in result.cautions[0]
    assert "but" not in capvet.compare([checked("best", 0.6, 0.7), plain]).verdict
