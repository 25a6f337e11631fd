import json

import pytest

from helpers import commit, skill_text, write
from merging import merge, pair, refusal
from skillmerge import api
from skillmerge.errors import RefusedError
from skillmerge.merge.permissions import permissions_of

CLAUDE = ".claude/settings.json"


def deny(*rules):
    return json.dumps({"permissions": {"deny": rules}})


def opencode(rules):
    return json.dumps({"permission": {"skill": rules}})


def hook(matcher, event="UserPromptExpansion"):
    return json.dumps({"hooks": {event: [{"matcher": matcher}]}})


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (CLAUDE, deny("Skill(loki-logs)")),
        (CLAUDE, deny("Skill(/loki-logs)")),
        (CLAUDE, deny("Skill(loki:*)")),
        (CLAUDE, deny("Skill(loki *)")),
        (CLAUDE, deny("Skill(skill:*-logs)")),
        (CLAUDE, deny("Skill(ops:loki-logs *)")),
        (CLAUDE, deny("Skill(log:*)")),  # it would start to cover them
        (CLAUDE, deny("Skill(loki-logs)", "Skill(splunk-logs)")),
        (CLAUDE, "\ufeff" + deny("Skill(loki-logs)")),
        (CLAUDE, '{"skillOverrides": {"splunk-logs": "off"}}'),
        (CLAUDE, hook("deploy|loki-logs")),
        (CLAUDE, hook("^splunk")),
        (".claude/settings.local.json", '{"permissions": {"allow": ["Skill(loki-logs)"]}}'),
        (".claude/agents/triage.md", "---\ndisallowedTools: Write, Skill(loki-logs)\n---\n"),
        (".github/workflows/bot.yml", "with:\n  args: --disallowedTools 'Skill(loki-logs)'\n"),
        ("opencode.json", opencode({"loki-*": "deny"})),
        ("opencode.json", opencode({"*": "deny", "*-logs": "allow"})),
        ("opencode.jsonc", '{ // ours\n"permission": {"skill": {"l?ki-logs": "ask",},},}'),
        (".opencode/agents/a.md", "---\npermission:\n  skill:\n    loki-*: deny\n---\n"),
        (".gemini/settings.json", '{"skills": {"disabled": ["Loki-Logs"]}}'),
        (".codex/config.toml", '[[skills.config]]\nname = "loki-logs"\nenabled = false\n'),
        (
            ".codex/config.toml",
            'skills.config = [{path = "a/loki-logs/SKILL.md", enabled = false}]',
        ),
        (".github/copilot/settings.json", '{"disabledSkills": ["loki-logs"]}'),
        ("roles.yaml", "intern:\n  allowed_skills: [loki-logs, other]\n"),
        ("roles/contractor.yaml", "name: contractor\nskills: [loki-logs]\n"),
        ("bot.json", '{"tenants": {"acme": {"skills": ["splunk-logs"]}}}'),
        ("roles.yaml", "blocked-skills:\n  intern: [splunk-*]\n"),
        ("roles.yaml", "intern:\n  deny: [loki-logs]\n"),
        ("roles.yaml", "blocked_skills: [./skills/loki-logs/]\n"),
        ("roles.yaml", "a: 1\n---\nblocked-skills:\n  - other\n  - loki-logs\n"),
        ("bot.json", '{"skills": {"entries": {"loki-logs": {"enabled": false}}}}'),
        ("bot.py", 'BLOCKED_SKILLS: set[str] = {\n    "loki-logs",\n    "splunk-logs",\n}\n'),
        ("run.sh", "DISABLED_SKILLS=other,loki-logs bot\n"),
        ("skill-allowlist.txt", "# Reviewed\nloki-logs\n"),
        (".skillignore", "*\n!loki-logs\n"),
        ("skills.allow", "loki-logs\n"),
        ("denylist.csv", "skill,reason\nloki-logs,personal data\n"),
        ("skills.ini", "[skills]\ndisabled = loki-logs\n"),
        (".env.example", "DISABLED_SKILLS=loki-logs\n"),
        ("main.tf", 'blocked_skills = ["loki-logs"]\n'),
        ("gate.go", 'var deniedSkills = []string{"loki-logs"}\n'),
        ("policy.rego", 'deny { input.skill == "loki-logs" }\n'),
        (".claude/settings.json", deny("SlashCommand(/loki-logs:*)")),
        (".claude/hooks/gate.sh", 'case "$(jq -r .tool_input.skill)" in loki-*) exit 2;; esac'),
        (".gemini/policies/a.toml", "[[rule]]\ntoolName='activate_skill'\nargsPattern='loki-logs'"),
    ],
)
def test_a_rule_that_would_cover_other_skills_blocks(tmp_path, path, text):
    commit(pair(tmp_path, {path: text, ".gitignore": "*.local.json\n"}))
    assert path in refusal(tmp_path)["permission-rule"]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (CLAUDE, deny("Skill(loki-logs-v2)", "Bash(loki-logs)")),
        (CLAUDE, deny("Skill(*)", "Skill(loki-logs)")),
        (CLAUDE, deny("Skill(loki-*)")),  # Claude Code reads no wildcard there
        (CLAUDE, deny("Skill(lo:*)", "Skill(splunk-logs)")),
        (CLAUDE, hook("loki-logs", event="PreToolUse")),
        ("opencode.json", opencode({"loki-*": "deny", "*": "allow"})),
        ("opencode.json", opencode({"*": "deny", "*log*": "allow"})),
        ("storage.yaml", "allowed_buckets: [loki-logs]\n"),
        ("tsconfig.json", '{"exclude": ["node_modules", "loki-logs"]}'),
        ("notes.md", "Deny it with `Skill(loki-logs)`.\n"),
        ("tests/test_bot.py", 'run(allowed_skills=["loki-logs"])\n'),
        ("old/roles.yaml", "allowed_skills: [loki-logs]\n"),
    ],
)
def test_a_rule_that_covers_the_same_skills_afterwards_does_not_block(tmp_path, path, text):
    assert merge(pair(tmp_path, {path: text, "skillmerge.toml": 'exclude = ["old/"]'})).merged


