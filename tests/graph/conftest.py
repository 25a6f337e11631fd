import shutil
from itertools import combinations

import pytest

from helpers import SAMPLE, commit, run, skill_text, write
from skillmerge import api
from skillmerge.merge.survey import take_survey
from skillmerge.model import Cluster, Detection, Pair, Verdict
from skillmerge.report.graph import html

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
]
CLIPBOARD = ["clipboard-read", "clipboard-write"]
MARKUP = (
    "</script><script>document.title='ran'</script><img src=x onerror=document.title='ran'>"
    "<!-- ]]> &amp; {{ 7 * 7 }}"
)


@pytest.fixture(scope="session")
def sample_page(tmp_path_factory):
    """The sample's page, written from the folder above it as a user would."""
    page = tmp_path_factory.mktemp("graph") / "report.html"
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(SAMPLE.parent)
        run("graph", SAMPLE.name, "-o", page)
    return page


@pytest.fixture
def twins(tmp_path):
    """Writes a registry of two skills that do one job; each argument is a skill's extra keys."""

    def make(first="", second="", more="", names=("loki-logs", "splunk-logs")):
        body = "Find the service.\n\nSearch its logs for errors, and report the commonest.\n"
        description = "Search production logs in {} to find errors and stack traces. " + more
        files = {
            f"{name}/SKILL.md": skill_text(name, description.format(store), body, extra)
            for name, store, extra in zip(names, ("Loki", "Splunk"), (first, second), strict=True)
        }
        return write(tmp_path / "registry", files)

    return make


@pytest.fixture
def report(tmp_path, monkeypatch):
    """Writes a registry and its page. Each of `groups` is a verdict and members: "variant a b".

    Naming the clusters keeps these tests apart from the detector. `files` join or replace a plain
    skill for each member, and `near` pairs are in no cluster. Commands run from above the registry.
    """
    monkeypatch.chdir(tmp_path)

    def make(*groups, files=None, near=(), score=0.5, folder="our team's skills"):
        clusters = []
        for verdict, *members in map(str.split, groups):
            pairs = tuple(Pair(a, b, score) for a, b in combinations(sorted(members), 2))
            facts = {"members": tuple(sorted(members)), "score": score, "pairs": pairs}
            if verdict == "settled":
                verdict, facts["settled"] = "related", True
            clusters.append(Cluster(verdict=Verdict(verdict), evidence=(), **facts))
        names = {*(m for c in clusters for m in c.members), *(m for pair in near for m in pair)}
        plain = {f"{name}/SKILL.md": skill_text(name) for name in names}
        commit(write(tmp_path / folder, plain | (files or {})))
        detection = Detection(tuple(Pair(a, b, 0.2) for a, b in near), tuple(clusters))
        page = html(take_survey(api.load(folder), detection))
        return write(tmp_path, {"report.html": page}) / "report.html"

    return make


@pytest.fixture
def hostile(twins):
    """A registry with markup and control characters in each place that holds text."""
    markup = MARKUP.replace("{", "{{").replace("}", "}}")
    owner = 'owner: "<b>team</b> \\x01"\n'
    names = ("logs<i>&'\x02", "logs<u>&'\x02")
    root = twins(owner, owner, f"{markup} \x07\x1b\uffff", ("a<i>&'\x02", "b<u>&'"))
    for file, name in zip(sorted(root.glob("*/SKILL.md")), names, strict=True):
        _, _, rest = file.read_text().split("\n", 2)
        file.write_text(f'---\nname: "{name[:-1]}\\x02"\n{rest}')
    return root, MARKUP


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("Chromium is not on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def visit(browser):
    """Opens a file. The test fails if the page logs anything, throws, or asks for any other."""
    trouble, contexts = [], []

    def open_file(file, fragment="", **options):
        options = {"viewport": {"width": 1366, "height": 768}, "offline": True} | options
        contexts.append(browser.new_context(permissions=CLIPBOARD, **options))
        page = contexts[-1].new_page()
        page.on("console", lambda message: trouble.append(message.text))
        page.on("pageerror", trouble.append)
        page.on("request", lambda sent: sent.url.startswith(file.as_uri()) or trouble.append(sent))
        page.goto(file.as_uri() + fragment)
        return page

    yield open_file
    for context in contexts:
        context.close()
    assert trouble == []
