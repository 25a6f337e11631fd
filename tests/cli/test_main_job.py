import re
import subprocess
import sys

import pytest
from skills_ref import validate

from helpers import SAMPLE, commit, git, run, run_json, skill_text, snapshot, write
from merging import LOKI, SPLUNK, pair
from skillmerge import api
from skillmerge.merge.survey import Survey
from skillmerge.model import Detection, Pair
from skillmerge.report.survey import survey_text

CLUSTERS = [
    {"loki-logs", "splunk-search", "cloudwatch-logs", "kibana-log-search"},
    {"weekly-sales-report", "support-kpi-report", "seller-metrics-digest"},
    {"reset-staging", "sandbox-reset", "qa-env-refresh"},
]
MERGE = ("--merge", "loki-logs,splunk-logs")


def test_the_sample_has_exactly_three_proposals_and_nothing_blocks_them(sample):
    proposed = [c for c in run_json("detect", sample)["clusters"] if c["verdict"] != "related"]
    found = [sorted(id.removeprefix("skills/") for id in c["members"]) for c in proposed]
    assert sorted(found) == sorted(map(sorted, CLUSTERS))
    assert all(cluster["blockers"] == [] and len(cluster["owners"]) >= 3 for cluster in proposed)


def test_the_report_fits_80_columns_and_ends_with_what_to_type(sample, monkeypatch):
    monkeypatch.chdir(sample)
    text = run("detect").stdout
    assert max(map(len, text.splitlines())) <= 80
    assert "@acme/platform" in text and "skillmerge apply --all" in text.splitlines()[-1]
    cluster = re.search(r"skillmerge diff --only (\S+)", text)[1]
    assert len(run_json("diff", "--only", cluster)["merges"]) == 1


def test_a_close_pair_that_is_in_no_cluster_is_still_shown(tmp_path):
    registry = api.load(pair(tmp_path))
    text = {
        score: survey_text(Survey(registry, Detection((Pair(LOKI, SPLUNK, score),)), {}), 5)
        for score in (0.4, 0.2)
    }
    assert "0.40  loki-logs, splunk-logs" in text[0.4] and "loki-logs" not in text[0.2]


@pytest.mark.parametrize("count", [0, 1, 2])
def test_a_tiny_registry_works(tmp_path, count):
    texts = {"bake": "Bake sourdough bread.", "tune": "Tune the Postgres autovacuum."}
    write(tmp_path, {f"{n}/SKILL.md": skill_text(n, texts[n], texts[n]) for n in [*texts][:count]})
    found = run_json("detect", tmp_path)
    assert (len(found["skills"]), found["clusters"]) == (count, [])
    assert run("diff", tmp_path).stdout == ""
    assert "Nothing to do" in run("apply", tmp_path, "--all").stdout
    for command in ("check", "tokens", "resident"):
        run(command, tmp_path)
        assert run_json(command, tmp_path)


def test_an_unreadable_skill_is_listed_and_the_run_goes_on(tmp_path):
    pair(tmp_path, {"skills/x/SKILL.md": "No frontmatter here."})
    assert run_json("detect", tmp_path)["problems"][0]["path"] == "skills/x/SKILL.md"
    assert "skills/x/SKILL.md" in run("detect", tmp_path).stdout
    assert "Not read: skills/x/SKILL.md" in run("diff", tmp_path, *MERGE).stderr


@pytest.mark.parametrize("registry", [".", "sample"])
def test_git_apply_of_the_diff_gives_the_same_tree_as_apply(sample, registry):
    repo = sample if registry == "." else sample.parent
    start, before = commit(repo), snapshot(repo)
    patch = run("diff", sample).stdout_bytes
    assert snapshot(repo) == before
    git(repo, "apply", stdin=patch)
    patched = commit(repo)
    git(repo, "reset", "-q", "--hard", "HEAD~")
    run("apply", sample, "--all")
    assert commit(repo) == patched != start


