"""Splitting a merged skill that people have lived with."""

import pytest

from check_helpers import edit
from helpers import commit, git, skill_text, snapshot, write
from merging import LOKI, MERGED, SPLUNK, merge, merged, pair
from skillmerge import api

SKILL = f"{MERGED}/SKILL.md"


def split_keys(root, key):
    api.split(root, "log-query")
    return [merged(root, name).frontmatter.get(key) for name in ("loki-logs", "splunk-logs")]


def test_a_moved_and_renamed_skill_leaves_no_title_in_its_members(tmp_path):
    before = (pair(tmp_path) / LOKI / "SKILL.md").read_text()
    merge(tmp_path)
    edit(tmp_path / SKILL, "name: log-query", "name: observe")
    (tmp_path / "skills").rename(tmp_path / "ops")
    api.split(tmp_path, "observe")
    assert (tmp_path / "ops/loki-logs/SKILL.md").read_text() == before


@pytest.mark.parametrize("layout", ["guides", "inline"])
def test_what_a_formatter_does_is_not_taken_for_an_edit(tmp_path, layout):
    before = snapshot(pair(tmp_path))
    merge(tmp_path, layout=layout)
    edit(tmp_path / SKILL, "case that fits", "case\nthat fits")
    edit(tmp_path / SKILL, "- [loki]", "* [loki]")
    edit(tmp_path / SKILL, "logs): Query logs in", "logs): Query logs\n  in")
    if layout == "inline":
        edit(tmp_path / SKILL, "<!-- case: loki -->\n", "<!-- case: loki -->\n\n")
    assert merged(tmp_path).cases[0].when == "Query logs in Loki."
    api.split(tmp_path, "log-query")
    assert snapshot(tmp_path) == before


def test_a_sentence_added_to_the_opening_comes_alone(tmp_path):
    merge(pair(tmp_path, loki_body="Step.\n"))
    edit(tmp_path / SKILL, "own folder.", "own folder. Mask secrets.")
    api.split(tmp_path, "log-query")
    assert merged(tmp_path, "loki-logs").body == "\nMask secrets.\n\nStep.\n"


def test_links_that_were_added_between_the_files_still_lead_there(tmp_path):
    merge(pair(tmp_path, {f"{SPLUNK}/q.sh": "q"}, loki_body="Step.\n"))
    write(tmp_path, {f"{MERGED}/rules.md": "Mask secrets."})
    edit(tmp_path / SKILL, "folder.\n", "folder.\n\nTry [this](splunk/GUIDE.md), `splunk/q.sh`.\n")
    edit(tmp_path / MERGED / "loki/GUIDE.md", "Step.", "Obey [them](../rules.md).")
    api.split(tmp_path, "log-query")
    assert merged(tmp_path, "loki-logs").body == (
        "\nTry [this](../splunk-logs/SKILL.md), `../splunk-logs/q.sh`.\n\nObey [them](rules.md).\n"
    )
    assert "Try [this](SKILL.md), `q.sh`." in merged(tmp_path, "splunk-logs").body


@pytest.mark.parametrize(
    ("key", "was", "now"), [("allowed-tools", "Read Bash", "Read"), ("model", "opus", "haiku")]
)
def test_a_key_edited_in_one_guide_stays(tmp_path, key, was, now):
    merge(pair(tmp_path, loki=f"{key}: {was}\n", splunk=f"{key}: {was}\n"))
    edit(tmp_path / MERGED / "loki/GUIDE.md", was, now)
    assert split_keys(tmp_path, key) == [now, was]


def test_a_member_gets_its_own_tools_back_less_those_revoked_since(tmp_path):
    loki, splunk = "allowed-tools: Read Bash Write\n", "allowed-tools: Read Bash(git:*)\n"
    merge(pair(tmp_path, loki=loki, splunk=splunk))
    edit(tmp_path / SKILL, "Read Bash(git:*)", "Read Grep")
    assert split_keys(tmp_path, "allowed-tools") == ["Read Write Grep", "Read Grep"]


