"""What each kind of page says, and what it must never hold."""

import base64
import dataclasses
import io
import re
import shutil
from collections import defaultdict
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from capvet import make_report
from capvet.ncam.guidelines import RULES
from capvet.report.pages.kinds import KIND_MEANINGS
from capvet.report.summaries import rankings
from capvet.schemas.columns.details import CheckedClaim
from capvet.schemas.columns.finding import Finding
from capvet.schemas.columns.pairs import KINDS
from capvet.schemas.results.evaluation import Estimate
from capvet.schemas.results.pair_summary import OVERALL, Audit, KindAudit
from capvet.schemas.results.score_summary import RuleTally
from capvet.schemas.results.training_summary import GuidelineTraining, KindAccuracy
from tests.unit.report import samples
from tests.unit.report.folders import scored_rows, store_rows


class Page(HTMLParser):
    """The report of a folder, parsed."""

    def __init__(self, folder):
        super().__init__()
        self.elements, self.text = [], ""
        self.html = Path(make_report(folder)).read_text("utf-8")
        self.feed(self.html)
        self.text = " ".join(self.text.split())

    def handle_starttag(self, tag, attrs):
        self.elements.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.text += data

    def all(self, name):
        return [attributes for tag, attributes in self.elements if tag == name]


@pytest.fixture
def page(tmp_path):
    return lambda *args, **options: Page(samples.store(tmp_path / "out", *args, **options))


@pytest.mark.parametrize(
    ("kind", "statements"),
    [
        (
            "scores",
            [
                "3 of 10 captions violate at least one",
                "2 records have no scores: empty.",
                "1 picture is marked as decorative",
                "4 of the 13 captions were changed by the fix",
                "The model sees A red car., not A r.",
                "Another 1 passes with a doubted claim.",
                "color A thing has a colour. 25.0% 28",
            ],
        ),
        (
            "labels",
            ["agree reliably on 1 of 3 questions", "−0.10 is the lowest agreement, on color"],
        ),
        (
            "pairs",
            ["wording alone gives away 1 kind", "object has only 3 false captions", "seed 7"],
        ),
        ("compliance", ["errs 25% less than the built-in", "built-in scorer: too few labels."]),
        ("validator", ["right 72.5% of the time", "+5.0 points against", "Epoch 3 of 4 was kept"]),
        ("evaluation", ["is right 60.0% of the time", "wrong: match 0.90"]),
    ],
)
def test_the_findings_are_in_plain_words(page, kind, statements):
    text = page(kind, samples.FULL[kind]("A red car.")).text
    assert [statement for statement in statements if statement not in text] == []


@pytest.mark.parametrize(
    ("error", "builtin_error", "verdict"),
    [
        (0.05, 0.04, "25% more than"),
        (0.038, 0.04, "about as much as"),
        (0, 0, "about as much as"),
        (0.1, 0, "more than"),
    ],
)
def test_a_model_that_is_no_better_says_so(page, error, builtin_error, verdict):
    summary = samples.compliance("", error, builtin_error)
    assert f"This model errs {verdict} the built-in scorer" in page("compliance", summary).text


@pytest.mark.parametrize("kind", samples.EMPTY)
def test_an_empty_folder_has_a_page_without_dead_links(page, kind):
    made = page(kind, samples.EMPTY[kind])
    ids = {f"#{attributes.get('id')}" for _, attributes in made.elements}
    assert {link["href"] for link in made.all("a")} <= ids
    assert not re.search(r"\b(None|nan)\b", made.text)


@pytest.mark.parametrize("kind", samples.FULL)
def test_markup_stays_text_and_nothing_is_fetched(page, examples, kind):
    made = page(kind, samples.FULL[kind](samples.MARKUP), examples / "images", samples.MARKUP)
    assert not made.all("blink")
    assert len(made.all("script")) == (kind == "scores") + bool(made.all("img"))
    assert "<script>window.ran=1</script>" in made.text
    assert not re.search("[\u202e\x00]", made.html)
    for _, attributes in made.elements:
        assert not any(name.startswith("on") for name in attributes)
        assert attributes.get("src", "data:").startswith("data:")
        assert attributes.get("href", "#").startswith(("#", "data:"))


