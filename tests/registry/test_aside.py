import json

import pytest

from helpers import run, skill_text, write
from skillmerge import api

LOGS = "Search service logs in Loki for errors by request id."


def registry(root, folders, more=None):
    files = {f"{f}/SKILL.md": skill_text(f.rpartition("/")[2]) for f in folders}
    return api.load(write(root, files | (more or {})))


def kinds(read):
    return {aside.id: aside.kind for aside in read.aside}


@pytest.mark.parametrize(
    ("folder", "kind"),
    [
        ("skills/.archive/b", "archive"),
        ("skills/Deprecated/b", "archive"),
        ("_old/skills/b", "archive"),
        ("test/fixtures/tree/b", "fixture"),
        ("tests/skills/b", "fixture"),
        ("examples/b", "template"),
        ("skills/a/templates/b", "template"),
        ("skills/_template", "template"),
        ("docs/ja-JP/skills/a", "translation"),
        ("skills/a-zh", "translation"),
    ],
)
def test_what_no_agent_sees_beside_the_live_skills_is_set_aside(tmp_path, folder, kind):
    read = registry(tmp_path, ["skills/a", folder])
    assert ([skill.id for skill in read.skills], kinds(read)) == (["skills/a"], {folder: kind})


@pytest.mark.parametrize(
    "folder",
    [
        "skills/archive",
        "skills/tests/run-jest",
        "skills/templates/write-jinja",
        "skills/backups/restore",
        "skills/legacy/cobol",
        "skills/.experimental/b",
        "skills/de/file-taxes",
        ".claude/skills/cut-release",
    ],
)
def test_a_subject_that_sounds_like_such_a_place_stays_live(tmp_path, folder):
    assert not registry(tmp_path, ["skills/a", folder]).aside


def test_examples_are_the_catalogue_where_there_is_no_other(tmp_path):
    assert len(registry(tmp_path, ["examples/a", "examples/b"]).skills) == 2


def test_a_broken_fixture_is_no_problem(tmp_path):
    assert not registry(tmp_path, ["skills/a"], {"tests/fixtures/bad/SKILL.md": "x"}).problems


def test_installed_skills_are_someone_elses(tmp_path):
    lock = {"skills": {"pdf": {"sourceType": "github"}, "own": {"sourceType": "local"}}}
    more = {"skills-lock.json": "\ufeff" + json.dumps(lock)}
    read = registry(tmp_path, [".agents/skills/pdf", ".agents/skills/own"], more)
    assert kinds(read) == {".agents/skills/pdf": "installed"}


def test_a_lock_file_that_cannot_be_read_is_an_error(tmp_path):
    with pytest.raises(api.SkillmergeError, match=r"skills-lock\.json"):
        registry(tmp_path, [".agents/skills/pdf"], {"skills-lock.json": "<<<<<<< HEAD"})


def test_a_copy_for_another_client_has_drifted_only_if_it_says_something_else(tmp_path):
    files = {
        "skills/logs/SKILL.md": skill_text("logs", LOGS, "Query.\n"),
        ".cursor/skills/logs/SKILL.md": skill_text("logs", LOGS, "Query.\r\n", "origin: x\n"),
        ".kiro/skills/acme-logs/SKILL.md": skill_text("acme-logs", LOGS, "Grep.\n"),
    }
    read = api.load(write(tmp_path, files))
    assert [(a.id, a.source, a.drifted) for a in read.aside] == [
        (".cursor/skills/logs", "skills/logs", False),
        (".kiro/skills/acme-logs", "skills/logs", True),
    ]
    printed = " ".join(run("detect", tmp_path).stdout.split())
    assert "Set aside: 2 copies" in printed
    assert ".kiro/skills/acme-logs differs from skills/logs" in printed


def test_two_teams_skills_of_one_name_both_stay(tmp_path):
    files = {f"{team}/review/SKILL.md": skill_text("review", body=team) for team in ("web", "ios")}
    assert len(api.load(write(tmp_path, files)).skills) == 2


def test_settings_declare_what_cannot_be_inferred(tmp_path):
    more = {
        "skillmerge.toml": 'mirrors = ["a/"]\ngenerated = ["pack/"]\nlive = ["examples/"]',
        "a/y/SKILL.md": skill_text("y", body="Other steps."),
    }
    read = registry(tmp_path, ["a/x", "src/x", "src/y", "pack/z", "examples/e"], more)
    assert [(s.id, s.mirrors) for s in read.skills] == [
        ("examples/e", ()),
        ("src/x", ("a/x",)),
        ("src/y", ()),
    ]
    assert kinds(read) == {"a/y": "copy", "pack/z": "generated"}


def test_merging_one_by_name_says_how_to_bring_it_back(tmp_path):
    registry(tmp_path, ["skills/a", "archive/b"])
    error = run("diff", tmp_path, "--merge", "a,b", code=2).stderr
    assert "archive/b is set aside (archive)" in error and "`live`" in error


@pytest.mark.parametrize("place", ["docs/zh-CN/skills", ".cursor/skills"])
def test_what_is_set_aside_stays_so_when_its_sources_are_merged(tmp_path, place):
    files = {
        f"{folder}/{name}/SKILL.md": skill_text(name, body=f"Steps for {folder}.\n")
        for folder in ("skills", place)
        for name in ("loki-logs", "splunk-logs")
    }
    run("apply", write(tmp_path, files), "--merge", "loki-logs,splunk-logs", "--into", "log-query")
    assert [skill.id for skill in api.load(tmp_path).skills] == ["skills/log-query"]
    run("check", tmp_path)


def test_a_command_linked_into_a_clients_skills_is_no_skill_of_its_own(tmp_path):
    write(tmp_path, {"commands/b.md": skill_text("b"), ".gemini/skills/b/.keep": ""})
    (tmp_path / ".gemini/skills/b/SKILL.md").symlink_to("../../../commands/b.md")
    assert kinds(registry(tmp_path, ["skills/a"])) == {".gemini/skills/b": "copy"}
