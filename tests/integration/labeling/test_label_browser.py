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


def test_an_invited_colleague_labels_a_task_without_scrolling(
    server, page, push, label, odd_scores, tmp_path
):
    (project,) = push(odd_scores)
    page.goto(re.search(r"invitation: +(\S+)", server.printed)[1])
    page.fill("#email", "colleague@example.org")
    page.fill("#password", "four words are enough")
    page.press("#password", "Enter")
    page.wait_for_url(lambda url: "signup" not in url, wait_until="commit")
    page.goto(f"{server.login.url}/projects/{project}/data?labeling=1")

    page.wait_for_function("document.querySelector('.cv-item img')?.naturalWidth > 0")
    assert page.inner_text(".cv-caption").strip() == "A <b>car</b> was parked & $image {{x}}"
    assert "“was”" in page.inner_text(".cv-form")
    submit = page.get_by_role("button", name=re.compile("^submit( current annotation)?$", re.I))
    for part in (".cv-item", ".cv-form"):
        box = page.locator(part).bounding_box()
        assert box["y"] + box["height"] <= submit.bounding_box()["y"]

    page.locator("input[name=emotion]").press("Home")
    with page.expect_response(lambda r: "/annotations" in r.url and r.request.method == "POST"):
        submit.click()
    label("pull", "--out", tmp_path / "labels")
    (row,) = pd.read_parquet(tmp_path / "labels").itertuples()
    assert (row.annotator, row.label_emotion) == ("colleague@example.org", 0)
    assert set(row.accepted_prefill) == GUIDELINES.keys() - {"emotion"}
