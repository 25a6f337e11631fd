"""Clones that are not plain: untracked files, sparse checkouts, conflicts, Git for Windows."""

import os
import subprocess

import pytest

from helpers import commit, git, skill_text, snapshot, write
from merging import LOKI, MERGED, SPLUNK, merge, pair, refusal, selection
from skillmerge import api

SECRET = f"hunter2, see the `loki-logs` skill in {LOKI}/SKILL.md\n"


@pytest.mark.parametrize("keys", [{}, {"keep": "loki-logs"}, {"name": "splunk-logs"}])
def test_no_patch_tells_of_an_untracked_file_whatever_its_name(tmp_path, keys):
    commit(pair(tmp_path))
    write(tmp_path, {"mine.md": SECRET, f"{SPLUNK}/mine.md": SECRET})
    patch = merge(tmp_path, **keys).patch
    if "keep" not in keys:
        patch += api.split(tmp_path, keys.get("name", "log-query")).patch
    assert b"hunter2" not in patch and b"mine.md" not in patch
    assert [file.read_text() for file in tmp_path.rglob("mine.md")] == [SECRET, SECRET]


def test_an_untracked_member_must_be_added_first(tmp_path):
    commit(pair(tmp_path))
    write(tmp_path, {"skills/elk/SKILL.md": skill_text("elk")})
    assert "does not track skills/elk" in refusal(tmp_path, "loki-logs,elk")["private-file"]
    git(tmp_path, "add", "skills/elk")
    merge(tmp_path, "loki-logs,elk")


def test_a_repo_with_no_commit_merges_like_a_plain_folder(tmp_path):
    git(pair(tmp_path, {"README.md": f"See {LOKI}/SKILL.md\n", "CLAUDE.local.md": SECRET}), "init")
    assert b"hunter2" not in merge(tmp_path).patch
    assert MERGED in (tmp_path / "README.md").read_text()


@pytest.mark.parametrize("flag", ["--skip-worktree", "--assume-unchanged"])
def test_a_file_whose_changes_git_overlooks_stays_where_it_is(tmp_path, flag):
    commit(pair(tmp_path, {f"{LOKI}/config.yaml": "token: none\n"}))
    git(tmp_path, "update-index", flag, f"{LOKI}/config.yaml")
    write(tmp_path, {f"{LOKI}/config.yaml": SECRET})
    assert list(refusal(tmp_path, layout="guides")) == ["private-file"]
    assert b"hunter2" not in merge(tmp_path, layout="in-place").patch


@pytest.mark.parametrize(
    ("file", "text", "blocks"),
    [
        (".claude/settings.json", "{}", True),
        ("docs/guide.md", "Use `loki-logs`.", True),
        ("docs/guide.md", "Nothing about them.", False),
    ],
)
def test_a_sparse_checkout_must_have_what_the_merge_may_affect(tmp_path, file, text, blocks):
    commit(pair(tmp_path, {file: text}))
    git(tmp_path, "sparse-checkout", "set", "skills")
    if blocks:
        assert file in refusal(tmp_path / "skills")["sparse-checkout"]
    else:
        merge(tmp_path / "skills")


def test_an_unresolved_conflict_refuses(tmp_path):
    commit(pair(tmp_path))
    for branch in ("one", "two"):
        git(tmp_path, "checkout", "-qb", branch, "main")
        write(tmp_path, {"notes.md": branch})
        git(tmp_path, "add", ".")
        git(tmp_path, "commit", "-qm", branch)
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    subprocess.run(["git", *identity, "merge", "one"], cwd=tmp_path, capture_output=True)
    assert "notes.md" in refusal(tmp_path)["conflict"]


def test_without_file_modes_a_script_does_not_move_unnoticed(tmp_path):
    pair(tmp_path, {f"{LOKI}/q.sh": "true"})
    (tmp_path / LOKI / "q.sh").chmod(0o755)
    commit(tmp_path)
    git(tmp_path, "config", "core.fileMode", "false")
    assert f"--chmod=+x {MERGED}/loki/q.sh" in refusal(tmp_path, layout="guides")["file-mode"]
    merge(tmp_path, layout="in-place")


@pytest.mark.parametrize(
    ("link", "target"), [(f"{LOKI}/NOTICE", "../../NOTICE"), ("mirror/loki-logs", f"../{LOKI}")]
)
@pytest.mark.parametrize("state", ["ignored", "untracked", "a plain file"])
def test_a_symlink_that_cannot_be_rewritten_is_not_stranded(tmp_path, link, target, state):
    ignored = "mirror/\nskills/**/NOTICE\n" * (state == "ignored")
    commit(pair(tmp_path, {"NOTICE": "x", ".gitignore": ignored}))
    (tmp_path / "mirror").mkdir()
    os.symlink(target, tmp_path / link)
    if state == "a plain file":
        commit(tmp_path)
        git(tmp_path, "config", "core.symlinks", "false")
        (tmp_path / link).unlink()
        git(tmp_path, "checkout", ".")
    assert link in refusal(tmp_path, layout="guides")["symlink"]


def test_under_autocrlf_the_patch_is_that_of_any_other_clone(tmp_path):
    plain, windows = tmp_path / "plain", tmp_path / "windows"
    commit(pair(plain, {"README.md": f"See\n{LOKI}/SKILL.md\n", "CODEOWNERS": f"/{LOKI}/ @a\n"}))
    git(plain, "clone", "-q", "-c", "core.autocrlf=true", ".", windows)
    patch = merge(windows).patch
    assert patch == api.diff(plain, selection(plain)).patch
    git(plain, "apply", stdin=patch)
    assert commit(plain) == commit(windows)


@pytest.mark.parametrize("layout", ["guides", "in-place"])
def test_ignored_links_that_install_every_member_follow_outside_the_patch(tmp_path, layout):
    commit(pair(tmp_path, {".gitignore": ".claude/\n"}))
    (links := tmp_path / ".claude/skills").mkdir(parents=True)
    for member in (LOKI, SPLUNK):
        (links / os.path.basename(member)).symlink_to(f"../../{member}")
    before = snapshot(tmp_path)
    assert b".claude" not in merge(tmp_path, layout=layout).patch
    assert all(link.exists() for link in links.iterdir())
    assert [file.parent.name for file in links.glob("*/SKILL.md")] == ["log-query"]
    api.split(tmp_path, "log-query")
    assert snapshot(tmp_path) == before
