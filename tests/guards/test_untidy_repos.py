"""Merges among secrets, plugins, mirrors and earlier merges."""

import os

import pytest

from check_helpers import edit
from helpers import commit, git, skill_text, snapshot, write
from merging import LOKI, MERGED, SPLUNK, merge, merged, pair, refusal, selection
from skillmerge import api

SECRET = f"TOKEN=hunter2\nSCRIPTS={LOKI}/scripts\n"
ELK = {"skills/elk-logs/SKILL.md": skill_text("elk-logs")}
OWNERS = f"* @all\n/{LOKI}/ @loki\n/{SPLUNK}/ @splunk\n/skills/elk-logs/ @elk\n"


@pytest.mark.parametrize("keys", [{}, {"keep": "loki-logs"}])
@pytest.mark.parametrize("in_git", [True, False])
def test_an_untracked_secret_is_neither_shown_nor_lost(tmp_path, keys, in_git):
    pair(tmp_path, {f"{LOKI}/scripts/q.sh": "q"})
    if in_git:
        commit(tmp_path)
    write(tmp_path, {".env": SECRET, f"{SPLUNK}/.env": SECRET})
    assert b"hunter2" not in merge(tmp_path, **keys).patch
    assert [file.read_text() for file in tmp_path.rglob(".env")] == [SECRET, SECRET]
    assert api.check(tmp_path, disable=["new-collision"]).passed


def test_a_split_does_not_copy_an_untracked_secret(tmp_path):
    merge(pair(tmp_path))
    write(tmp_path, {f"{MERGED}/.env": SECRET})
    assert b"hunter2" not in api.split(tmp_path, "log-query").patch
    assert (tmp_path / MERGED / ".env").read_text() == SECRET


def test_a_tracked_env_file_is_rewritten_like_any_other(tmp_path):
    commit(pair(tmp_path, {f"{LOKI}/scripts/q.sh": "q", ".env": f"S={LOKI}/scripts\n"}))
    merge(tmp_path)
    assert (tmp_path / ".env").read_text() == f"S={MERGED}/loki/scripts\n"


@pytest.mark.parametrize("mirror", ["links", "copies"])
def test_mirrors_outside_the_registry_are_merged_and_split(tmp_path, mirror):
    pair(pair(tmp_path) / "tests/fixtures")
    (tmp_path / ".claude/skills").mkdir(parents=True)
    if mirror == "copies":
        pair(tmp_path / ".claude")
    else:
        for member in (LOKI, SPLUNK):
            os.symlink(f"../../{member}", tmp_path / ".claude" / member)
    commit(tmp_path)
    before = snapshot(tmp_path)
    merge(tmp_path / "skills")
    assert os.listdir(tmp_path / ".claude/skills") == ["log-query"]
    assert not git(tmp_path, "status", "--short", "tests")
    api.split(tmp_path / "skills", "log-query")
    assert snapshot(tmp_path) == before


def test_a_link_outside_the_registry_to_one_member_blocks(tmp_path):
    (pair(tmp_path) / ".claude").mkdir()
    os.symlink(f"../{LOKI}", tmp_path / ".claude/loki-logs")
    commit(tmp_path)
    assert list(refusal(tmp_path / "skills")) == ["mirror"]


def two_plugins(root, body):
    for plugin, name in (("a", "loki-logs"), ("b", "splunk-logs")):
        write(root / plugin, {".claude-plugin/plugin.json": f'{{"name": "{plugin}"}}'})
        write(root / plugin, {f"skills/{name}/SKILL.md": skill_text(name, body=body)})
    return root


def test_a_member_does_not_leave_a_plugin_whose_files_it_uses(tmp_path):
    two_plugins(tmp_path, "Run ${CLAUDE_PLUGIN_ROOT}/bin/query.\n")
    assert "would leave b" in refusal(tmp_path, allow="[plugins]")["placeholder"]


def test_reviewers_are_told_what_a_plan_allows(tmp_path):
    outcome = api.diff(two_plugins(tmp_path, "Step.\n"), selection(tmp_path, allow="[plugins]"))
    notes = " ".join(outcome.merged[0].notes)
    assert "Allowed (plugins)" in notes and "splunk-logs leaves b" in notes


