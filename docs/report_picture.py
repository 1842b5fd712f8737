"""Retakes ``docs/report.png``: ``python docs/report_picture.py``. Needs playwright and Chromium."""

import io
import shutil
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

import capvet

DOCS = Path(__file__).parent
EXAMPLES = DOCS.parent / "examples"
CAPTIONS_SHOWN = 2


def screenshot(page: Path) -> bytes:
    """The top of a report at laptop width, down to its first few captions."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        tab = browser.new_page(viewport={"width": 1200, "height": 2400})
        tab.goto(page.as_uri())
        following = tab.locator("#examples > li").nth(CAPTIONS_SHOWN).bounding_box()
        return tab.screenshot(clip={"x": 0, "y": 0, "width": 1200, "height": following["y"]})


def main() -> None:
    with tempfile.TemporaryDirectory() as out:
        matching = capvet.Matching(images=EXAMPLES / "images", validator="none")
        capvet.score(EXAMPLES / "captions.csv", out, matching=matching)
        picture = Image.open(io.BytesIO(screenshot(Path(out, "_report.html"))))
    picture.quantize(method=Image.Quantize.MAXCOVERAGE, kmeans=3).save(
        DOCS / "report.png", optimize=True
    )


if __name__ == "__main__":
    main()