def test_an_added_tag_is_handed_down_and_a_dropped_value_is_reported(tmp_path):
    merge(pair(tmp_path, loki="tags: [logs]\nversion: a\n", splunk="version: a\n"))
    edit(tmp_path / SKILL, "tags: [logs]", "tags: [logs, oncall]")
    edit(tmp_path / SKILL, "version: a", "version: b")
    assert "Each keeps its own version" in " ".join(api.split(tmp_path, "log-query").notes)
    assert [skill.tags for skill in api.load(tmp_path).skills] == [("logs", "oncall"), ("oncall",)]


def test_a_split_does_not_escape_a_rule_that_denies_the_merged_skill(tmp_path):
    merge(pair(tmp_path))
    file = tmp_path / ".claude/settings.json"
    write(tmp_path, {file: '{"permissions": {"deny": ["Skill(log-query)"]}}'})
    with pytest.raises(api.RefusedError, match="would not cover loki-logs, splunk-logs"):
        api.split(tmp_path, "log-query")
    edit(file, '"]', '", "Skill(loki-logs)", "Skill(splunk:*)"]')
    api.split(tmp_path, "log-query")
    assert len(api.load(tmp_path).skills) == 2


def test_only_members_that_were_core_come_back_as_core(tmp_path):
    tiers = "core:\n  loki-logs: hot\ndeferred:\n  splunk-logs: rare\n  elk: rare\n  x: rare\n"
    merge(pair(tmp_path, {"tiers.yaml": tiers, "skills/elk/SKILL.md": skill_text("elk")}))
    merge(tmp_path, "log-query,elk")
    assert (
        tmp_path / "tiers.yaml"
    ).read_text() == "core:\n  log-query: hot\ndeferred:\n  x: rare\n"
    api.split(tmp_path, "log-query")
    assert (
        tmp_path / "tiers.yaml"
    ).read_text() == "core:\n  loki-logs: hot\ndeferred:\n  x: rare\n"


def test_a_guide_that_git_ignores_is_missing_and_never_read(tmp_path):
    merge(pair(tmp_path))
    commit(write(tmp_path, {".gitignore": "loki/\n"}))
    assert "loki/GUIDE.md" not in git(tmp_path, "ls-files")
    assert "which git ignores" in api.check(tmp_path, disable=["new-collision"]).errors[0].message
    with pytest.raises(api.RefusedError, match="missing"):
        api.split(tmp_path, "log-query")


@pytest.mark.parametrize(
    ("was", "now", "kept"),
    [
        ("logs in Loki.\n", "logs in Loki. Never query prod.\n", "Never query prod."),
        ("Query logs in Loki.\n", "Query logs in Loki, not in prod.\n", "not in prod"),
        ("logs in Loki.\n", "logs in Loki.\n  - Page the on-call first.\n", "- Page the on-call"),
        ("(was loki-logs)", "(was loki-logs, ask before use)", "ask before use"),
    ],
)
def test_words_on_a_branch_line_go_to_that_member_alone(tmp_path, was, now, kept):
    before = snapshot(pair(tmp_path) / SPLUNK)
    merge(tmp_path)
    edit(tmp_path / SKILL, was, now)
    assert "the line for loki" in " ".join(api.split(tmp_path, "log-query").notes)
    assert kept in merged(tmp_path, "loki-logs").body
    assert snapshot(tmp_path / SPLUNK) == before


def test_a_split_that_would_break_a_link_is_refused(tmp_path):
    merge(pair(tmp_path))
    write(tmp_path, {f"{MERGED}/rules.md": "Mask.", "README.md": f"See [them]({MERGED}/rules.md)."})
    before = snapshot(tmp_path)
    with pytest.raises(api.RefusedError, match="would lead nowhere"):
        api.split(tmp_path, "log-query")
    assert snapshot(tmp_path) == before