def test_at_the_repos_top_a_cases_later_files_are_its_own_teams(tmp_path):
    root = pair(tmp_path) / "skills"
    merge(write(root, {"CODEOWNERS": "loki-logs/ @loki\nsplunk-logs/ @splunk\n"}))
    assert api.load(root).codeowners.of("log-query/loki/later.md") == ("@loki",)


def test_pooled_skills_have_one_rule_a_folder(tmp_path):
    merge(pair(tmp_path, ELK | {"skills/x/SKILL.md": skill_text("x"), "CODEOWNERS": OWNERS}))
    merge(tmp_path, "elk-logs,x", name="more")
    edit(tmp_path / "skills/more/SKILL.md", "metadata:", "license: MIT\nmetadata:")
    merge(tmp_path, "log-query,more", name="all-logs")
    patterns = [line.split()[0] for line in (tmp_path / "CODEOWNERS").read_text().splitlines()]
    assert len(patterns) == len(set(patterns))
    assert merged(tmp_path, "all-logs").frontmatter["license"] == "MIT"


def test_merging_again_keeps_comments_and_line_ends(tmp_path):
    merge(pair(tmp_path, ELK))
    file = tmp_path / MERGED / "SKILL.md"
    edit(file, "metadata:", "# Ask @platform first.\nmetadata:")
    file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))
    merge(tmp_path, "log-query,elk-logs")
    assert b"# Ask @platform first.\r\n" in file.read_bytes()
    assert b"\n" not in file.read_bytes().replace(b"\r\n", b"")


def test_merging_again_adds_the_new_cases_codex_servers(tmp_path):
    needs = "dependencies:\n  tools:\n    - {{type: mcp, value: {}}}\n".format
    files = {f"skills/{name}-logs/agents/openai.yaml": needs(name) for name in ("loki", "elk")}
    merge(pair(tmp_path, ELK | files))
    merge(tmp_path, "log-query,elk-logs")
    text = (tmp_path / MERGED / "agents/openai.yaml").read_text()
    assert "value: loki" in text and "value: elk" in text


def test_a_name_with_a_comma_is_one_former_name(tmp_path):
    merge(pair(tmp_path, {f"{LOKI}/SKILL.md": skill_text("Logs, Loki")}), f"{LOKI},{SPLUNK}")
    assert merged(tmp_path).former_names == ("Logs Loki", "splunk-logs")


def test_a_script_keeps_its_dollars_when_it_is_inlined(tmp_path):
    body = "Take $ARGUMENTS, then run `awk '{print $1}'`. It costs $0.10.\n"
    merge(pair(tmp_path, loki_body=body))
    assert body in merged(tmp_path).body
    assert merged(tmp_path).body.count("$") == body.count("$")


def test_a_description_within_the_limit_only_in_characters_is_reported(tmp_path):
    outcome = merge(pair(tmp_path), description="é" * 600)
    assert merged(tmp_path).description == "é" * 600
    assert "1,200 bytes" in " ".join(outcome.merged[0].notes)


def test_merging_again_drops_a_licence_that_the_new_case_does_not_have(tmp_path):
    keys = "license: {}\nargument-hint: {}\n".format
    elk = {"skills/elk/SKILL.md": skill_text("elk", extra=keys("GPL-3.0", "query"))}
    merge(pair(tmp_path, elk, loki=keys("MIT", "query"), splunk=keys("MIT", "index")))
    merge(tmp_path, "log-query,elk")
    assert "license" not in merged(tmp_path).frontmatter
    assert merged(tmp_path).frontmatter["argument-hint"] == "query | index"


def test_a_plan_with_keep_can_be_applied_twice(tmp_path):
    merge(pair(tmp_path), keep="loki-logs")
    again = merge(tmp_path, keep="loki-logs")
    assert not again.changes and "already applied" in again.notes[0]


def test_keep_says_which_tools_the_retired_skill_did_not_have(tmp_path):
    pair(tmp_path, loki="allowed-tools: Read Bash\n", splunk="allowed-tools: Read\n")
    assert "may use Bash unasked" in " ".join(merge(tmp_path, keep="loki-logs").merged[0].notes)


def test_merging_again_narrows_the_tools_that_were_granted(tmp_path):
    merge(pair(tmp_path, ELK, loki="allowed-tools: Bash\n", splunk="allowed-tools: Bash\n"))
    merge(tmp_path, "log-query,elk-logs")
    assert "allowed-tools" not in merged(tmp_path).frontmatter
