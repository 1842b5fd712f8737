import re
import shutil

import pandas as pd
import pyarrow.parquet as pq
import pytest

from capvet.schemas.guidelines import GUIDELINES

#: What a browser leaves of a 1366 × 768 screen.
LAPTOP = {"width": 1366, "height": 650}
QUIET = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
QUIET += ["--disable-component-update", "--disable-sync"]


@pytest.fixture
def page(server):
    """A browser that reaches nothing but the server."""
    playwright = pytest.importorskip("playwright.sync_api", reason="needs Playwright")
    if (chromium := shutil.which("chromium")) is None:
        pytest.skip("needs Chromium: run .ci/install-chromium")

    def gate(route):
        url = route.request.url
        ours = url.startswith(f"{server.login.url}/") and "/heidi-tips" not in url
        route.continue_() if ours else route.abort()

    with playwright.sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=chromium, args=QUIET).new_page(
            viewport=LAPTOP
        )
        page.set_default_timeout(180_000)
        page.route("**/*", gate)
        yield page


def sign_in(page, form, email, password):
    page.goto(form)
    page.fill("#email", email)
    page.fill("#password", password)
    page.press("#password", "Enter")
    page.wait_for_url(lambda url: "/user/" not in url, wait_until="commit")


def open_task(page, server, project):
    page.goto(f"{server.login.url}/projects/{project}/data?labeling=1")
    page.wait_for_function("document.querySelector('.cv-item img')?.naturalWidth > 0")


def sign_in_as_owner(page, server):
    sign_in(page, f"{server.login.url}/user/login/", server.login.email, server.login.password)


def submit_button(page):
    return page.get_by_role("button", name=re.compile("^submit( current annotation)?$", re.I))


def drag(page, name, start, end):
    box = page.locator(f"input[name={name}]").bounding_box()
    x, y = (
        (lambda value: box["x"] + 8 + (box["width"] - 16) * value / 100),
        box["y"] + box["height"] / 2,
    )
    page.mouse.move(x(start), y)
    page.mouse.down()
    page.mouse.move(x(end), y, steps=8)
    page.mouse.up()


def wait_for_next(page, caption):
    shown = "document.querySelector('.cv-caption')?.innerText"
    loaded = "document.querySelector('.cv-item img')?.naturalWidth > 0"
    page.wait_for_function(f"last => ({shown} || last) != last && {loaded}", arg=caption)


def is_submission(response):
    return "/annotations" in response.url and response.request.method == "POST"


def test_an_invited_colleague_labels_a_task_without_scrolling(
    server, page, push, label, odd_scores, tmp_path
):
    (project,) = push(odd_scores)
    invitation = re.search(r"invitation: +(\S+)", server.printed)[1]
    sign_in(page, invitation, "colleague@example.org", "four words are enough")
    open_task(page, server, project)
    assert page.inner_text(".cv-caption").strip() == "A <b>car</b> was parked & $image {{x}}"
    assert "“was”" in page.inner_text(".cv-form")
    submit = submit_button(page)
    for part in (".cv-item", ".cv-form"):
        box = page.locator(part).bounding_box()
        assert box["y"] + box["height"] <= submit.bounding_box()["y"]

    page.locator("input[name=emotion]").press("Home")
    with page.expect_response(is_submission):
        submit.click()
    label("pull", "--out", tmp_path / "labels")
    (row,) = pd.read_parquet(tmp_path / "labels").itertuples()
    assert (row.annotator, row.label_emotion) == ("colleague@example.org", 0)
    assert set(row.accepted_prefill) == GUIDELINES.keys() - {"emotion"}


def test_pairs_are_judged_and_corrected_from_the_keyboard(
    server, page, push, label, cli, examples, tmp_path
):
    cli("build", examples / "captions.csv", "--kinds", "random", "--out", tmp_path / "pairs")
    (project,) = push(tmp_path / "pairs", "--limit", 3, "--blank")
    sign_in_as_owner(page, server)
    open_task(page, server, project)
    first = page.inner_text(".cv-caption")
    page.keyboard.press("3")
    with page.expect_response(is_submission):
        page.keyboard.press("Control+Enter")
    wait_for_next(page, first)
    page.keyboard.press("2")
    page.fill("textarea[name=corrected_caption]", "")
    page.keyboard.type("1 <b>car</b> & $image")
    with page.expect_response(is_submission):
        page.keyboard.press("Control+Enter")
    label("pull", "--out", tmp_path / "labels")
    rows = pq.read_table(
        tmp_path / "labels", columns=["is_true", "cannot_tell", "corrected_caption"]
    )
    assert [tuple(row.values()) for row in rows.to_pylist()] == [
        (None, True, None),
        (False, False, "1 <b>car</b> & $image"),
    ]


def test_blank_sliders_take_a_click_on_50_and_ctrl_enter(
    server, page, push, label, scores, tmp_path
):
    (project,) = push(scores, "--limit", 1, "--blank")
    sign_in_as_owner(page, server)
    open_task(page, server, project)
    for name in GUIDELINES:
        page.locator(f"input[name={name}]").click()
    page.locator("input[name=tense]").press("End")
    with page.expect_response(is_submission):
        page.keyboard.press("Control+Enter")
    label("pull", "--out", tmp_path)
    (row,) = pq.read_table(tmp_path).to_pylist()
    given = {name: row[f"label_{name}"] for name in GUIDELINES}
    assert given == dict.fromkeys(GUIDELINES, 0.5) | {"tense": 1}


@pytest.mark.parametrize("whose", ["local", "team"])
def test_a_slider_follows_the_mouse_after_a_double_click_on_submit(
    server, page, push, label, scores, tmp_path, whose
):
    if whose == "team":
        page.route("**/sliders.js", lambda route: route.abort())
    (project,) = push(scores, "--limit", 4)
    sign_in_as_owner(page, server)
    open_task(page, server, project)
    first = page.inner_text(".cv-caption")
    submit_button(page).dblclick()
    wait_for_next(page, first)
    # Whether a double-click selects the page depends on its timing, so make sure that it has.
    page.evaluate("getSelection().selectAllChildren(document.querySelector('.lsf-label-view'))")
    caption = page.inner_text(".cv-caption").strip()
    drag(page, "terms", 100, 60)
    page.wait_for_function(
        "document.activeElement.type != 'range' || !!document.querySelector('.cv-scripted')"
    )
    with page.expect_response(is_submission):
        page.keyboard.press("Control+Enter")
    label("pull", "--out", tmp_path)
    labels = pd.read_parquet(tmp_path).set_index("caption")
    assert labels.label_terms[caption] == pytest.approx(0.6)
