"""The pages in Chromium: accessible, safe, and usable with a keyboard alone."""

import csv

import pytest

import capvet
from tests.unit.report import samples
from tests.unit.report.folders import scored_rows, store_rows

LAPTOP = {"viewport": {"width": 1280, "height": 720}, "color_scheme": "light"}
PHONE = {"viewport": {"width": 320, "height": 640}, "color_scheme": "dark"}
SHOWN = "#examples > li:visible"


def scrolls_sideways(tab):
    return tab.evaluate("document.documentElement.scrollWidth > innerWidth")


def shown_values(tab, attribute):
    findings = tab.locator(f"{SHOWN} .findings > li:visible")
    return set(findings.evaluate_all(f"(all) => all.map((li) => li.dataset.{attribute})"))


def tab_to(tab, selector):
    for _ in range(80):
        tab.keyboard.press("Tab")
        if tab.evaluate("(selector) => document.activeElement.matches(selector)", selector):
            return tab.locator(":focus")
    pytest.fail(f"Tab never reaches {selector}")


@pytest.mark.parametrize("screen", [LAPTOP, PHONE], ids=["laptop", "phone"])
@pytest.mark.parametrize("kind", samples.FULL)
def test_a_page_full_of_markup_is_inert_and_accessible(
    visit, violations, examples, tmp_path, kind, screen
):
    summary = samples.FULL[kind](samples.MARKUP)
    tab = visit(
        samples.store(tmp_path, kind, summary, examples / "images", samples.MARKUP), **screen
    )
    assert tab.evaluate("window.ran") is None
    assert "<script>window.ran=1</script>" in tab.inner_text("body")
    assert tab.evaluate("[...document.images].every((image) => image.naturalWidth > 0)")
    assert violations(tab) == []
    assert not scrolls_sideways(tab)
    if kind not in ("compliance", "validator"):
        tab.locator(".picture button").last.click()
        assert tab.locator("dialog .caption:visible").count()
        assert (tab.evaluate("window.ran"), violations(tab)) == (None, [])


def test_markup_in_a_corpus_stays_text_from_end_to_end(visit, tmp_path):
    caption = "Image of <b>a dog</b> & <script>window.ran=1</script>"
    corpus = tmp_path / "<i>corpus.csv"
    with corpus.open("w", encoding="utf-8", newline="") as file:
        rows = [("<img src=x onerror=window.ran=1>", 'http://127.0.0.1/"><u>.png', caption)]
        csv.writer(file).writerows([("id", "image", "caption"), *rows])
    matching = capvet.Matching(images=tmp_path, validator="none")
    capvet.score(corpus, tmp_path / "out", matching=matching)
    tab = visit(tmp_path / "out")
    tab.evaluate("document.querySelectorAll('sup').forEach((number) => number.remove())")
    assert tab.inner_text("#examples .caption") == caption
    assert "<i>corpus.csv" in tab.title()
    assert (tab.evaluate("window.ran"), tab.locator("img, u").count()) == (None, 0)


@pytest.mark.parametrize("screen", [LAPTOP, PHONE], ids=["laptop", "phone"])
def test_a_comparison_full_of_markup_is_inert_and_accessible(
    visit, violations, examples, tmp_path, screen
):
    names = [samples.MARKUP, ">second", *(f"model {n}" for n in range(8))]
    rows = scored_rows(
        [f"A dog {samples.MARKUP} by a gate.", "Image of a dog."] * 60,
        {samples.MARKUP: names * 12},
        image=[f"scene-{n // 10 + 1:02}.png" for n in range(120)],
        usefulness=[n * 7 % 10 / 10 for n in range(120)],
    )
    folder = store_rows(tmp_path / "<i>scores", rows, examples / "images")
    capvet.compare(folder, by=samples.MARKUP, out=tmp_path / "page.html")
    tab = visit(tmp_path / "page.html", **screen)
    assert "<script>window.ran=1</script>" in tab.inner_text(".exhibit")
    assert (tab.evaluate("window.ran"), tab.locator("main script, blink").count()) == (None, 0)
    assert violations(tab) == []
    assert not scrolls_sideways(tab)