def test_the_merged_sample_is_valid_and_its_job_still_runs(sample):
    run("apply", sample, "--all")
    assert [validate(folder) for folder in (sample / "skills").iterdir()] == [[]] * 42
    assert subprocess.run([sys.executable, sample / "jobs/nightly.py"]).returncode == 0
    assert run_json("diff", sample)["merges"] == []


def test_undo_restores_the_tree_and_refuses_to_overwrite_an_edit(sample):
    run("apply", sample, "--all")
    (guide, *_) = sample.rglob("GUIDE.md")
    merged = guide.read_bytes()
    guide.write_bytes(merged + b"Later.\n")
    assert "GUIDE.md" in run("undo", sample, code=1).stderr
    guide.write_bytes(merged)
    run("undo", sample)
    assert snapshot(sample) == {p: f for p, f in snapshot(SAMPLE).items() if "__pycache__" not in p}


def test_expect_holds_apply_to_the_reviewed_patch(tmp_path):
    reviewed = run_json("diff", pair(tmp_path), *MERGE)["hash"]
    before = snapshot(write(tmp_path, {"skills/loki-logs/new.sh": "echo unreviewed"}))
    assert reviewed in run("apply", tmp_path, *MERGE, "--expect", reviewed, code=1).stderr
    assert snapshot(tmp_path) == before
    (tmp_path / "skills/loki-logs/new.sh").unlink()
    run("apply", tmp_path, *MERGE, "--expect", reviewed)


def test_the_summary_opens_the_patch_and_prints_alone(sample):
    summary = run("diff", sample, "--format", "markdown").stdout
    assert run("diff", sample).stdout.startswith(summary)
    for part in (
        "| `loki` | `loki-logs` | `@acme/platform` |",
        "Required reviewers",
        "## Questions",
    ):
        assert part in summary
    assert "diff --git" not in summary


def test_one_refused_merge_stops_the_others(tmp_path):
    others = {f"skills/{name}/SKILL.md": skill_text(name) for name in ("a", "b")}
    before = snapshot(pair(tmp_path, others, loki="context: fork\n"))
    assert "(behaviour)" in run("apply", tmp_path, "--merge", "a,b", *MERGE, code=1).stderr
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["apply"], "Say what to apply"),
        (["diff", "--all", *MERGE], "Exactly one kind"),
        (["diff", "--merge", "loki-logs"], "from 2 to"),
        (["diff", "--merge", ","], "from 2 to"),
        (["diff", "--merge", "loki-logs,splunk"], "Did you mean 'splunk-logs'"),
        (["diff", "--only", "c-zzzz"], "No cluster has"),
        (["diff", "--plan", "absent.yaml"], "absent.yaml: No such file"),
        (["detect", "absent"], "absent: No such file or folder"),
        (["detcet"], "Did you mean 'detect'"),
    ],
)
def test_bad_usage_exits_2_with_one_message(tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(pair(tmp_path))
    result = run(*arguments, code=2)
    assert message in result.stderr and result.stdout == ""


@pytest.mark.parametrize(("floor", "code"), [("50%", 0), ("0.5", 0), ("99%", 1), ("150%", 2)])
def test_the_accuracy_floor_is_a_share_or_a_percentage(sample, floor, code):
    options = ("--requests", sample / "requests.jsonl", "--disable", "new-collision")
    run("check", sample, *options, "--accuracy-floor", floor, code=code)


def test_a_registrys_text_cannot_drive_the_terminal_or_the_summary(tmp_path):
    hostile = "Query logs \x1b]0;x\x07<img src=x> [a](b) @everyone."
    files = {f"{n}/SKILL.md": skill_text(n, hostile, extra='owner: "\\e[2J"\n') for n in "ab"}
    write(tmp_path, files)
    assert "\\x1b[2J" in run("detect", tmp_path).stdout
    summary = run("diff", tmp_path, "--merge", "a,b", "--format", "markdown").stdout
    assert "\x1b" not in summary and "<img" not in summary and "\\[a\\](b) \\@everyone" in summary
