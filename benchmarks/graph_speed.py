"""How long the graph takes to write, and how soon its page is usable in Chromium.

python benchmarks/graph_speed.py CORPUS [--sizes 2000 40000]

Writing is timed apart from detection. "Usable" runs from navigation until the first frame with
the graph is painted. A decision, a search and the whole map are timed from the key to the next
painted frame.
"""

import argparse
import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

from generate import generate
from skillmerge import api
from skillmerge.report import graph

REGISTRIES = ("registries/awesome-copilot", "merges")
FLAGS = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]
PAINTED = """new Promise((done) =>
    requestAnimationFrame(() => requestAnimationFrame(() => setTimeout(done))))"""
NODES = "document.getElementById('canvas')._cyreg.cy.nodes('.entry').length"


def browse(browser: Browser, file: Path, query: str) -> list[float]:
    page = browser.new_page(viewport={"width": 1440, "height": 900})
    search = page.get_by_role("searchbox")

    def seconds(action) -> float:
        start = time.perf_counter()
        action()
        page.evaluate(PAINTED)
        elapsed = time.perf_counter() - start
        if not page.evaluate(NODES):
            sys.exit("The page drew nothing.")
        return elapsed

    usable = seconds(lambda: page.goto(file.as_uri()))
    decided = seconds(lambda: page.keyboard.press("a"))
    search.focus()
    found = seconds(lambda: page.keyboard.insert_text(query))
    search.fill("")
    search.blur()
    whole = seconds(lambda: page.keyboard.type("v0"))
    page.close()
    return [usable, decided, found, whole]


def row(name: str, registry: Path, browser: Browser, scratch: Path, runs: int) -> str:
    survey = api.detect(registry)
    query = survey.registry.by_id[survey.clusters[0].members[0]].name[:4]
    writing, file = [], scratch / "report.html"
    for render in (graph.graphml, graph.svg, graph.html):
        start = time.process_time()
        file.write_bytes(render(survey).encode())
        writing.insert(0, time.process_time() - start)
    browsing = map(
        statistics.median, zip(*(browse(browser, file, query) for _ in range(runs)), strict=True)
    )
    counts = f"{len(survey.registry.entries):,} | {len(survey.clusters):,}"
    times = " | ".join(f"{seconds:.2f} s" for seconds in (*writing, *browsing))
    return f"| {name} | {counts} | {file.stat().st_size / 1e6:.1f} MB | {times} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--sizes", type=int, nargs="*", default=[2000, 4000, 40_000])
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    chromium = shutil.which("chromium") or sys.exit("Chromium is not on PATH.")
    writing = "HTML, CPU | SVG, CPU | GraphML, CPU"
    browsing = "Usable | Decision | Search | Whole map"
    print(f"| Registry | Skills | Clusters | Page | {writing} | {browsing} |")
    print(f"|---{'|---:' * 10}|")
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        scratch = Path(folder)
        browser = playwright.chromium.launch(executable_path=chromium, args=FLAGS)
        sources = [(Path(name).name, options.corpus / name) for name in REGISTRIES]
        for size in options.sizes:
            generate(size, scratch / str(size))
            sources.append(("generated", scratch / str(size)))
        for name, registry in sources:
            print(row(name, registry, browser, scratch, options.runs), flush=True)


if __name__ == "__main__":
    main()
