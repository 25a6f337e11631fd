"""Text that a client acts on only in SKILL.md."""

import json

import pytest

from helpers import snapshot, write
from merging import LOKI, MERGED, SPLUNK, merge, merged, pair, refusal
from skillmerge import api

TWO_TEAMS = {"CODEOWNERS": f"/{LOKI}/ @a\n/{SPLUNK}/ @b\n"}


@pytest.mark.parametrize(
    "command",
    [
        "./scripts/guard.sh",
        "git push",
        "git branch new",
        "git config user.name x",
        "git diff --output=x",
        "cat a > b",
        "ls; rm x",
        "ls & rm x",
        "echo $(rm x)",
        "find . -delete",
        "find . -exec rm {} +",
        "find . -exec grep x {} + -delete",
        "gh issue close 1",
        "echo 'open",
    ],
)
@pytest.mark.parametrize("form", ["Now: !`{}`", "```!\n{}\n```", "```\n!`{}`\n```"])
def test_a_load_command_that_may_do_more_than_look_blocks(tmp_path, form, command):
    assert list(refusal(pair(tmp_path, loki_body=form.format(command)))) == ["shell-injection"]


@pytest.mark.parametrize(
    "command", ["git status -s 2>/dev/null | wc -l", r"find . \( -name a \) -exec grep -l x {} +"]
)
def test_a_load_command_that_only_looks_becomes_a_step_of_its_own_case(tmp_path, command):
    before = snapshot(pair(tmp_path, loki_body=f"State: !`{command}`\nLook up $ARGUMENTS.\n"))
    outcome = merge(tmp_path)
    skill = merged(tmp_path)
    assert not skill.inline and "!`" not in skill.body and "Run it first" in skill.body
    assert "now steps" in " ".join(outcome.merged[0].notes)
    api.split(tmp_path, "log-query")
    assert snapshot(tmp_path) == before


def test_no_load_command_is_inlined_to_run_for_every_case(tmp_path):
    assert "shell-injection" in refusal(pair(tmp_path, loki_body="!`pwd`"), layout="inline")


@pytest.mark.parametrize("body", ["Call `println!` then `x`.", "Costs $0.10, or \\$ARGUMENTS."])
def test_text_that_only_looks_like_a_placeholder_moves_to_a_guide(tmp_path, body):
    outcome = merge(pair(tmp_path, loki_body=body))
    assert not merged(tmp_path).inline and outcome.merged[0].notes == ()


CANNOT_INLINE = pytest.mark.parametrize(
    ("files", "filler", "keys", "cause"),
    [
        (TWO_TEAMS, "", {}, "different code owners"),
        ({}, "word " * 4_000, {}, "past 5,000"),
        ({}, "", {"layout": "guides"}, "the layout is guides"),
    ],
    ids=["owners", "size", "layout"],
)


@CANNOT_INLINE
def test_a_path_variable_blocks_where_it_cannot_be_inlined(tmp_path, files, filler, keys, cause):
    pair(tmp_path, files, loki_body=f"Save to ${{CLAUDE_PROJECT_DIR}}/out. {filler}")
    assert cause in refusal(tmp_path, **keys)["placeholder"]
    merge(tmp_path, allow="[placeholder]", **keys)
    assert "- `CLAUDE_PROJECT_DIR`: ${CLAUDE_PROJECT_DIR}\n" in merged(tmp_path).body


@CANNOT_INLINE
def test_skill_md_hands_the_arguments_to_a_guide(tmp_path, files, filler, keys, cause):
    merge(pair(tmp_path, files, loki_body=f"Look up $ARGUMENTS. {filler}"), **keys)
    assert "- `ARGUMENTS`: $ARGUMENTS\n" in merged(tmp_path).body


def test_inline_cases_cannot_share_a_link_label(tmp_path):
    body = "See [the API][api].\n\n[api]: https://{}.example.com\n"
    pair(tmp_path, loki_body=body.format("loki"), splunk_body=body.format("splunk"))
    assert "[api]" in refusal(tmp_path, layout="inline")["layout"]
    assert merge(tmp_path).merged


def test_other_placeholders_in_a_guide_are_reported(tmp_path):
    outcome = merge(pair(tmp_path, loki_body="Query $1 at ${user_config.url}."))
    assert "${user_config.url}, $1" in outcome.merged[0].notes[0]


@pytest.mark.parametrize(("layout", "folder"), [("guides", "loki"), ("in-place", "../loki-logs")])
@pytest.mark.parametrize("home", ["plugin", "personal"])
def test_guides_are_attached_where_claude_code_would_ask(
    tmp_path, monkeypatch, home, layout, folder
):
    if home == "plugin":
        write(tmp_path, {".claude-plugin/plugin.json": json.dumps({"name": "ops"})})
    else:
        monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path))
    before = snapshot(pair(tmp_path))
    outcome = merge(tmp_path, layout=layout)
    text = (tmp_path / MERGED / "SKILL.md").read_text()
    assert f'\n@"${{CLAUDE_SKILL_DIR}}/{folder}/GUIDE.md"\n' in text
    assert "loads every guide" in " ".join(outcome.merged[0].notes)
    api.split(tmp_path, "log-query")
    assert snapshot(tmp_path) == before


def test_a_guide_too_long_to_attach_blocks_in_a_plugin(tmp_path):
    pair(tmp_path, {".claude-plugin/plugin.json": '{"name": "ops"}'}, loki_body="word " * 30_000)
    assert "may not attach" in refusal(tmp_path)["run-tokens"]


def test_a_plugins_merge_that_would_multiply_a_runs_tokens_must_be_allowed(tmp_path):
    body = "Read the logs with care, line by line.\n" * 800
    manifest = {".claude-plugin/plugin.json": '{"name": "ops"}'}
    pair(tmp_path, manifest, loki_body=body, splunk_body=body)
    assert "all 2 guides" in refusal(tmp_path)["run-tokens"]
    assert merge(tmp_path, allow="[run-tokens]").merged
