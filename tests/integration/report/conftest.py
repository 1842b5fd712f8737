import shutil
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from capvet import Matching, make_report, score
from tests.support import tool


@pytest.fixture(scope="module")
def browser():
    """A process can have one Playwright at a time, and other folders' tests start their own."""
    chromium = shutil.which("chromium")
    if chromium is None:
        pytest.skip("needs chromium on PATH: run .ci/install-chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="package")
def scored(examples, tmp_path_factory):
    out = tmp_path_factory.mktemp("report") / "scored"
    matching = Matching(images=examples / "images", validator="none")
    score(examples / "captions.csv", out, matching=matching)
    return out


@pytest.fixture
def visit(browser):
    """Open a page, or a folder's, offline. It must log, throw and ask for nothing."""
    tabs, trouble = [], []

    def open_report(folder, *, quiet=True, **options):
        address = (Path(make_report(folder)) if folder.is_dir() else folder).as_uri()
        tab = browser.new_page(offline=True, **options)
        tabs.append(tab)
        if quiet:
            tab.on("console", lambda message: trouble.append(message.text))
        tab.on("pageerror", trouble.append)
        tab.on("dialog", trouble.append)
        tab.on("request", lambda asked: asked.url == address or trouble.append(asked.url))
        tab.goto(address)
        return tab

    yield open_report
    for tab in tabs:
        tab.close()
    assert trouble == []


@pytest.fixture(scope="session")
def violations():
    """What axe-core finds wrong with a page, with everything on it unfolded."""
    axe = tool("axe", "node_modules/axe-core/axe.min.js").read_text("utf-8")

    def find(tab):
        tab.evaluate("document.querySelectorAll('details').forEach((d) => (d.open = true))")
        tab.evaluate(axe)
        found = tab.evaluate(
            """async () => (await axe.run({
                resultTypes: ["violations"], rules: {"target-size": {enabled: true}}
            })).violations"""
        )
        return [(each["id"], each["nodes"][0]["html"]) for each in found]

    return find