#: Two sentences with no space between them.
RUN_ON = r"[a-z]\.[A-Z][a-z]+ "
NEAR, WIDE, OFF = Estimate(0.5, 0.45, 0.55), Estimate(0.5, 0.3, 0.7), Estimate(0.58, 0.55, 0.61)


def audited(page, shared=0, **kinds):
    lines = tuple(
        KindAudit(kind, 9, 0, 0, 9, {"length": found} if found else {}, ("length",) * leaks)
        for kind, found in kinds.items()
        for leaks in [bool(found) and (found.low > 0.6 or found.high < 0.4)]
    )
    audit = Audit(lines, None, shared, "splits", False)
    return page("pairs", dataclasses.replace(samples.pairs(""), audit=audit))


@pytest.mark.parametrize(
    ("kinds", "verdict"),
    [
        ({"color": NEAR, "count": NEAR, OVERALL: NEAR}, "the audit found no leak"),
        ({"color": WIDE, "count": None, OVERALL: NEAR}, "too few of any kind to rule out"),
        ({"random": NEAR, "color": None, "count": None}, "cannot rule out a leak in 2 of 3"),
        ({"color": OFF}, "cannot rule out a leak in 1 of 1"),
        ({"color": WIDE, "count": WIDE, OVERALL: Estimate(0.7, 0.65, 0.75)}, "gives away the"),
        ({"color": NEAR, "shared": 2}, "The audit found faults"),
    ],
)
def test_a_dataset_is_cleared_only_when_every_kind_is(page, kinds, verdict):
    made = audited(page, **kinds)
    assert verdict in made.text
    assert not re.search(RUN_ON, made.html)
    assert ('<em class="good">' in made.html) == ("no leak" in verdict)


def test_the_audit_explains_its_pooled_line_its_kinds_and_a_judge_below_chance(page):
    wrong = Estimate(0.2, 0.15, 0.25)
    text = audited(page, random=NEAR, color=wrong, count=NEAR, overall=NEAR).text
    assert "together without random" in text
    assert "it picks the false one, so its opposite is right 80% of the time" in text


@pytest.mark.parametrize(("held_out", "is_sent"), [(30, False), (3000, True)])
def test_the_reader_is_sent_to_audit_only_if_that_can_tell(page, held_out, is_sent):
    line = KindAudit("color", 90, 0, 0, 21, {"length": WIDE}, ())
    counts = {"positive": {"train": 9}, "color": {"train": 9000, "test": held_out}}
    counts = {kind: {"validation": 0, "test": 0} | splits for kind, splits in counts.items()}
    audit = Audit((line,), None, 0, "splits", True)
    made = page("pairs", dataclasses.replace(samples.pairs(""), counts=counts, audit=audit))
    assert ("capvet audit" in made.text) == is_sent
    assert f"about {line.more_pairs} more judged pairs would settle it" in made.text
    limits = [each["x1"] for each in made.all("line") if each["class"] == "limit"]
    assert limits == ["40.0%", "60.0%"]


def test_every_kind_of_pair_is_explained():
    assert set(KIND_MEANINGS) == set(KINDS)


def test_a_small_test_set_and_a_worse_network_are_named(page):
    summary = samples.compliance("", 0.05, 0.04)
    small = dataclasses.replace(summary, test=dataclasses.replace(summary.test, captions=21))
    text = page("compliance", small).text
    assert "Too few test captions to tell" in text
    assert (
        "did worse than the built-in scorer on the test captions, in error or in F1: succ" in text
    )


def test_a_model_without_networks_claims_nothing_and_keeps_to_one_scale(page):
    unused = GuidelineTraining("too few labels below 100 (4 to train on, 5 needed)")
    summary = samples.compliance("")
    guidelines = dict.fromkeys(summary.guidelines, unused)
    text = page("compliance", dataclasses.replace(summary, guidelines=guidelines)).text
    assert "No network is in use" in text
    assert "too few captions with a fault (4 to train on" in text
    assert "below 100" not in text


