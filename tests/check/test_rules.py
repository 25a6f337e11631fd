import re
import shutil

import pytest

from check_helpers import add_twin, edit, errors, notices
from helpers import PROJECT, SAMPLE, commit, run, run_json, skill_text, write
from skillmerge.check.findings import Rule


def two_skills(root, files=None, body=None):
    skills = {f"skills/{n}/SKILL.md": skill_text(n, body=body) for n in ("db-dump", "db-load")}
    write(root, skills | (files or {}))
    run("apply", root, "--merge", "db-dump,db-load", "--into", "db-copy")
    return root


def test_a_retired_skill_that_is_back_fails_once(merged):
    shutil.copytree(SAMPLE / "skills/loki-logs", merged / "skills/loki-logs")
    found = errors(merged, "--disable", "retired-reference")  # it names a fellow, too
    assert found == [("retired-returned", "skills/loki-logs/SKILL.md")]


def test_a_retired_name_elsewhere_fails_only_when_it_is_new(merged):
    commit(merged)
    path = "teams/loki-logs/SKILL.md"
    write(merged, {path: skill_text("loki-logs", "Order firewood for the office sauna.")})
    assert errors(merged, "--base", "HEAD") == [("retired-returned", path)]
    commit(merged)
    twin = "command-twin"  # the old name's forwarder is a command of that name
    assert [rule for rule, _ in notices(merged, "--base", "HEAD")] == ["retired-returned", twin]
    run("check", merged, "--dismiss", "teams/loki-logs,log-query", "--reason", "A namesake")
    assert [rule for rule, _ in notices(merged)] == [twin]


def test_a_skill_retired_by_keep_is_guarded_too(merged):
    twin = add_twin(merged)
    plan = "skillmerge-plan: 1\nmerges:\n- members: [postmortem, postmortem-writer]\n"
    write(merged.parent, {"plan.yaml": f"{plan}  keep: postmortem\n"})
    run("apply", merged, "--plan", merged.parent / "plan.yaml")
    assert notices(merged) == []
    write(merged, {"notes.md": "Use the `postmortem-writer` skill.\n"})
    assert errors(merged) == [("retired-reference", "notes.md")]
    (merged / "notes.md").unlink()
    add_twin(merged)
    assert errors(merged) == [("retired-returned", twin)]


@pytest.mark.parametrize(
    "path, text",
    [
        ("docs/oncall.md", "\nStart with the `loki-logs` skill.\n"),
        ("docs/oncall.md", "\nSee [the steps](../skills/loki-logs/SKILL.md).\n"),
        ("agents/new.yaml", "skills:\n  - loki-logs\n"),
        ("jobs/new.py", '\nSKILLS = ["loki-logs"]\n'),
    ],
)
def test_a_new_reference_to_a_retired_skill_fails_at_its_line(merged, path, text):
    (finding,) = run_json("check", write(merged, {path: text}), code=1)["findings"]
    assert (finding["rule"], finding["path"], finding["line"]) == ("retired-reference", path, 2)
    assert "loki-logs is now log-query" in finding["message"]


@pytest.mark.parametrize(
    "files",
    [
        {"CHANGELOG.md": "Removed the `loki-logs` skill.\n"},
        {"tests/fixtures/old.yaml": "skills: [loki-logs]\n"},
        {"notes.md": "Use the `loki-logs-v2` skill.\n"},
        {"old/notes.md": "Use the `loki-logs` skill.\n", "skillmerge.toml": 'exclude = ["old/"]'},
    ],
)
def test_a_mere_mention_passes(merged, files):
    assert notices(write(merged, files)) == []


def test_a_name_that_the_merged_skill_took_is_not_retired(sample):
    run("apply", sample, "--merge", "loki-logs,splunk-search", "--into", "loki-logs")
    write(sample, {"notes.md": "Use the `loki-logs` skill, in skills/loki-logs/SKILL.md.\n"})
    assert notices(sample, "--disable", "new-collision") == []


@pytest.mark.parametrize("content, cause", [(None, "is missing"), ("Text", "cannot be read")])
def test_a_lost_guide_fails(tmp_path, content, cause):
    guide = two_skills(tmp_path) / "skills/db-copy/dump/GUIDE.md"
    guide.write_text(content) if content else guide.unlink()
    (finding,) = run_json("check", tmp_path, code=1)["findings"]
    assert finding["rule"] == "missing-guide"
    assert "dump/GUIDE.md" in finding["message"] and cause in finding["message"]


