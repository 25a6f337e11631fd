"""The repo's own commands, run on a scratch copy of the merged tree."""

import os

import pytest

from helpers import commit, git, run, snapshot, write
from merging import LOKI, MERGED, pair, selection
from skillmerge import api, changes
from skillmerge.errors import RefusedError
from skillmerge.merge.run import run_commands

INDEX = "ls skills > index.txt"


def ran(root, *commands):
    before, registry = snapshot(root), api.load(root)
    try:
        return run_commands(registry, api.diff(registry, selection(root)), commands)
    finally:
        assert snapshot(root) == before


@pytest.mark.parametrize("in_git", [True, False])
def test_what_commands_regenerate_joins_the_change_and_is_undone_with_it(tmp_path, in_git):
    pair(tmp_path, {"index.txt": "stale\n", "old.txt": "x\n", ".gitignore": "dist/\n"})
    if in_git:
        commit(tmp_path)
    before = snapshot(tmp_path)
    outcome = ran(
        tmp_path,
        INDEX,
        f"rm old.txt; cp index.txt new.txt; echo more >> {MERGED}/loki/GUIDE.md",
        "mkdir dist __pycache__; touch dist/out __pycache__/a.pyc .gitignore",
    )
    changes.commit(tmp_path, api.load(tmp_path).tree.git_dir, outcome.changes, "merge")
    assert (tmp_path / "new.txt").read_text() == "log-query\n"
    assert (tmp_path / MERGED / "loki/GUIDE.md").read_text().endswith("more\n")
    left = {*os.listdir(tmp_path)} - {".git", ".skillmerge"}
    assert left == {".gitignore", "index.txt", "new.txt", "skills"}
    api.undo(tmp_path)
    assert snapshot(tmp_path) == before


def test_a_failure_refuses_with_the_commands_output(tmp_path):
    with pytest.raises(RefusedError, match=r"(?s)exits with 3.*no such skill"):
        ran(pair(tmp_path), f"test -d {LOKI} || {{ echo no such skill >&2; exit 3; }}")


def test_commands_have_git_and_dependencies_but_cannot_harm_them(tmp_path):
    commit(pair(tmp_path, {".gitignore": "node_modules/\n", "node_modules/lint": "exit 0\n"}))
    listed = f"git ls-files | grep -q {MERGED}/SKILL.md"
    outcome = ran(tmp_path, listed, "sh node_modules/lint; rm -r node_modules/*", INDEX)
    assert outcome.notes[-1] == "--run regenerated index.txt."
    git(tmp_path, "apply", "--check", stdin=outcome.patch)


def test_a_generator_neither_reads_nor_overwrites_an_untracked_file(tmp_path):
    commit(pair(tmp_path))
    write(tmp_path, {"notes.md": "hunter2\n", f"{LOKI}/mine.md": "hunter2\n"})
    assert b"hunter2" not in ran(tmp_path, "cat $(find . -name '*.md') > all.txt").patch
    with pytest.raises(RefusedError, match=r"notes\.md"):
        ran(tmp_path, "echo new > notes.md")


def test_diff_and_apply_run_each_command_in_turn(tmp_path):
    commit(pair(tmp_path))
    asked = [tmp_path, "--merge", "loki-logs,splunk-logs", "--into", "log-query", "--run", INDEX]
    failed = run("apply", *asked, "--run", "echo one; echo two; grep loki index.txt", code=1)
    assert "one\ntwo" in failed.stderr and (tmp_path / LOKI).exists()
    assert "+log-query\n" in run("diff", *asked).stdout
    run("apply", *asked, "--run", "grep log-query index.txt")
    assert (tmp_path / "index.txt").read_text() == "log-query\n"


def test_nothing_is_asked_about_a_name_that_a_command_took_out(tmp_path):
    pair(tmp_path, {"INDEX": "loki-logs\n"})
    assert api.diff(tmp_path, selection(tmp_path)).questions
    assert not api.diff(tmp_path, selection(tmp_path), run=["ls skills > INDEX"]).questions


@pytest.mark.parametrize("command", [f"rm -r {MERGED}", f"mkdir {LOKI}; echo x > {LOKI}/SKILL.md"])
def test_a_generator_that_undoes_the_merge_refuses_it(tmp_path, command):
    with pytest.raises(api.RefusedError, match="undoes the merge"):
        api.diff(pair(tmp_path), selection(tmp_path), run=[command])
