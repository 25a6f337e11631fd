"""Remake the pictures of the sample. Needs Chromium on PATH.

pip install pillow; python docs/images/remake.py
"""

import os
import shutil
import tempfile
from io import BytesIO
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

from skillmerge import api

HERE = Path(__file__).resolve().parent


def screenshot(report: Path) -> bytes:
    with sync_playwright() as playwright:
        flags = ["--disable-lcd-text", "--disable-background-networking"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        page = browser.new_page(viewport={"width": 1440, "height": 940}, color_scheme="light")
        page.goto(report.as_uri())
        page.keyboard.press("a")
        page.wait_for_timeout(4000)  # until the message has gone
        return page.screenshot()


def main() -> None:
    os.chdir(HERE.parent.parent)  # the page shows the registry's path as it is given
    api.graph("sample_registry", HERE / "sample-graph.svg")
    with tempfile.TemporaryDirectory() as scratch:
        report = Path(scratch, "report.html")
        api.graph("sample_registry", report)
        picture = Image.open(BytesIO(screenshot(report))).convert("RGB")
    picture.quantize(method=Image.Quantize.MAXCOVERAGE, kmeans=3).save(
        HERE / "sample-report.png", optimize=True
    )


if __name__ == "__main__":
    main()
