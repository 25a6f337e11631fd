import pytest
from hypothesis import given
from hypothesis import strategies as st

from clients.odd_skills import ODD_SKILLS
from helpers import run, run_json, skill_text, write
from skillmerge import api
from skillmerge.clients.known import CLIENTS
from skillmerge.clients.listing import listing
from skillmerge.clients.project import names_to_avoid
from skillmerge.model import Skill


def crowd(root, folder, count=400):
    names = (f"skill-number-{number:03}" for number in range(count))
    return write(root / folder, {f"{n}/SKILL.md": skill_text(n, "Word. " * 40) for n in names})


@pytest.mark.parametrize(
    ("id", "unlisted"),
    [
        ("claude", "grouped inner lower manual scoped"),
        ("codex", "bom explicit lower"),
        ("copilot", "colon inner long lower manual"),
        ("gemini", "grouped inner lower"),
        ("opencode", "lower"),
    ],
)
def test_each_client_lists_its_own_choice_of_odd_skills(tmp_path, id, unlisted):
    write(tmp_path / CLIENTS[id].skills[0], ODD_SKILLS)
    every = set(api.load(tmp_path).by_name)
    listed = set(run_json("resident", tmp_path, "--client", id)["names"])
    assert every - listed == {f"odd-{name}" for name in unlisted.split()}


@given(
    st.sampled_from(list(CLIENTS.values())),
    st.lists(st.tuples(st.integers(1, 60), st.integers(1, 1000)), max_size=20),
    st.integers(1, 30),
)
def test_every_skill_is_in_one_group_and_the_text_keeps_to_the_room(client, sizes, copies):
    names = {f"s{n}" + "x" * size[0]: size[1] for n, size in enumerate(sizes * copies)}
    skills = [
        Skill(id=name, name=name, description="d" * length, path=f"{name}/SKILL.md")
        for name, length in names.items()
    ]
    shown, room = listing(client, skills), client.room
    assert sorted((*shown.described, *shown.named_only, *shown.left_out)) == sorted(names)
    if room.named:
        assert len(shown.text) <= room.described + room.named
    else:
        assert not shown.left_out


def test_tokens_says_who_is_left_out_before_and_after_a_merge(tmp_path):
    crowd(tmp_path, "skills")
    merge = ("--merge", "skill-number-000,skill-number-001,skill-number-002", "--into", "first")
    report = run_json("tokens", tmp_path, *merge)
    before, after = ({c["id"]: c for c in state["clients"]} for state in (report, report["after"]))
    assert list(before) == list(CLIENTS)
    assert before["codex"]["left_out"] == after["codex"]["left_out"] + 2 > 2
    assert before["codex"]["skills"]["left_out"][-1] == "skills/skill-number-399"
    assert (before["gemini"]["described"], after["gemini"]["described"]) == (400, 398)
    assert "Left out by Codex: skill-number-" in run("tokens", tmp_path).stdout


def test_a_smaller_model_leaves_claude_code_less_room(tmp_path):
    crowd(tmp_path, "skills", 40)
    rooms = [api.tokens(tmp_path, context_window=w).before.clients[0] for w in (None, 200_000)]
    assert [len(room.listing.described) for room in rooms] == [40, 3]


def test_an_unknown_client_lists_the_known_ones(shop):
    assert "Did you mean 'codex'?" in run("resident", shop, "--client", "codx", code=2).stderr


def findings(root, *rules):
    found = api.check(root, disable=["new-collision"]).findings
    return [(finding.fails, finding.message) for finding in found if finding.rule in rules]


def test_check_fails_only_for_a_client_that_the_repo_uses(tmp_path):
    colon = {"odd-colon/SKILL.md": ODD_SKILLS["odd-colon/SKILL.md"]}
    write(tmp_path / ".claude/skills", colon)
    assert findings(tmp_path, "not-loaded") == []
    write(tmp_path, {".github/copilot-instructions.md": "Be brief.\n"})
    assert findings(tmp_path, "not-loaded") == [
        (True, "Copilot CLI does not load odd-colon: a value in its frontmatter needs quotes.")
    ]


def test_a_manifest_can_list_a_group_that_claude_code_would_skip(tmp_path):
    manifest = ".claude-plugin/plugin.json"
    write(tmp_path, {"skills/group/a/SKILL.md": skill_text("a"), manifest: '{"name": "ops"}'})
    assert findings(tmp_path, "not-loaded")
    write(tmp_path, {manifest: '{"name": "ops", "skills": "./skills/group"}'})
    assert not findings(tmp_path, "not-loaded")
    assert run("resident", tmp_path, "--client", "claude").stdout == "- ops:a: Does the a job.\n"


def test_check_notes_a_client_with_no_room(tmp_path):
    crowd(tmp_path, ".agents/skills")
    ((fails, message),) = findings(tmp_path, "left-out")
    assert not fails and message.startswith("Codex has no room to list")


def test_a_command_is_a_twin_only_of_a_skill_that_its_client_finds_beside_it(tmp_path):
    skills = {f".claude/skills/{name}/SKILL.md": skill_text(name) for name in ("ship", "plan-it")}
    commands = {".claude/commands/ship.md": "Ship.", ".gemini/commands/plan-it.toml": ""}
    write(tmp_path, skills | commands)
    ((_, message),) = findings(tmp_path, "command-twin")
    assert ".claude/commands/ship.md" in message
    assert {"ship", "plan-it", "init"} <= names_to_avoid(api.load(tmp_path)).keys()
