import os
import shutil

import pytest

from check_helpers import add_twin, edit, errors, notices
from helpers import commit, run, run_json, server_with_twins, skill_text, snapshot, write
from skillmerge import api
from skillmerge.check.accepting import baseline_change
from skillmerge.registry.baseline import dismissed_pairs

FILE = "skillmerge-baseline.yaml"
HEAD = "skillmerge-baseline: 1\n"
PAIR = frozenset({"skills/a", "skills/b"})


@pytest.fixture
def small(tmp_path):
    return write(tmp_path, {f"skills/{name}/SKILL.md": skill_text(name) for name in "abc"})


def test_a_dismissed_pair_passes_and_is_no_longer_proposed(merged):
    add_twin(merged)
    run("check", merged, "--dismiss", "postmortem,postmortem-writer", "--reason", "Two audiences")
    assert notices(merged) == []
    assert 'reason: "Two audiences"' in (merged / FILE).read_text()
    for cluster in run_json("detect", merged)["clusters"]:
        assert not {"skills/postmortem", "skills/postmortem-writer"} <= set(cluster["members"])
    assert "postmortem-writer" not in api.plan(merged)


def test_a_dismissal_follows_a_skill_into_its_merge(small):
    api.dismiss(small, ["a", "b"], reason="They differ")
    run("apply", small, "--merge", "b,c", "--into", "both")
    assert dismissed_pairs(api.load(small)) == {frozenset({"skills/a", "skills/both"})}


@pytest.mark.parametrize(
    "arguments, message",
    [
        (["--dismiss", "a,b"], "only with a reason"),
        (["--dismiss", "a,a", "--reason", "x"], "two different"),
        (["--dismiss", "a,nope", "--reason", "x"], "No skill is named 'nope'"),
        (["--reason", "x"], "goes with --dismiss"),
        (["--update-baseline", "--base", "main"], "one at a time"),
    ],
)
def test_a_bad_request_writes_no_baseline(small, arguments, message):
    assert message in run("check", small, *arguments, code=2).stderr
    assert not (small / FILE).exists()


def test_stale_entries_are_reported_at_their_lines_and_fail_nothing(merged):
    lines = "accepted:\n- [skills/postmortem, skills/gone]\n- [postmortem, load-test]\n"
    report = run_json("check", write(merged, {FILE: HEAD + lines}))
    assert [(n["path"], n["line"], n["message"]) for n in report["notices"]] == [
        (FILE, 3, "skills/gone no longer exists."),
        (FILE, 4, "postmortem and load-test no longer collide."),
    ]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_an_update_keeps_comments_reasons_and_line_ends(merged, newline):
    add_twin(merged)
    add_twin(merged, "load-test", "load-testing")
    before = f"""\
# Ours.
{HEAD}accepted:  # to mend
- [skills/dbt-model, skills/gone]  # goes with its line
# Next quarter.
- [skills/load-test, skills/load-testing]  # @acme/quality

dismissed:
  - pair: [skills/access-review, skills/gone]
    reason: |
      Over
      two lines.
  # Agreed.
  - pair: [skills/dbt-model, skills/postmortem]
    reason: Not alike  # at all
"""
    after = f"""\
# Ours.
{HEAD}accepted:  # to mend
# Next quarter.
- [skills/load-test, skills/load-testing]  # @acme/quality
- [skills/postmortem, skills/postmortem-writer]

dismissed:
  # Agreed.
  - pair: [skills/dbt-model, skills/postmortem]
    reason: Not alike  # at all
"""
    write(merged, {FILE: before.replace("\n", newline)})
    run("check", merged, "--update-baseline")
    assert (merged / FILE).read_bytes().decode() == after.replace("\n", newline)
    assert "up to date" in run("check", merged, "--update-baseline").stdout


@pytest.mark.parametrize(
    "text",
    [
        "",
        "# Only a comment",
        HEAD.rstrip(),
        f"{HEAD}dismissed: []  # none\naccepted: [[a, b]]",
        f"{HEAD}dismissed: null\n",
        f"{HEAD}dismissed:  # none yet\naccepted:\n  - a, b\n",
        f"\ufeff{HEAD}Dismissed:\n    -\n        pair: [a, b]\n        reason: old\n",
    ],
)
def test_a_pair_is_dismissed_whatever_the_files_layout(small, text):
    api.dismiss(write(small, {FILE: text}), ["a", "b"], reason='It\'s "so": # really')
    assert dismissed_pairs(api.load(small)) == {PAIR}
    written = (small / FILE).read_text()
    assert written.count("reason:") == 1 and "a, b" not in written
    assert text.partition("#")[2].partition("\n")[0] in written


