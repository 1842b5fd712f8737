"""What each kind of page says, and what it must never hold."""

import dataclasses
import re
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from capvet import make_report
from capvet.ncam import RULES
from capvet.schemas import examples as kept
from capvet.schemas.evaluation import Estimate
from capvet.schemas.finding import Finding
from capvet.schemas.pair_summary import OVERALL, Audit, KindAudit
from capvet.schemas.summary import RuleTally
from tests.unit.report import samples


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
        ("scores", ["3 of 10 captions violate at least one", "2 records have no scores: empty."]),
        (
            "labels",
            ["agree reliably on 1 of 3 questions", "−0.10 is the lowest agreement, on color"],
        ),
        ("pairs", ["A blind judge can beat chance on 1 kind", "object fell short", "seed 7"]),
        ("compliance", ["errs 25% less than the built-in", "built-in scorer: too few labels."]),
        ("validator", ["right 72.5% of the time", "+5.0 points", "Epoch 3 of 4 was kept"]),
        ("evaluation", ["judges 75.0% of 200 captions correctly", "wrong: match 0.90"]),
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
    assert len(made.all("script")) == (kind == "scores")
    assert "<script>window.ran=1</script>" in made.text
    assert not re.search("[\u202e\x00]", made.html)
    for _, attributes in made.elements:
        assert not any(name.startswith("on") for name in attributes)
        assert attributes.get("src", "data:").startswith("data:")
        assert attributes.get("href", "#").startswith(("#", "data:"))


@pytest.mark.parametrize(
    ("low", "high", "shared", "verdict"),
    [
        (0.45, 0.55, 0, "803 pairs, and the audit found no leak"),
        (0.45, 0.8, 0, "803 pairs, too few to rule out a leak"),
        (0.45, 0.55, 2, "The audit found faults"),
    ],
)
def test_only_narrow_intervals_clear_a_dataset(page, low, high, shared, verdict):
    overall = KindAudit(OVERALL, 303, 0, 0, 91, {"length": Estimate(0.5, low, high)}, ())
    audit = Audit((overall,), None, shared, "splits", False)
    assert verdict in page("pairs", dataclasses.replace(samples.pairs(""), audit=audit)).text


def test_an_edit_is_marked_in_both_captions(page):
    html = page("pairs", samples.pairs("A car.")).html
    assert 'A <mark class="old">red</mark> car by <mark class="old">an oak</mark>.' in html
    assert "A <mark>yellow</mark> car by <mark>a pine</mark>." in html


def test_a_rule_comes_with_its_reason(page):
    rule = next(iter(RULES))
    summary = dataclasses.replace(
        samples.scores("A car."), rules={rule.id: RuleTally("color", 1, 1)}
    )
    assert f"go to one rule, {rule.id}. {rule.reason}" in page("scores", summary).text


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
    made = page("scores", dataclasses.replace(samples.scores(""), examples=rows), images)
    assert [image["alt"] for image in made.all("img")] == ["The picture good.png"]
    assert "4 could not be read" in made.text


def crowded_page(page, images, caption, findings):
    """The page of as many captions as a summary can hold, with a picture that does not compress."""
    noise = np.random.default_rng(0).integers(0, 256, (256, 256, 3), np.uint8)
    Image.fromarray(noise).save(images / samples.PICTURE)
    most = kept.WORST + kept.PER_RULE * len(RULES) + kept.LEAST_TRUE
    rows = tuple(samples.example(f"{n}{caption}", findings, n, match=0.1) for n in range(most))
    return page("scores", dataclasses.replace(samples.scores(""), examples=rows), images)


def test_pictures_give_way_at_5_mb(page, tmp_path):
    made = crowded_page(page, tmp_path, " cars.", [Finding("color", "rule", 0, 1, "hint")])
    assert 4_000_000 < len(made.html.encode()) < 5_000_000
    assert made.html.partition('id="truth"')[2].count("<img") == kept.LEAST_TRUE
    assert "left out to keep the page under 5 MB" in made.text


def test_captions_give_way_at_5_mb(page, tmp_path):
    findings = [Finding("color", f"rule-{n}", 9 * n, 400 + 9 * n, '"' * 999) for n in range(16)]
    made = crowded_page(page, tmp_path, '"' * 595 + "a", findings)
    assert len(made.html.encode()) < 5_000_000
    assert len(made.all("ol")) >= kept.WORST