def test_a_guide_that_the_branch_no_longer_leads_to_fails(tmp_path):
    edit(two_skills(tmp_path) / "skills/db-copy/SKILL.md", "[dump](dump/GUIDE.md)", "dump")
    assert errors(tmp_path) == [("missing-guide", "skills/db-copy/SKILL.md")]


def test_a_lost_inline_section_fails(tmp_path):
    two_skills(tmp_path, body="Take $ARGUMENTS.\n")
    assert notices(tmp_path) == []
    edit(tmp_path / "skills/db-copy/SKILL.md", "<!-- case: dump -->", "")
    assert errors(tmp_path) == [("missing-guide", "skills/db-copy/SKILL.md")]


def test_a_case_that_loses_its_owner_fails(tmp_path):
    two_skills(tmp_path, {"CODEOWNERS": "/skills/db-dump/ @a\n/skills/db-load/ @b\n"})
    assert notices(tmp_path) == []
    write(tmp_path, {"CODEOWNERS": "/skills/db-copy/dump/ @a\n"})
    assert errors(tmp_path) == [("unowned-case", "skills/db-copy/load/GUIDE.md")]


def test_a_case_that_never_had_an_owner_is_only_a_notice(tmp_path):
    two_skills(tmp_path, {"CODEOWNERS": "/skills/db-dump/ @a\n"})
    assert notices(tmp_path) == [("unowned-case", "The load case of db-copy has no owner.")]


def test_a_registry_with_no_owners_is_not_nagged(tmp_path):
    assert notices(two_skills(tmp_path)) == []


def test_an_unreadable_skill_fails(merged):
    write(merged, {"skills/bad/SKILL.md": "No frontmatter.\n"})
    assert errors(merged) == [("unreadable", "skills/bad/SKILL.md")]


def test_a_folder_with_no_skills_does_not_pass(tmp_path):
    write(tmp_path, {"main.c": ""})
    assert "No skills or tools" in run("check", tmp_path, code=2).stderr


def test_a_rule_is_switched_off_by_flag_or_setting(sample):
    write(sample, {"skills/bad/SKILL.md": "No frontmatter.\n"})
    assert notices(sample, "--disable", "new-collision,unreadable") == []
    write(sample, {"skillmerge.toml": '[check]\ndisable = ["new-collision"]\n'})
    assert errors(sample) == [("unreadable", "skills/bad/SKILL.md")]


def test_an_unknown_rule_is_an_error(sample):
    stderr = run("check", sample, "--disable", "new-colision", code=2).stderr
    assert "Did you mean 'new-collision'" in stderr
    write(sample, {"skillmerge.toml": '[check]\ndisable = ["zzz"]\n'})
    assert "skillmerge.toml: No rule is named 'zzz'" in run("check", sample, code=2).stderr


def test_token_budgets_fail(merged):
    write(merged, {"skillmerge.toml": "[tokens]\nbudget = 100\n"})
    write(merged, {"surfaces.yaml": "surfaces:\n  bot:\n    max_resident_tokens: 10\n"})
    assert errors(merged) == [
        ("token-budget", "skillmerge.toml"),
        ("surface-budget", "surfaces.yaml"),
    ]


def test_accuracy_under_the_floor_fails(merged):
    requests = ["--requests", merged / "requests.jsonl"]
    assert notices(merged, "--accuracy-floor", "0.3", *requests) == []
    assert "Set one" in run("check", merged, *requests, code=2).stderr
    write(merged, {"skillmerge.toml": 'requests = "requests.jsonl"\n[check]\naccuracy-floor = 1'})
    assert errors(merged) == [("accuracy-floor", "requests.jsonl")]


def test_core_needs_a_reason_and_a_budget(merged):
    tiers = "version: 1\ncore:\n  postmortem: Pinned\n  load-test:\n"
    write(merged, {"tiers.yaml": tiers, "skillmerge.toml": "[tier]\nbudget = 10\n"})
    assert errors(merged) == [("core-growth", "tiers.yaml"), ("core-budget", "tiers.yaml")]


def test_the_manual_and_the_command_list_every_rule():
    listed = [rule["id"] for rule in run_json("check", "--list-rules")]
    documented = re.findall(r"(?m)^\| `([a-z-]+)` \|", (PROJECT / "docs/ci.md").read_text())
    assert listed == list(Rule) == documented[: len(Rule)]