def test_the_policy_stops_a_script_that_is_not_ours(visit, scored):
    tab = visit(scored, quiet=False)
    blocked = tab.evaluate(
        """() => new Promise((resolve) => {
            addEventListener("securitypolicyviolation", (e) => resolve(e.effectiveDirective));
            document.body.append(
                Object.assign(document.createElement("script"), {text: "window.ran = 1"}));
        })"""
    )
    assert (blocked, tab.evaluate("window.ran")) == ("script-src-elem", None)


def test_the_findings_and_the_chart_fit_the_first_screen(visit, violations, scored):
    tab = visit(scored, **LAPTOP)
    opening = tab.locator(".opening").bounding_box()
    assert opening["y"] + opening["height"] <= LAPTOP["viewport"]["height"]
    assert violations(tab) == []


def test_the_filters_work_by_keyboard(visit, scored):
    tab = visit(scored, **LAPTOP)
    total = len(tab.get_attribute("#by-guideline option", "data-cards").split())
    assert tab.inner_text("#more") == f"Show more ({total - 8} left)"

    rule = tab_to(tab, "a[data-rule]").get_attribute("data-rule")
    tab.keyboard.press("Enter")
    assert (shown_values(tab, "rule"), tab.input_value("#by-rule")) == ({rule}, rule)

    tab.keyboard.press("Tab")  # the link has taken the keyboard to the filters
    tab.keyboard.type("symbols")
    assert shown_values(tab, "guideline") == {"symbols"}
    tab.keyboard.press("Home")
    tab_to(tab, "#by-rule").press("Home")

    tab_to(tab, "#more").press("Enter")
    assert tab.locator(SHOWN).count() == min(total, 32)
    assert tab.locator("#examples > li:nth-child(9):focus").count() == 1


def test_a_filter_leaves_only_its_own_marks(visit, tmp_path):
    tab = visit(samples.store(tmp_path, "scores", samples.scores("A red car.")))
    marks = tab.locator("#examples > li:first-child mark:not(.off, .whole)")
    assert "".join(marks.all_inner_texts()) == "A red"
    tab.select_option("#by-guideline", "succinct")
    assert "".join(marks.all_inner_texts()) == "A r"
    assert tab.locator("#by-rule option").all_inner_texts() == ["All rules", "retired-rule"]
    tab.select_option("#by-guideline", "tense")
    assert tab.locator(SHOWN).count() == 0


def test_back_forward_and_reload_keep_the_menus_and_the_list_together(visit, scored, tmp_path):
    def chosen():
        tab.wait_for_load_state()
        return tab.input_value("#by-guideline"), shown_values(tab, "guideline")

    tab = visit(scored, **LAPTOP)
    unfiltered = chosen()
    tab.click("a[data-guideline=tense]")
    tab.click("a[data-guideline=symbols]")
    tab.go_back()
    assert chosen() == ("tense", {"tense"})
    tab.go_back()
    assert chosen() == unfiltered
    tab.go_forward()
    tab.select_option("#by-guideline", "emotion")
    tab.click("nav a[href='#rules']")
    for leave in (tab.reload, lambda: (tab.goto("about:blank"), tab.go_back()), tab.go_back):
        leave()
        assert chosen() == ("emotion", {"emotion"})


def test_without_scripts_every_caption_shows(visit, scored):
    tab = visit(scored, java_script_enabled=False)
    assert tab.locator(SHOWN).count() == tab.locator("#examples > li").count() > 8
    assert not tab.locator(".filters").is_visible()


def test_raw_web_text_makes_an_accessible_page(visit, violations, data, tmp_path):
    capvet.score(
        data / "web" / "web_10k.parquet", tmp_path, sample=2000, scoring=capvet.Scoring(fast=True)
    )
    tab = visit(tmp_path, **PHONE)
    assert violations(tab) == []
    while tab.is_visible("#more"):
        tab.click("#more")
    assert not scrolls_sideways(tab)
    assert (tmp_path / "_report.html").stat().st_size < 5_000_000