def test_a_rule_for_another_plugins_skill_does_not_block(tmp_path):
    files = {CLAUDE: deny("Skill(theirs:loki-logs)"), ".claude-plugin/plugin.json": '{"name": "a"}'}
    assert merge(pair(tmp_path, files)).merged


def test_a_rule_that_is_accepted_is_never_rewritten(tmp_path):
    merge(pair(tmp_path, {CLAUDE: deny("Skill(loki-logs)")}), allow="[permission-rule]")
    assert (tmp_path / CLAUDE).read_text() == deny("Skill(loki-logs)")


def test_a_list_of_every_member_goes_on_to_cover_the_merged_skill(tmp_path):
    path = ".gemini/settings.json"
    merge(pair(tmp_path, {path: '{"skills": {"disabled": ["loki-logs", "splunk-logs"]}}'}))
    assert json.loads((tmp_path / path).read_text())["skills"]["disabled"] == ["log-query"]


def test_a_list_of_every_member_that_cannot_be_rewritten_blocks(tmp_path):
    settings = '{"skills": {"disabled": ["LOKI-LOGS", "SPLUNK-LOGS"]}}'
    assert "permission-rule" in refusal(pair(tmp_path, {".gemini/settings.json": settings}))


def test_a_split_must_not_free_a_member(tmp_path):
    merge(pair(tmp_path))
    write(tmp_path, {"opencode.json": opencode({"log-*": "deny", "loki-logs": "deny"})})
    with pytest.raises(RefusedError, match="would not cover splunk-logs"):
        api.split(tmp_path, "log-query")


def test_a_skills_own_rule_about_a_member_blocks(tmp_path):
    caller = skill_text("triage", extra="allowed-tools: Read Skill(loki-logs)\n")
    assert "permission-rule" in refusal(pair(tmp_path, {"skills/triage/SKILL.md": caller}))


def tool_blockers(root, path, text):
    names = ("get_order", "get_parcel", "undo_get_order")
    tools = [{"name": name, "description": "Get it.", "inputSchema": {}} for name in names]
    write(root, {"tools.json": json.dumps({"tools": tools}), path: text})
    permissions = permissions_of(api.load(root / "tools.json"))
    return list(permissions.tool_blockers(names[:2], "fetch"))


def server(**keys):
    return json.dumps({"mcpServers": {"desk": keys}})


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (CLAUDE, deny("mcp__desk__get_order")),
        (CLAUDE, deny("mcp__desk__get_order", "mcp__other")),
        (CLAUDE, deny("mcp__*__get_*")),
        (CLAUDE, hook("mcp__.*__(put|get)_order", event="PreToolUse")),
        ("opencode.json", '{"permission": {"my_desk_get_order": "deny"}}'),
        ("opencode.json", '{"agent": {"a": {"tools": {"desk_*": false, "desk_get_*": true}}}}'),
        (".gemini/settings.json", server(excludeTools=["get_order"])),
        (".gemini/settings.json", server(includeTools=["get_order", "get_parcel", "*"])),
        (".gemini/settings.json", '{"tools": {"exclude": ["mcp_desk_get_order"]}}'),
        (".gemini/policies/a.toml", '[[rule]]\ntoolName = "get_order"\ndecision = "deny"\n'),
        (".codex/config.toml", 'mcp_servers.desk.disabled_tools = ["get_order"]'),
        (".codex/config.toml", 'mcp_servers.desk.enabled_tools = ["get_order", "get_parcel"]'),
        (".codex/config.toml", 'mcp_servers.desk.tools.get_order.approval_mode = "prompt"'),
        (".github/mcp.json", server(tools=["get_order"])),
        (".github/agents/a.agent.md", "---\ntools: ['desk/get_order']\n---\n"),
        ("run.sh", "copilot --allow-tool desk \\\n  --deny-tool 'desk(get_order)'\n"),
        (".mcp.json", server(autoApprove=["get_parcel"])),
    ],
)
def test_a_rule_that_would_cover_other_tools_blocks(tmp_path, path, text):
    assert path in tool_blockers(tmp_path, path, text)[0].cause


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (CLAUDE, deny("mcp__desk", "mcp__desk__get_order")),
        (CLAUDE, deny("mcp__desk__undo_get_order")),
        (CLAUDE, hook("Write|Edit", event="PreToolUse")),
        (CLAUDE, hook("mcp__desk__.*", event="PreToolUse")),
        ("opencode.json", '{"permission": {"desk_undo_get_order": "deny", "bash": "ask"}}'),
        ("opencode.json", '{"permission": {"desk_get_order": "deny", "desk_*": "allow"}}'),
        (".github/mcp.json", server(tools=["*"])),
        (".gemini/settings.json", server(excludeTools=["get_order", "get_parcel", "fetch"])),
    ],
)
def test_a_rule_that_covers_the_same_tools_afterwards_does_not_block(tmp_path, path, text):
    assert not tool_blockers(tmp_path, path, text)
