"""The manual's commands run, its links lead somewhere, and it covers what the product has."""

import os
import re
import shutil
import subprocess
import sys
from dataclasses import fields, is_dataclass
from pathlib import Path

import pytest

from helpers import PROJECT, SAMPLE
from skillmerge import api
from skillmerge.cli import COMMANDS
from skillmerge.config import Settings

README = PROJECT / "README.md"
PAGES = [README, *sorted((PROJECT / "docs").glob("*.md"))]
OTHERS = [PROJECT / name for name in ("CHANGELOG.md", "benchmarks/README.md", "training/README.md")]
SET_UP = re.compile(r"python3? -m venv |\. \.venv/|pip ")  # this test's own environment


def blocks(page, language):
    fenced = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)
    return [text for its_language, text in fenced if its_language == language]


def assert_shows(printed, block):
    """The parts of `block` between its dots were printed, in that order."""
    # The model's last digit can differ from one processor to another.
    rest, block = (re.sub(r"\d+%", "N%", text) for text in (printed, block))
    for part in filter(None, map(str.strip, block.split("..."))):
        assert part in rest
        rest = rest.partition(part)[2]


def in_a_checkout(tmp_path, command):
    shutil.copytree(SAMPLE, tmp_path / "sample_registry", dirs_exist_ok=True)
    identity = {f"GIT_{role}_NAME": "Test" for role in ("AUTHOR", "COMMITTER")}
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | identity | {"PATH": path, "EMAIL": "test@example.com"}
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr
    return done.stdout


@pytest.mark.parametrize("page", [README, PROJECT / "docs/walkthrough.md"], ids=lambda p: p.name)
def test_the_commands_run_and_print_what_is_shown(tmp_path, page):
    lines = [line for block in blocks(page, "sh") for line in block.splitlines()]
    script = "\n".join(line for line in lines if not SET_UP.match(line))
    assert "skillmerge apply" in script
    printed = in_a_checkout(tmp_path, ["bash", "-ec", script.replace("/tmp/", f"{tmp_path}/")])
    shown = blocks(page, "") + blocks(page, "markdown")
    assert shown
    for block in shown:
        assert_shows(printed, block)


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "python")], ids=lambda p: p.name)
def test_the_library_examples_run(tmp_path, page):
    for example in blocks(page, "python"):
        if example.startswith("from skillmerge"):
            assert in_a_checkout(tmp_path, [sys.executable, "-c", example])


@pytest.mark.parametrize("page", PAGES + OTHERS, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"(?s)```.*?```|``.*?``|`[^`\n]*`", "", page.read_text())
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_the_readme_names_every_command_and_page():
    text = README.read_text()
    assert [command for command in COMMANDS if f"`{command}`" not in text] == []
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in text] == []


def test_every_setting_is_documented():
    text, keys = (PROJECT / "docs/settings.md").read_text(), []
    for outer in fields(Settings)[1:]:
        inner = fields(outer.default) if is_dataclass(outer.default) else ()
        keys += [f"{outer.name}.{field.name}" for field in inner] or [outer.name]
    assert [key for key in keys if f"`{key.replace('_', '-')}`" not in text] == []


def test_every_name_of_the_library_exists_and_is_documented():
    text = (PROJECT / "docs/library.md").read_text()
    assert [name for name in api.__all__ if callable(getattr(api, name)) and name not in text] == []