@pytest.mark.parametrize(
    "pair", ["[b, a]", "a; b", "[./skills/a/, skills\\b]", "[skills/a/SKILL.md, skills/b]"]
)
def test_a_pair_is_read_as_people_type_it(small, pair):
    write(small, {FILE: f"{HEAD}dismissed:\n- Pair: {pair}\n  Reason: x\n"})
    assert dismissed_pairs(api.load(small)) == {PAIR}


def test_odd_ids_survive_the_file(tmp_path):
    ids = {"a, b", "#c: [d]"}
    write(tmp_path, {f"{id}/SKILL.md": skill_text(f"s{len(id)}") for id in ids})
    api.dismiss(tmp_path, ids, reason="Odd")
    assert dismissed_pairs(api.load(tmp_path)) == {frozenset(ids)}


@pytest.mark.parametrize(
    "text, message",
    [
        ("skillmerge-baseline: 2\nnew-key: x\n", "Upgrade skillmerge"),
        ("accepted: []\n", "does not say its format"),
        (f"{HEAD}acepted: []\n", "Did you mean 'accepted'"),
        (f"{HEAD}accepted: a\n", "not a list"),
        (f"{HEAD}accepted:\n- [a]\n", "two ids in entry 1"),
        (f"{HEAD}dismissed:\n- [a, b]\n", "No reason"),
        (f"{HEAD}accepted:\n<<<<<<< HEAD\n- [a, b]\n", "Invalid YAML"),
    ],
)
def test_a_bad_baseline_is_named_and_never_overwritten(small, text, message):
    stderr = run("check", write(small, {FILE: text}), "--update-baseline", code=2).stderr
    assert FILE in stderr and message in stderr
    assert (small / FILE).read_text() == text


def test_a_baseline_at_the_root_holds_for_a_folder_below(accepted):
    commit(accepted)
    assert notices(accepted / "skills") == []


def test_skills_and_tools_share_a_baseline_without_dropping_each_others_pairs(accepted):
    commit(write(accepted, {"mcp/server.py": server_with_twins()}))
    run("check", accepted / "mcp", "--update-baseline")
    run("check", accepted, "--update-baseline")
    assert "mcp/server.py:track_pallet" in (accepted / FILE).read_text()
    assert notices(accepted) == notices(accepted / "mcp/server.py") == []


def test_taking_a_pair_out_of_the_baseline_fails_it_again(accepted):
    edit(accepted / FILE, "  - [skills/loki-logs, skills/splunk-search]\n", "")
    assert len(errors(accepted)) == 1


def test_the_settings_name_another_file(small):
    write(small, {"skillmerge.toml": 'baseline = "ci/known.yaml"'})
    api.dismiss(small, ["a", "b"], reason="x")
    assert "[../skills/a, ../skills/b]" in (small / "ci/known.yaml").read_text()
    assert dismissed_pairs(api.load(small)) == {PAIR}


def test_a_baseline_is_never_written_outside_the_repo(small, tmp_path_factory):
    outside = write(tmp_path_factory.mktemp("outside"), {"file": HEAD}) / "file"
    os.symlink(outside, small / FILE)
    stderr = run("check", small, "--dismiss", "a,b", "--reason", "x", code=2).stderr
    assert "outside the repo" in stderr
    assert outside.read_text() == HEAD


@pytest.mark.parametrize("kept", ["loki-logs", "splunk-search"])
def test_retiring_a_skill_leaves_a_passing_registry_and_is_undone_whole(accepted, kept):
    before = snapshot(accepted)
    merge = f"- members: [loki-logs, splunk-search]\n  keep: {kept}\n"
    write(accepted.parent, {"plan.yaml": f"skillmerge-plan: 1\nmerges:\n{merge}"})
    run("apply", accepted, "--plan", accepted.parent / "plan.yaml")
    assert {rule for rule, _ in notices(accepted)} == {"stale-baseline"}
    run("undo", accepted)
    assert snapshot(accepted) == before


def test_pairs_that_a_retirement_tips_over_are_accepted_and_no_others(accepted):
    add_twin(accepted, "load-test", "load-testing")  # failing already, so it must stay so
    before = api.load(accepted)
    after = shutil.copytree(accepted, accepted.with_name("after"))
    add_twin(after)
    change, _ = baseline_change(before, api.load(after), ())
    added = set(change.after.data.decode().splitlines())
    added -= set((accepted / FILE).read_text().splitlines())
    assert added == {"  - [skills/postmortem, skills/postmortem-writer]"}


def test_the_pairs_that_an_apply_settles_are_one_notice(accepted):
    run("apply", accepted, "--all")
    ((rule, message),) = notices(accepted)
    assert rule == "stale-baseline" and "pairs have been merged" in message


def test_a_baseline_that_cannot_be_written_is_named(small):
    write(small, {"skillmerge.toml": 'baseline = "ci/accepted.yaml"\n', "ci": "Not a folder."})
    message = run("check", small, "--update-baseline", code=2).stderr
    assert "accepted.yaml: The baseline cannot be written" in message
