import pytest

from helpers import run, run_json, snapshot
from skillmerge import api


@pytest.fixture
def plan(sample):
    file = sample.with_name("plan.yaml")
    run("plan", sample, "-o", file)
    return file


def edit(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new, 1))


def log_merge(sample, plan):
    outcome = api.diff(sample, api.Selection(plan=plan))
    return next(p for p in outcome.merged if "skills/loki-logs" in p.spec.members)


def test_an_unedited_plan_gives_the_same_patch_as_all(sample, plan):
    assert run("diff", sample, "--plan", plan).stdout == run("diff", sample).stdout


def test_applying_a_plan_twice_changes_nothing_the_second_time_and_says_so(sample, plan):
    run("apply", sample, "--plan", plan)
    once = snapshot(sample)
    again = run("apply", sample, "--plan", plan).stdout
    assert snapshot(sample) == once
    assert again.count("is already applied") == 3 and "Nothing to do" in again


def test_a_plan_saved_on_windows_means_the_same(sample, plan):
    expected = run_json("diff", sample, "--plan", plan)["hash"]
    plan.write_bytes(("\ufeff" + plan.read_text().replace("\n", "\r\n")).encode())
    assert run_json("diff", sample, "--plan", plan)["hash"] == expected


def test_names_and_cases_can_be_edited(sample, plan):
    edit(plan, f"name: {log_merge(sample, plan).name}\n", "name: log-query\n")
    edit(plan, "loki-logs: loki\n", "loki-logs: grafana\n")
    run("apply", sample, "--plan", plan)
    assert (sample / "skills/log-query/grafana/GUIDE.md").is_file()


def test_an_untouched_description_follows_the_members(sample, plan):
    assert "Splunk" in log_merge(sample, plan).spec.description
    edit(plan, "      splunk-search: splunk\n", "")
    assert "Splunk" not in log_merge(sample, plan).spec.description


def test_a_merge_can_be_skipped(sample, plan):
    edit(plan, "skip: false", "skip: yes")
    outcome = run_json("diff", sample, "--plan", plan)
    assert len(outcome["merges"]) == 2 and outcome["notes"] == ["The plan skips 1 merge."]


def test_a_plan_whose_files_have_changed_is_refused_whole(sample, plan):
    (sample / "skills/loki-logs/new.md").write_text("Added since.")
    before = snapshot(sample)
    assert "loki-logs have changed" in run("apply", sample, "--plan", plan, code=1).stderr
    assert snapshot(sample) == before


def test_an_edited_plan_is_not_overwritten(sample, plan):
    edit(plan, "skip: false", "skip: true")
    assert "--force" in run("plan", sample, "-o", plan, code=2).stderr
    assert "skip: true" in plan.read_text()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("layout:", "layuot:", "Did you mean 'layout'"),
        ("layout: auto", "layout: tabs", "Unknown layout"),
        ("skillmerge-plan: 1", "skillmerge-plan: 2", "Upgrade skillmerge"),
        ("loki-logs: loki\n", "loki-logs: scripts\n", "is reserved"),
        ("loki-logs: loki\n", "loki-log: loki\n", "Did you mean 'loki-logs'"),
        ("loki-logs: loki\n", "reset-staging: staging\n", "is in two merges"),
        ("    members:", "  members:", "Invalid YAML at line"),
    ],
)
def test_a_mistake_in_a_plan_is_named(sample, plan, old, new, message):
    edit(plan, old, new)
    assert message in run("diff", sample, "--plan", plan, code=2).stderr
