"""What clients/known.py says, held against what the real clients send."""

import html
import json
import random
import re
import shutil
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from clients.odd_skills import ODD_SKILLS
from helpers import SAMPLE, commit, run, skill_text, write
from real_clients.harness import install, run_client
from skillmerge import api
from skillmerge.clients.known import CLIENTS
from skillmerge.merge.permissions import permissions_of

pytestmark = pytest.mark.clients
every_client = pytest.mark.parametrize("id", CLIENTS)

SKILLMERGE = str(Path(sys.executable).with_name("skillmerge"))
LOKI, SPLUNK = "Ask Grafana Loki first.", "Ask Splunk first."
SCAN = "at depot"
MERGE = api.Selection(merge=[["loki-logs", "splunk-logs"]], into=["log-query"])


@pytest.fixture(autouse=True, scope="module")
def installed():
    install()


def generated(count):
    draw = random.Random(0)
    words = sorted({*re.findall("[a-z]{3,9}", (SAMPLE / "requests.jsonl").read_text())})
    for _ in range(count):
        name = "-".join(draw.sample(words, draw.randint(2, 4)))
        description = " ".join(draw.choices(words, k=draw.randint(12, 90))).capitalize()
        yield f"{name}/SKILL.md", skill_text(name, description)


def assert_listed_as_counted(id, registry, sent):
    (limit,) = (limit for limit in api.tokens(registry).before.clients if limit.id == id)
    sent = html.unescape(sent)
    named = [s for s in registry.skills if re.search(rf"[ >:]{s.name}(?![\w-])[:<,.\n]", sent)]
    described = [skill for skill in named if skill.description in sent]
    seen = (len(described), len(named) - len(described), len(registry.skills) - len(named))
    shown = limit.listing
    counted = tuple(map(len, (shown.described, shown.named_only, shown.left_out)))
    assert counted == pytest.approx(seen, rel=0.05)


@every_client
@pytest.mark.parametrize("catalogue", ["sample", "generated"])
def test_the_counts_are_what_the_client_sends(tmp_path, id, catalogue):
    folder = tmp_path / CLIENTS[id].skills[0]
    if catalogue == "sample":
        shutil.copytree(SAMPLE / "skills", folder)
    else:
        write(folder, dict(generated(400)))
    commit(tmp_path)
    assert_listed_as_counted(id, api.load(tmp_path), run_client(id, tmp_path).text())


def test_the_counts_hold_for_a_claude_code_plugin(tmp_path):
    plugin = write(tmp_path / "plugin", {".claude-plugin/plugin.json": '{"name": "acme-skills"}'})
    write(plugin / "skills", dict(generated(400)))
    project = write(tmp_path / "project", {"README.md": ""})
    sent = run_client("claude", project, options=["--plugin-dir", plugin]).text()
    assert_listed_as_counted("claude", api.load(plugin), sent)


@every_client
def test_a_client_lists_just_the_odd_skills_that_it_is_said_to(tmp_path, id):
    write(tmp_path / CLIENTS[id].skills[0], ODD_SKILLS)
    commit(tmp_path)
    sent = run_client(id, tmp_path).text()
    listed = re.findall(r"(?:^- |<name>)(odd-[a-z]+)", sent, re.MULTILINE)
    assert {*listed} == {*api.resident(tmp_path, client=id).names}


def test_codex_leaves_no_skill_out_once_the_catalogue_is_fitted(tmp_path):
    subjects = [name.partition("/")[0] for name, _ in generated(90)]
    skills = {
        f"{subject}-{job}/SKILL.md": skill_text(f"{subject}-{job}", f"{job} the {subject} system.")
        for subject in subjects
        for job in ("deploy", "monitor", "restore", "upgrade")
    }
    root = tmp_path / "repo"
    commit(write(root / ".agents/skills", skills).parent.parent)
    assert "not included" in run_client("codex", root).output
    run("plan", root, "--fit", "codex", "-o", tmp_path / "plan.yaml")
    run("apply", root, "--plan", tmp_path / "plan.yaml")
    sent = run_client("codex", root).text()
    assert all(f"- {skill.name}: " in sent for skill in api.load(root).skills)


def two_skills(root, folder, files=None):
    skills = {
        f"{folder}/loki-logs/SKILL.md": skill_text("loki-logs", "Search logs in Loki.", LOKI),
        f"{folder}/splunk-logs/SKILL.md": skill_text("splunk-logs", "Search Splunk.", SPLUNK),
    }
    commit(write(root, skills | (files or {})))
    return root


def use_skill(id, root, name):
    """What a model calls to load a skill."""
    return {
        "claude": ("Skill", {"skill": name}),
        "codex": read_file(id, root / CLIENTS[id].skills[0] / name / "SKILL.md"),
        "copilot": ("skill", {"skill": name}),
        "gemini": ("activate_skill", {"name": name}),
        "opencode": ("skill", {"name": name}),
    }[id]


def read_file(id, path):
    path = str(path)
    return {
        "claude": ("Read", {"file_path": path}),
        "codex": script("exec_command", {"cmd": f"cat {path}"}),
        "copilot": ("view", {"path": path}),
        "gemini": ("read_file", {"file_path": path}),
        "opencode": ("read", {"filePath": path}),
    }[id]


def script(tool, arguments):
    return "exec", f"text(await tools.{tool}({json.dumps(arguments)}))"


def skill_options(id):
    """Headless, Gemini CLI offers no skill at all unless it is told to."""
    return ["--allowed-tools", "activate_skill"] * (id == "gemini")


