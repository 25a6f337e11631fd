import json
import os

import pytest

from helpers import commit, git, skill_text, snapshot, write
from merging import LOKI, MERGED, merge, merged, pair, refusal, selection
from skillmerge import api
from skillmerge.limits import MAX_DATA_BYTES

PLUGINS = {"plugins": [{"name": "ops", "source": "./", "skills": [f"./{LOKI}"]}]}


@pytest.mark.parametrize(
    ("code", "files", "keys"),
    [
        ("signed", {f"{LOKI}/skill.oms.sig": "x"}, ""),
        ("generated", {}, "metadata:\n  generator: gen\n"),
        ("plugins", {".claude-plugin/marketplace.json": json.dumps(PLUGINS)}, ""),
        ("surface", {"surfaces.yaml": "surfaces:\n  ide:\n    include_tags: [dev]"}, "tags: dev\n"),
        ("surface", {"surfaces.yaml": "surfaces:\n  ide:\n    exclude_tags: [ops]"}, "tags: ops\n"),
        (
            "mirror",
            {".codex/loki-logs/SKILL.md": skill_text("loki-logs", "Query logs in Loki.")},
            "",
        ),
    ],
)
def test_a_plan_can_lift_these_blockers(tmp_path, code, files, keys):
    assert list(refusal(pair(tmp_path, files, loki=keys))) == [code]
    assert merge(tmp_path, allow=f"[{code}]").merged


def test_a_plan_cannot_lift_a_final_blocker(tmp_path):
    with pytest.raises(api.SkillmergeError, match="cannot lift 'behaviour'"):
        merge(pair(tmp_path), allow="[behaviour]")


def test_members_of_one_plugin_merge_and_its_version_is_noted(tmp_path):
    manifest = json.dumps({"name": "ops", "version": "1.0.0"})
    outcome = merge(pair(tmp_path, {".claude-plugin/plugin.json": manifest}))
    assert "Raise the version in .claude-plugin/plugin.json" in outcome.merged[0].notes[0]


@pytest.mark.parametrize(
    "files", [{"other/x/SKILL.md": skill_text("log-query")}, {f"{MERGED}/notes.txt": ""}]
)
def test_a_taken_name_blocks(tmp_path, files):
    assert "name-taken" in refusal(pair(tmp_path, files))


def test_the_parent_of_another_skill_blocks(tmp_path):
    pair(tmp_path, {f"{LOKI}/child/SKILL.md": skill_text("child")})
    assert f"{LOKI}/child" in refusal(tmp_path)["parent"]


def test_a_file_that_names_a_member_and_cannot_be_parsed_blocks(tmp_path):
    pair(tmp_path, {"jobs.json": '{"skills": ["loki-logs"', "other.json": "{"})
    assert refusal(tmp_path)["unparsable"].startswith("jobs.json")


def test_a_huge_bundled_file_blocks_its_own_merge_and_is_not_read(tmp_path):
    with open(pair(tmp_path) / LOKI / "dump.bin", "wb") as sparse:
        sparse.truncate(MAX_DATA_BYTES + 1)
    with pytest.raises(api.BlockedError, match=r"dump\.bin cannot be read, or is over 256 MB"):
        merge(tmp_path)


def test_a_skill_that_cannot_be_read_is_never_merged(tmp_path):
    with pytest.raises(api.SkillmergeError, match="cannot be read: No frontmatter"):
        merge(pair(tmp_path, {f"{LOKI}/SKILL.md": "Only a body."}))


def test_nothing_is_written_through_a_link_that_leaves_the_repo(tmp_path):
    outside = write(tmp_path / "outside", {"SKILL.md": skill_text("far")})
    os.symlink(outside, pair(tmp_path / "repo") / "skills/far")
    assert "external" in refusal(tmp_path / "repo", "far,loki-logs")
    assert os.listdir(outside) == ["SKILL.md"]


@pytest.mark.parametrize(
    "rules",
    [{".gitignore": ".env"}, {f"{LOKI}/.gitignore": "/.env"}, {".gitignore": f"/{LOKI}/.env\n"}],
)
def test_an_ignored_file_moves_along_and_stays_ignored_and_unseen(tmp_path, rules):
    commit(pair(tmp_path, {f"{LOKI}/.env": "TOKEN=hunter2 loki-logs", **rules}))
    outcome = merge(tmp_path)
    assert (tmp_path / MERGED / "loki/.env").read_text() == "TOKEN=hunter2 loki-logs"
    assert ".env" not in git(tmp_path, "status", "--porcelain", "-uall")
    assert b"hunter2" not in outcome.patch


@pytest.mark.parametrize(
    "rules", [{".gitignore": "skills/*/.env"}, {".git/info/exclude": f"{LOKI}/.env"}]
)
def test_an_ignore_rule_that_cannot_follow_blocks(tmp_path, rules):
    commit(pair(tmp_path))
    write(tmp_path, {f"{LOKI}/.env": "TOKEN=hunter2", **rules})
    cause = refusal(tmp_path)["ignored-file"]
    assert f"line 1 of {next(iter(rules))}" in cause and "hunter2" not in cause


def test_a_case_is_not_given_a_name_that_git_ignores(tmp_path):
    commit(pair(tmp_path, {".gitignore": "loki/\nlogs/\n"}))
    assert "would newly cover" in refusal(tmp_path, name="logs")["ignored-file"]
    merge(tmp_path)
    assert [case.name for case in merged(tmp_path).cases] == ["loki-logs", "splunk"]


def test_a_mirror_that_holds_every_member_gets_the_same_merge(tmp_path):
    pair(pair(tmp_path) / ".codex")
    merge(tmp_path)
    assert snapshot(tmp_path / ".codex/skills") == snapshot(tmp_path / "skills")
    assert merged(tmp_path).mirrors == (f".codex/{MERGED}",)


@pytest.mark.parametrize("name", ["log-query", "loki-logs"])
def test_links_to_the_members_become_one_link(tmp_path, name):
    (pair(tmp_path) / ".claude").mkdir()
    for member in ("loki-logs", "splunk-logs"):
        os.symlink(f"../skills/{member}", tmp_path / ".claude" / member)
    merge(tmp_path, name=name)
    assert os.listdir(tmp_path / ".claude") == [name]
    assert os.readlink(tmp_path / ".claude" / name) == f"../skills/{name}"


def test_a_link_to_the_whole_folder_needs_no_change(tmp_path):
    os.symlink("skills", pair(tmp_path) / ".agents")
    merge(tmp_path)
    assert merged(tmp_path).mirrors == (".agents/log-query",)


def test_blockers_can_be_ignored_in_a_simulation_and_never_in_an_apply(tmp_path):
    pair(tmp_path, loki="context: fork\n")
    simulated = api.Selection(merge=selection(tmp_path).merge, ignore_blockers=True)
    assert len(api.after(tmp_path, api.diff(tmp_path, simulated)).skills) == 1
    with pytest.raises(api.SkillmergeError, match="only in a simulation"):
        api.apply(tmp_path, simulated)
