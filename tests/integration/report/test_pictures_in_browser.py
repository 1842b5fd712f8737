"""Doubts, their boxes and enlarged pictures, on each page that has them."""

import dataclasses
import io
import re

import numpy as np
import pytest
from PIL import Image

import capvet
from capvet.folders.location import Location
from capvet.folders.manifest import Manifest, write_summary
from capvet.folders.shards import read_shard, shard_name, write_shard
from capvet.report.summaries.summarise import summarise
from capvet.schemas.columns.details import VERDICTS, CheckedClaim
from capvet.schemas.columns.own import joined
from capvet.schemas.results.evaluation import JudgedCaption
from capvet.schemas.results.pair_summary import EditSpan, PairExample
from tests.integration.report.test_report_in_browser import LAPTOP, PHONE, tab_to
from tests.unit.report import samples
from tests.unit.report.folders import scored_rows, store_rows

CAPTION, OTHER = "Image of a blue square by a cat on a wall.", "A square by a cat."
SQUARE = (0.125, 0.5, 0.5, 0.75)
CLAIMS = (
    CheckedClaim("color", 11, 15, 0.3, "red", SQUARE),
    CheckedClaim("object", 28, 31, 0.4),
    CheckedClaim("object", 37, 41, 0.9, None, (0, 0, 1, 1)),
)
DOUBTS = [
    "A The model sees red, not blue. color · true with probability 0.30 · box A",
    "B The model doubts cat. object · true with probability 0.40",
]


@pytest.fixture(scope="module")
def images(tmp_path_factory):
    """A red square on a tall picture, which is stored on its side."""
    folder, picture = tmp_path_factory.mktemp("images"), Image.new("RGB", (800, 1200), "silver")
    picture.paste("red", (100, 600, 400, 900))
    exif = Image.Exif()
    exif[0x0112] = 6
    picture.transpose(Image.Transpose.ROTATE_90).save(folder / "a.jpg", exif=exif)
    return folder


def rows(**more):
    """Two captions of the picture. Both pass, and the first has doubts."""
    claims = [[dataclasses.asdict(claim) for claim in CLAIMS], []]
    verdicts = {"match": [0.9] * 2, "match_details": [0.6] * 2, "match_claims": claims}
    return scored_rows([CAPTION, OTHER], {"by": ["x", "y"]}, image=["a.jpg"] * 2, **verdicts | more)


def scores(path, images):
    return store_rows(path, rows(), images)


def format_2(path, images):
    """Its summary has no doubts of captions that pass."""
    folder = Location.of(scores(path, images))
    write_summary(folder, dataclasses.replace(summarise(rows()), examples=(), passed_with_doubts=0))
    dataclasses.replace(Manifest.load(folder), format_version=2).write(folder)
    return path


def fixed(path, images):
    fix = {"rule": "details.phrase", "old": " with a hat", "new": ""}
    before = [CAPTION.replace("cat", "cat with a hat"), OTHER]
    return store_rows(path, rows(original_caption=before, fixes=[[fix], []]), images)


def site(path, images):
    """The opener fails a guideline, so the caption is on the to-do list."""
    (page := images / "page.html").write_text(f'<!DOCTYPE html><img src="a.jpg" alt="{CAPTION}">')
    capvet.score(page, path, scoring=capvet.Scoring(fast=True))
    shard = Location.of(path) / shard_name(0)
    write_shard(shard, joined(read_shard(shard), rows()[:1].select(VERDICTS[:3])))
    return path


def comparison(path, images):
    capvet.compare(scores(path, images), by="by", out=(page := path.with_suffix(".html")))
    return page


def evaluation(path, images):
    row = JudgedCaption("a.jpg", CAPTION, "color", False, 0.9, 0.6, CLAIMS)
    summary = dataclasses.replace(samples.evaluated(""), mistakes=(row,), column="match_details")
    return samples.store(path, "evaluation", summary, images)