@every_client
def test_a_merged_skills_guide_is_reached(tmp_path, id):
    folder = CLIENTS[id].skills[0]
    api.apply(two_skills(tmp_path, folder), MERGE)
    guide = tmp_path / folder / "log-query/loki/GUIDE.md"
    calls = [use_skill(id, tmp_path, "log-query"), read_file(id, guide)]
    done = run_client(id, tmp_path, calls=calls, options=skill_options(id))
    assert "loki/GUIDE.md" in done.text(1) and LOKI not in done.text(1)
    assert LOKI in done.text() and SPLUNK not in done.text()


@pytest.mark.parametrize("layout", ["guides", "in-place"])
def test_a_plugins_guide_and_forwarder_need_no_approval(tmp_path, layout):
    manifest = {".claude-plugin/plugin.json": '{"name": "ops"}'}
    plugin = two_skills(tmp_path / "our plugin", "skills", manifest)
    api.apply(plugin, replace(MERGE, layout=layout))
    project, options = write(tmp_path / "project", {"README.md": ""}), ["--plugin-dir", plugin]
    calls = [use_skill("claude", project, "ops:log-query")]
    assert LOKI in run_client("claude", project, calls=calls, options=options).text()
    sent = run_client("claude", project, "/loki-logs yesterday", options=options).text()
    assert LOKI in sent and SPLUNK not in sent and "Arguments: yesterday" in sent


@pytest.mark.parametrize("id", [id for id, client in CLIENTS.items() if client.commands])
def test_a_forwarder_goes_to_its_case_and_is_not_listed(tmp_path, id):
    api.apply(two_skills(tmp_path, CLIENTS[id].skills[0]), MERGE)
    typed = {"codex": "$loki-logs yesterday", "opencode": "yesterday"}
    options = ["--command", "loki-logs"] * (id == "opencode")
    sent = run_client(id, tmp_path, typed.get(id, "/loki-logs yesterday"), options=options).text()
    if id == "codex":  # it attaches no file
        assert "Its guide is `.agents/skills/log-query/loki/GUIDE.md`" in sent
    else:
        assert LOKI in sent and "Arguments: yesterday" in sent
    assert SPLUNK not in sent and "Now the splunk case" not in sent and "- splunk-logs" not in sent


@pytest.mark.parametrize(
    ("id", "settings", "is_withheld"),
    [
        ("claude", '{"permissions": {"deny": ["Skill(loki:*)"]}}', True),
        ("claude", '{"permissions": {"deny": ["Skill(skill:loki*)"]}}', True),
        ("claude", '{"permissions": {"deny": ["Skill(loki-*)"]}}', False),
        ("gemini", '{"skills": {"disabled": ["LOKI-logs"]}}', True),
        ("opencode", '{"permission": {"skill": {"*": "allow", "loki-*": "deny"}}}', True),
        ("opencode", '{"permission": {"skill": {"loki-*": "deny", "*": "allow"}}}', False),
    ],
)
def test_a_rule_blocks_a_merge_just_if_it_withholds_a_member(tmp_path, id, settings, is_withheld):
    client = CLIENTS[id]
    two_skills(tmp_path, client.skills[0], {client.settings[0]: settings})
    calls = [use_skill(id, tmp_path, name) for name in ("loki-logs", "splunk-logs")]
    sent = run_client(id, tmp_path, calls=calls, options=skill_options(id)).text()
    assert SPLUNK in sent and (LOKI not in sent) == is_withheld
    members = [["loki-logs"], ["splunk-logs"]]
    assert any(permissions_of(api.load(tmp_path)).skill_blockers(members, "logs")) == is_withheld


@every_client
def test_a_deferred_tool_is_found_and_called(tmp_path, id):
    from huggingface_hub.constants import HF_HUB_CACHE

    arguments = ["serve", f"stdio:{sys.executable} {SAMPLE / 'mcp/server.py'}"]
    variables = {"HF_HUB_CACHE": HF_HUB_CACHE, "HF_HUB_OFFLINE": "1"}
    desk = {"command": SKILLMERGE, "args": arguments, "env": variables}
    servers = json.dumps({"mcpServers": {"desk": desk | {"trust": True, "tools": ["*"]}}})
    local = {"type": "local", "command": [SKILLMERGE, *arguments], "environment": variables}
    files = {
        ".gemini/settings.json": servers,
        "opencode.json": json.dumps({"mcp": {"desk": local | {"timeout": 60_000}}}),
        ".codex/config.toml": f"[mcp_servers.desk]\ncommand = {json.dumps(SKILLMERGE)}\n"
        f"args = {json.dumps(arguments)}\nrequired = true\nstartup_timeout_sec = 60\n"
        f"env = {{ HF_HUB_CACHE = {json.dumps(HF_HUB_CACHE)}, HF_HUB_OFFLINE = '1' }}\n"
        "tools.tool_call.approval_mode = 'approve'\n",
    }
    options = {
        "claude": ["--allowedTools", "mcp__desk", "--mcp-config", servers],
        "copilot": ["--allow-tool", "desk", "--additional-mcp-config", servers],
    }
    commit(write(tmp_path, files))
    search, order = {"query": "where is my package"}, {"order_id": "O-1001"}
    calls = [("tool_search", search), ("track_parcel", order)]
    if id == "codex":
        call = {"name": "track_parcel", "arguments": order}
        calls = [script("mcp__desk__tool_search", search), script("mcp__desk__tool_call", call)]
    elif id == "gemini":  # it sees a changed list one request late
        calls.insert(1, calls[0])
    done = run_client(id, tmp_path, calls=calls, options=options.get(id, ()))
    assert "track_parcel" not in done.text(0)
    assert SCAN in done.text() and SCAN not in done.text(-2)
