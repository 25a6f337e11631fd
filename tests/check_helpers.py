"""Shared by the tests of `check`."""

from helpers import run_json, write


def errors(root, *arguments):
    """The findings of a check that must fail, as (rule, path)."""
    report = run_json("check", root, *arguments, code=1)
    return [(finding["rule"], finding["path"]) for finding in report["findings"]]


def notices(root, *arguments):
    """The notices of a check that must pass."""
    report = run_json("check", root, *arguments)
    assert report["passed"] and not report["findings"]
    return [(notice["rule"], notice["message"]) for notice in report["notices"]]


def add_twin(root, original="postmortem", name="postmortem-writer", folder=None):
    """Add a copy of a skill, or of a case, under another name."""
    texts = (file.read_text() for file in root.glob("skills/**/*.md"))
    text = next(text for text in texts if text.startswith(f"---\nname: {original}\n"))
    path = f"{folder or f'skills/{name}'}/SKILL.md"
    write(root, {path: text.replace(f"name: {original}", f"name: {name}")})
    return path


def edit(file, old, new):
    text = file.read_text()
    assert old in text
    file.write_text(text.replace(old, new))