def pairs(path, images):
    true, edit = CAPTION.replace("blue", "red"), EditSpan(11, 15, "red", "blue")
    example = PairExample("color", "test", "a.jpg", CAPTION, true, (edit,))
    summary = dataclasses.replace(samples.pairs(""), examples=(example,))
    folder = Location.of(samples.store(path, "pairs", summary, images))
    write_shard(folder / shard_name(0), rows())
    dataclasses.replace(Manifest.load(folder), shards=(shard_name(0),)).write(folder)
    return path


def words(locator):
    return [re.sub(r"\s+", " ", text).strip() for text in locator.all_text_contents()]


@pytest.mark.parametrize(
    ("make", "section"),
    [
        *((scores, section) for section in ("#passing", "#captions", "#truth")),
        (format_2, "#passing"),
        (fixed, "#fixes"),
        (site, "#todo"),
        (comparison, "#captions"),
        (evaluation, "#captions"),
        (pairs, "#negatives"),
    ],
)
def test_a_caption_that_passes_shows_its_doubts(visit, images, tmp_path, make, section):
    tab = visit(make(tmp_path / "out", images), **LAPTOP)
    card = tab.locator(f"{section} li:has(.doubts)").first
    card.get_by_role("button", name="Enlarge").click()
    for view, labels in ((card, ["A"]), (tab.get_by_role("dialog"), ["wall", "A"])):
        assert words(view.locator(".doubts li")) == DOUBTS
        assert words(view.locator(".caption :is(.doubted, .letter)")) == ["blue", "A", "cat", "B"]
        assert words(view.locator("svg text:visible")) == labels
        assert view.locator("img").evaluate("(image) => image.naturalHeight") == 800


def drawn_and_seen(frame):
    """The edges of the doubt's box and of the red square, in pixels of the screen."""
    frame.scroll_into_view_if_needed()
    shot = np.asarray(Image.open(io.BytesIO(frame.page.screenshot())).convert("RGB")).astype(int)
    is_red, around = (shot[..., 0] > 200) & (shot[..., 1:].sum(axis=-1) < 90), frame.bounding_box()
    is_red[: max(int(around["y"]), 0)] = is_red[int(around["y"] + around["height"]) :] = False
    ys, xs = np.nonzero(is_red)
    box = frame.locator(".doubted .edge").evaluate(
        "(e) => ['left', 'top', 'right', 'bottom'].map((side) => e.getBoundingClientRect()[side])"
    )
    return box, [xs.min(), ys.min(), xs.max(), ys.max()]


@pytest.mark.parametrize("screen", [LAPTOP, PHONE], ids=["laptop", "phone"])
def test_a_box_falls_on_its_thing_small_and_enlarged(visit, images, tmp_path, screen):
    tab = visit(scores(tmp_path, images), **screen)
    small, seen = drawn_and_seen(tab.locator("#passing .frame"))
    assert small == pytest.approx(seen, abs=5)
    tab.click("#passing .picture img")
    large, seen = drawn_and_seen(tab.locator("dialog .frame"))
    assert large == pytest.approx(seen, abs=5)
    assert large[2] - large[0] > 1.3 * (small[2] - small[0])


def test_a_picture_is_enlarged_and_closed_by_keyboard_and_by_mouse(visit, images, tmp_path):
    tab = visit(scores(tmp_path, images), **LAPTOP)
    dialog, opener = tab.get_by_role("dialog"), tab.locator("#passing button:focus")
    tab_to(tab, "#passing button").press("Enter")
    assert tab.inner_text(":focus") == "Close"
    tab_to(tab, "dialog input").press("Space")
    assert not dialog.locator("svg").is_visible()
    tab.keyboard.press("Escape")
    assert (dialog.is_visible(), opener.count()) == (False, 1)
    for close in (dialog.get_by_text("Close").click, lambda: tab.mouse.click(2, 2)):
        tab.keyboard.press("Space")
        dialog.locator("img").click()
        assert dialog.is_visible()
        close()
        assert (dialog.is_visible(), opener.count()) == (False, 1)


def test_without_scripts_the_boxes_show_and_no_button_is_dead(visit, images, tmp_path):
    tab = visit(scores(tmp_path, images), java_script_enabled=False)
    assert words(tab.locator("#passing svg text:visible")) == ["A"]
    assert tab.locator("button:visible").count() == 0