@pytest.mark.parametrize(
    ("pairs", "accuracy", "baseline", "verdict"),
    [
        (20, 1.0, 0.5, "Too few validation pairs"),
        (500, 0.7, 0.8, "70.0% of the time, less than the default one"),
        (500, 0.81, 0.8, "too small a difference to tell from luck"),
        (500, 0.51, None, "no better than a coin"),
    ],
)
def test_a_validator_claims_no_more_than_its_pairs_show(page, pairs, accuracy, baseline, verdict):
    kinds = dict.fromkeys(["positive", "color"], KindAccuracy(pairs, accuracy, baseline))
    assert (
        verdict in page("validator", dataclasses.replace(samples.validator(""), kinds=kinds)).text
    )


@pytest.mark.parametrize("disable", [["color"], [r.id for r in RULES if r.guideline == "color"]])
def test_a_guideline_that_is_switched_off_is_not_checked(page, disable):
    text = page("scores", samples.scores("A car."), scoring={"config": {"disable": disable}}).text
    assert "pass the 9 that were checked of the ten" in text
    assert "colornot checked" in text


def test_an_edit_is_marked_in_both_captions(page):
    html = page("pairs", samples.pairs("A car.")).html
    assert 'A <mark class="sound">red</mark> car by <mark class="sound">an oak</mark>.' in html
    assert "A <mark>yellow</mark> car by <mark>a pine</mark>." in html


def test_a_rule_comes_with_its_reason(page):
    rule = next(iter(RULES))
    summary = dataclasses.replace(
        samples.scores("A car."), rules={rule.id: RuleTally("color", 1, 1)}
    )
    assert (
        f"{rule.id}, the rule that lowers the scores most. {rule.reason}"
        in page("scores", summary).text
    )


def test_the_page_is_the_same_every_time_and_names_no_path(page, examples, tmp_path):
    first, second = (page("scores", samples.scores("A car."), examples / "images") for _ in "12")
    assert first.html == second.html
    assert str(tmp_path) not in first.html
    assert str(examples) not in first.html


def test_pictures_that_cannot_be_read_are_left_out_and_counted(page, tmp_path):
    images = tmp_path / "images"
    images.mkdir()
    Image.new("RGB", (900, 600)).save(images / "good.png")
    Image.new("RGB", (9, 6)).save(tmp_path / "outside.png")
    (images / "broken.png").write_bytes(b"not a picture")
    names = ["good.png", "broken.png", "gone.png", "../outside.png", "http://127.0.0.1/a.png"]
    finding = Finding("color", "rule", 0, 3, "hint")
    rows = tuple(samples.example(f"Car {n}.", [finding], n, name) for n, name in enumerate(names))
    summary = dataclasses.replace(samples.scores(""), examples=rows, unscored=(), fixes=None)
    made = page("scores", summary, images)
    assert [image["alt"] for image in made.all("img")] == ["The picture good.png"]
    assert "4 could not be read" in made.text


def sides(made):
    """The longer side of each embedded picture, by its name, in the page's order."""
    found = defaultdict(list)
    for image in made.all("img"):
        data = base64.b64decode(image["src"].partition(",")[2])
        found[image["alt"].split()[-1]].append(max(Image.open(io.BytesIO(data)).size))
    return found


def test_a_picture_is_embedded_large_once(page, tmp_path):
    Image.new("RGB", (1000, 3000)).save(tmp_path / samples.PICTURE)
    *repeats, largest = sorted(
        sides(page("scores", samples.scores("A"), tmp_path))[samples.PICTURE]
    )
    assert (set(repeats), largest) == ({160}, 800)


