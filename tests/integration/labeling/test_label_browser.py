import re
import shutil

import pandas as pd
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
    submit = page.get_by_role("button", name=re.compile("^submit( current annotation)?$", re.I))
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


def test_a_pair_is_judged_with_two_keys(server, page, push, label, cli, examples, tmp_path):
    cli("build", examples / "captions.csv", "--kinds", "random", "--out", tmp_path / "pairs")
    (project,) = push(tmp_path / "pairs", "--limit", 2)
    sign_in(page, f"{server.login.url}/user/login/", server.login.email, server.login.password)
    open_task(page, server, project)
    page.keyboard.press("3")
    with page.expect_response(is_submission):
        page.keyboard.press("Control+Enter")
    label("pull", "--out", tmp_path / "labels")
    (row,) = pd.read_parquet(tmp_path / "labels").itertuples()
    assert (row.is_true, row.cannot_tell) == (None, True)
