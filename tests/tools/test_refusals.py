import json

import pytest

from helpers import SAMPLE, commit, write
from skillmerge import api
from tools.servers import HEADER, listing, merge_tools, refused, server, tool

A, B = tool("get_a"), tool("get_b")
FASTMCP = "from fastmcp import FastMCP\nmcp = FastMCP()\n"
STRUCTURED = "@mcp.tool(structured_output=True)"


def two(a="()", b="()", above_a="@mcp.tool()", above_b="@mcp.tool()"):
    return f"{above_a}\ndef get_a{a}: ...\n{above_b}\ndef get_b{b}: ...\n"


@pytest.mark.parametrize(
    ("b", "code", "cause"),
    [
        (tool("get_b", annotations={"readOnlyHint": True}), "behaviour", "readOnlyHint"),
        (
            B | {"_meta": {"anthropic/requiresUserInteraction": True}},
            "behaviour",
            "UserInteraction",
        ),
        (B | {"securitySchemes": [{"type": "oauth2"}]}, "auth", "securitySchemes"),
        (
            tool("get_b", id="integer"),
            "parameter-type",
            "`id` is string in get_a; integer in get_b",
        ),
        (tool("get_b", case="string"), "case-parameter", "get_b has a parameter"),
        (B | {"inputSchema": {"type": "object", "oneOf": [{}]}}, "schema", "oneOf"),
    ],
)
def test_json_tools_that_disagree_are_refused(tmp_path, b, code, cause):
    blockers = refused(listing(tmp_path, [tool("get_a", id="string"), b]))
    assert list(blockers) == [code] and cause in blockers[code]


def test_hints_are_compared_with_their_defaults_filled_in(tmp_path):
    a = tool("get_a", annotations={"readOnlyHint": True, "title": "A", "idempotentHint": True})
    b = tool("get_b", annotations={"readOnlyHint": True, "title": "B", "openWorldHint": True})
    file = listing(tmp_path, [a, b])
    merge_tools(file)
    assert api.load(file).find("get").annotations["readOnlyHint"] is True


PYTHON = [
    (two(above_b="@mcp.tool(annotations={'readOnlyHint': True})"), "behaviour", "readOnlyHint"),
    (two(above_b="@mcp.tool(annotations=hints())"), "behaviour", "annotations"),
    (two(above_b="@mcp.tool(tags={'admin'})"), "behaviour", "tags"),
    (two(above_b="@mcp.tool(auth=require('admin'))"), "auth", "require('admin')"),
    (two(b="(user=Depends(admin))"), "auth", "`user` is injected"),
    (two(above_b="@mcp.tool()\n@check_access"), "decorator", "@check_access in get_b"),
    (two(above_a="@log\n@mcp.tool()", above_b="@log\n@mcp.tool()"), "signature", "above its"),
    (two("(id: str)", "(id: int)"), "parameter-type", "str in get_a; int in get_b"),
    (two("(n: Annotated[int, odd])", "(n: int)"), "parameter-type", "int (odd) in get_a"),
    (two("() -> str", "() -> int", STRUCTURED, STRUCTURED), "return-type", "str in get_a"),
    (two() + "mcp.disable(names={'get_b'})", "permission-rule", "singles out get_b"),
    (two() + "get_a.disable()", "permission-rule", "singles out get_a"),
    (two(b="(**options)"), "signature", "starred"),
    (two(b="(get_a: str)"), "signature", "would hide"),
    (
        "@mcp.tool()\ndef get_a(): ...\nif X:\n @mcp.tool()\n def get_b(): ...",
        "scope",
        "different functions or branches",
    ),
    ("other = FastMCP()\n" + two(above_b="@other.tool"), "server", "different servers"),
]


@pytest.mark.parametrize(("body", "code", "cause"), PYTHON)
def test_python_tools_that_disagree_are_refused_and_can_be_simulated(tmp_path, body, code, cause):
    source = server(tmp_path, body, FASTMCP)
    blockers = refused(source)
    assert list(blockers) == [code] and cause in blockers[code]
    if code != "server":
        selection = api.Selection(merge=[["get_a", "get_b"]], ignore_blockers=True)
        (merged,) = api.after(source, api.diff(source, selection)).tools
        assert merged.former_names == ("get_a", "get_b")


def test_a_merged_function_that_was_edited_is_not_written_over(tmp_path):
    source = server(tmp_path, two() + "@mcp.tool()\ndef get_c(): ...", HEADER)
    merge_tools(source)
    source.write_text(source.read_text().replace("    # case a:", "    audit()\n    # case a:"))
    assert "edited" in refused(source, "get,get_c")


@pytest.mark.parametrize(
    ("path", "pin"),
    [("requirements.txt", "mcp[cli]==1.{}.0"), ("uv.lock", 'name = "mcp"\nversion = "1.{}.0"')],
)
def test_return_types_that_differ_need_an_sdk_that_passes_results_on(tmp_path, path, pin):
    header = "from mcp.server.fastmcp import FastMCP\nmcp = FastMCP()\n"
    source = server(write(tmp_path, {path: pin.format(12)}), two("() -> str", "() -> int"), header)
    assert path in refused(source)["return-type"]
    write(tmp_path, {path: pin.format(23)})
    assert merge_tools(source).merged


def test_names_must_be_free_and_legal(tmp_path):
    file = listing(tmp_path, [A, B, tool("other")])
    assert "name-taken" in refused(file, name="other")
    assert "name" in refused(file, name="get it")


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (".claude/settings.json", '{"permissions": {"deny": ["mcp__desk__get_a"]}}'),
        (".claude/settings.local.json", '{"permissions": {"allow": ["mcp__desk__get_b"]}}'),
        (".claude/settings.json", '{"permissions": {"ask": ["mcp__desk__get_*"]}}'),
        (".claude/settings.json", '{"permissions": {"allow": ["mcp__desk__get"]}}'),
        ("hooks.json", '{"matcher": "mcp__.*__(put_a|get_a)"}'),
        ("agents/triage.md", "---\ntools: Read, mcp__my_desk__get_a\n---\n"),
    ],
)
def test_a_permission_rule_that_would_change_its_reach_blocks_until_allowed(tmp_path, path, text):
    file = listing(tmp_path, [A, B], "mcp/tools.json")
    commit(write(tmp_path, {path: text, ".gitignore": "*.local.json\n"}))
    assert path in refused(file)["permission-rule"]
    assert merge_tools(file, allow="[permission-rule]").merged


def test_rules_that_still_hold_and_prose_do_not_block(tmp_path):
    file = listing(tmp_path, [A, B, tool("other", "Call get_b first.")])
    rules = {"allow": ["mcp__desk", "mcp__desk__*", "mcp__desk__get*", "mcp__desk__get_all"]}
    write(tmp_path, {"settings.json": json.dumps(rules), "README.md": "Use mcp__desk__get_a."})
    merge_tools(file)
    assert "b (was get_b)" in api.load(file).find("get").resident


def test_opposites_and_a_reader_beside_a_writer_are_never_offered():
    survey = api.detect(SAMPLE / "mcp" / "server.py")
    proposed = {member for p in survey.merges.values() for member in p.spec.members}
    assert {"search_customers", "search_tickets"} <= proposed
    assert not proposed & {"resolve_ticket", "unresolve_ticket", "set_shipping_address"}