def test_a_full_page_keeps_its_large_pictures_for_the_doubts(page, tmp_path):
    noise = np.random.default_rng(0).integers(0, 256, (15, 20, 3), np.uint8)
    Image.fromarray(noise).resize((800, 600)).save(first := tmp_path / "first.jpg")
    rows, doubted = [], {"match_details": 0.1, "doubts": (CheckedClaim("object", 0, 1, 0.1),)}
    for n in range(200):
        shutil.copy(first, tmp_path / f"{n}.jpg")
        finding, details = Finding("color", f"rule-{n}", 0, 1, ""), doubted if n >= 190 else {}
        rows.append(samples.example(f"{n} cars", [finding], n, f"{n}.jpg", match=0.9, **details))
    summary = dataclasses.replace(samples.scores(""), examples=rows, unscored=(), fixes=None)
    made = page("scores", summary, tmp_path)
    largest = {name: max(found) for name, found in sides(made).items()}
    assert (len(largest), {largest[f"{n}.jpg"] for n in range(190, 200)}) == (200, {800})
    assert f"{[*largest.values()].count(320)} of the 200 are small copies" in made.text
    assert len(made.html.encode()) < 5_000_000


def crowded_page(page, images, caption, findings):
    """The page of as many captions as a summary can hold, with a picture that does not compress."""
    noise = np.random.default_rng(0).integers(0, 256, (256, 256, 3), np.uint8)
    Image.fromarray(noise).save(images / samples.PICTURE)
    rows = tuple(
        samples.example(f"{n}{caption}", findings(f"rule-{n % 150}"), n, match=0.1)
        for n in range(150 * rankings.SHORT)
    )
    return page("scores", dataclasses.replace(samples.scores(""), examples=rows), images)


def test_pictures_give_way_at_5_mb(page, tmp_path):
    made = crowded_page(page, tmp_path, " cars.", lambda rule: [Finding("color", rule, 0, 1, "")])
    assert 4_000_000 < len(made.html.encode()) < 5_000_000
    assert made.html.partition('id="truth"')[2].count("<img") == rankings.LONG
    assert "left out to keep the page under 5 MB" in made.text


def test_captions_give_way_at_5_mb(page, tmp_path):
    def findings(rule):
        return [Finding("color", rule, 9 * n, 90 + 9 * n, f'{n}"' * 99) for n in range(4)]

    made = crowded_page(page, tmp_path, '"' * 600 + "a", findings)
    assert len(made.html.encode()) < 5_000_000
    assert 100 < len(made.all("ol")) < 150 * rankings.SHORT


def test_a_caption_with_several_fixes_says_which_rule_made_each(tmp_path):
    fixes = [
        {"rule": "details.object", "old": "cat", "new": "dog"},
        {"rule": "details.phrase", "old": " in a hat", "new": ""},
    ]
    rows = scored_rows(["A dog."], original_caption=["A cat in a hat."], fixes=[fixes])
    text = Page(store_rows(tmp_path, rows)).text
    assert "details.object writes dog for cat details.phrase cuts in a hat" in text
    assert "The picture does not show what this phrase names." in text


@pytest.mark.parametrize("photos", [0, 30])
def test_captions_that_were_not_checked_are_counted_explained_and_shown(tmp_path, photos):
    claim = {"kind": "object", "start": 2, "end": 5, "probability": 0.9}
    rows = scored_rows(
        [f"A dog by {n} gates." for n in range(photos)] + ["Sales rose in May."] * 3,
        match=[0.6] * photos + [0.9] * 3,
        match_details=[0.8] * photos + [None] * 3,
        match_claims=[[claim]] * photos + [None] * 3,
        details_status=["checked"] * photos + ["unsupported_kind"] * 2 + ["no_answer"],
        image_kind=["photo"] * photos + ["chart"] * 3,
    )
    made = Page(store_rows(tmp_path, rows))
    assert "3 captions were not checked in detail" in made.text
    assert "No model in use can read this kind of picture: chart (2)." in made.text
    assert "score with --details" not in made.text
    section = made.text.partition("What was not checked in detail")[2]
    assert "--validator URL" in section
    assert section.count("this kind of picture. Its kind is chart.") == 2
    assert section.count("Not checked in detail. No model answered") == 1
