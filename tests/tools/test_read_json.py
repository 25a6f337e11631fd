import json

import pytest

from helpers import commit, run, write
from skillmerge import api
from tools.servers import listing, tool

SCHEMA = {"type": "object", "properties": {"id": {"type": "string"}}}
NAMED = {"name": "get_order", "description": "Get an order."}
MCP = NAMED | {"inputSchema": SCHEMA}
OPENAI = NAMED | {"parameters": SCHEMA}


@pytest.mark.parametrize(
    "document",
    [
        {"tools": [MCP]},
        {"jsonrpc": "2.0", "id": 1, "result": {"tools": [MCP]}},
        [{"tools": [], "nextCursor": ""}, {"tools": [MCP]}],
        MCP,
        [NAMED | {"input_schema": SCHEMA, "title": None, "annotations": None, "meta": None}],
        {"model": "any", "tools": [NAMED | {"input_schema": SCHEMA}]},
        [{"type": "function", **OPENAI}],
        [{"type": "function", "function": OPENAI}],
        {"functions": [OPENAI]},
    ],
)
def test_every_format_gives_the_same_tool(tmp_path, document):
    registry = api.load(listing(tmp_path, document))
    (found,) = registry.tools
    assert (found.id, found.description, found.input_schema) == (
        "get_order",
        "Get an order.",
        SCHEMA,
    )
    assert not registry.problems and not registry.warnings


def test_a_bom_and_snake_case_hints_are_read(tmp_path):
    text = "\ufeff" + json.dumps([MCP | {"annotations": {"read_only_hint": True}}])
    (found,) = api.load(write(tmp_path, {"t.json": text}) / "t.json").tools
    assert found.annotations == {"readOnlyHint": True}


def test_namespaces_keep_equal_names_apart(tmp_path):
    groups = [{"type": "namespace", "name": n, "tools": [OPENAI]} for n in ("shop", "desk")]
    first, second = api.load(listing(tmp_path, groups)).tools
    assert (first.id, second.id) == ("desk.get_order", "shop.get_order")
    assert first.server != second.server


def test_nothing_is_left_out_in_silence(tmp_path):
    tools = [MCP, MCP, {"type": "web_search"}, {"inputSchema": {}}, tool("x") | {"description": 1}]
    registry = api.load(listing(tmp_path, {"tools": tools, "nextCursor": ""}))
    assert list(registry.by_id) == ["get_order", "get_order#2"]
    assert [problem.message[:7] for problem in registry.problems] == ["Tool 4:", "Tool 5:"]
    warned = " ".join(warning.message for warning in registry.warnings)
    assert "web_search" in warned and "nextCursor" in warned and "get_order#2" in warned


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"name": "a package", "version": "1"}', "Holds no tool definitions"),
        ('{"tools": []}', "Holds no tool definitions"),
        ('{"tools": [', "Invalid JSON"),
        ("[" * 100 + "]" * 100, "nested more than 64"),
        ("[" * 100_000, "nested more than 64"),
    ],
    ids=lambda text: text[:20],
)
def test_a_named_file_without_tools_is_an_error(tmp_path, text, cause):
    write(tmp_path, {"t.json": text})
    error = run("detect", tmp_path / "t.json", code=2).stderr
    assert cause in error and "t.json" in error


def test_a_folder_reports_only_broken_files_that_look_like_tools(tmp_path):
    listing(tmp_path, [MCP], "shop/tools.json")
    listing(tmp_path, [MCP], "old/tools.json")
    files = {
        "tsconfig.json": '{"name": "x", // a comment\n}',
        "abi.json": '[{"type": "function", "name": "transfer", "inputs": []}]',
        "cut.json": '[{"name": "a", "inputSchema": {',
        "skillmerge.toml": 'exclude = ["old/"]',
    }
    registry = api.load(write(tmp_path, files))
    assert list(registry.by_id) == ["shop/tools.json:get_order"]
    assert [problem.path for problem in registry.problems] == ["cut.json"]


def test_a_link_is_not_read_twice_and_one_that_leaves_the_folder_is_reported(tmp_path):
    listing(tmp_path, [MCP], "outside.json")
    listing(tmp_path, [MCP], "in/tools.json")
    (tmp_path / "in/again.json").symlink_to("tools.json")
    (tmp_path / "in/far.json").symlink_to("../outside.json")
    registry = api.load(tmp_path / "in")
    assert list(registry.by_id) == ["tools.json:get_order"]
    assert [warning.path for warning in registry.warnings] == ["far.json"]


def test_an_empty_folder_is_no_error(tmp_path):
    registry = api.load(tmp_path)
    assert not registry.entries and not registry.problems


def test_a_named_file_is_read_although_git_ignores_it(tmp_path):
    file = listing(tmp_path, [MCP])
    commit(write(tmp_path, {".gitignore": "*.json\n"}))
    assert len(api.load(file).tools) == 1
    assert not api.load(tmp_path).tools
