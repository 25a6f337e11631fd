import ast
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mcp import StdioServerParameters

from helpers import run, snapshot, write
from skillmerge import api
from tools.servers import HEADER, listed, merge_tools, results, server

PLAIN = """
    @mcp.tool()
    def get_a(key: str, size: int = 1) -> str:
        "Get an a."
        if size < 0:
            size = 0
        elif size > 9:
            size = 9
        return f"a {key} {size}"

    # About b.
    @mcp.tool(name="get_b", description="Get a b.")
    def fetch(key: str, deep: bool) -> str:
        return f"b {key} {deep}"

    @mcp.tool()
    def get_c(key: str) -> str:
        "Get a c."
        return f"c {key}"
"""
SAMPLE_CALLS = [
    *(("search_orders", {"query": "lamp", **more}) for more in ({}, {"status": "shipped"})),
    *(("search_orders", {"query": "", **more}) for more in ({"limit": 1}, {"status": None})),
    *(("search_customers", {"query": "example", **m}) for m in ({}, {"country": "DE", "limit": 1})),
    ("search_customers", {"query": "nobody"}),
    *(
        ("search_tickets", {"query": "", **m})
        for m in ({}, {"status": None}, {"status": "resolved"})
    ),
    ("add_order_note", {"order_id": "O-1001", "text": "first"}),
    ("add_order_note", {"order_id": "O-404", "text": "lost"}),
    ("add_ticket_note", {"ticket_id": "T-501", "text": "first"}),
    ("add_ticket_note", {"ticket_id": "T-501", "text": "urgent", "pinned": True}),
    ("whoami", {}),
    ("list_queue", {}),
    ("read_policy", {"topic": "returns"}),
    ("resolve_ticket", {"ticket_id": "T-501"}),
    ("unresolve_ticket", {"ticket_id": "T-503"}),
    ("set_shipping_address", {"order_id": "O-1002", "address": "9 New Street"}),
    ("get_shipping_address", {"order_id": "O-1002"}),
    ("track_parcel", {"order_id": "O-1001"}),
    ("issue_refund", {"order_id": "O-1001", "cents": 100}),
    ("check_stock", {"item": "teapot"}),
    ("convert_currency", {"amount": 10, "source": "GBP"}),
]


def translated(source, calls):
    """Old calls in their new form, by the map that the merged source gives."""
    tools = api.load(source).tools
    now = {old.name: (t.name, {"case": case}) for t in tools for case, old in t.cases.items()}
    return [(now[n][0], now[n][1] | given) if n in now else (n, given) for n, given in calls]


def assert_same_results(source, calls, members="get_a,get_b"):
    before = results(source, calls)
    merge_tools(source, members)
    assert not set(members.split(",")) & listed(source).keys()
    assert results(source, translated(source, calls)) == before
    return before


def test_every_old_call_on_the_sample_gives_the_same_result_after_merging(sample):
    source = sample / "mcp" / "server.py"
    process = StdioServerParameters(command=sys.executable, args=[str(source)])
    assert {name for name, _ in SAMPLE_CALLS} == set(api.load(source).by_name)
    before, files = results(process, SAMPLE_CALLS), snapshot(sample)
    searches = "search_orders,search_customers,search_tickets"
    run("apply", source, "--merge", searches, "--merge", "add_order_note,add_ticket_note")
    calls = translated(source, SAMPLE_CALLS)
    assert len({name for name, _ in calls[:14]}) == 2
    assert results(process, calls) == before
    assert sum("error" in result for result in before) == 1
    run("undo", source)
    assert snapshot(sample) == files


def test_the_originals_change_only_by_their_tool_decorators(tmp_path):
    def functions():
        nodes = [n for n in ast.parse(source.read_text()).body if isinstance(n, ast.FunctionDef)]
        return {
            n.name: (ast.dump(n.args), ast.unparse(n.body), len(n.decorator_list)) for n in nodes
        }

    source = server(tmp_path, PLAIN)
    before = functions()
    merge_tools(source)
    after = functions()
    assert [after[name] for name in ("get_a", "fetch")] == [
        (*before[name][:2], 0) for name in ("get_a", "fetch")
    ]
    assert after["get_c"] == before["get_c"] and "# About b.\ndef fetch" in source.read_text()


def test_a_missing_or_foreign_argument_is_named(tmp_path):
    source = server(tmp_path, PLAIN)
    merge_tools(source)
    calls = [{"case": "b", "key": "k"}, {"case": "b", "key": "k", "deep": True, "size": 1}]
    assert results(source, [("get", call) for call in calls]) == [
        {"error": "Case 'b' needs deep."},
        {"error": "Case 'b' does not take size."},
    ]


def test_descriptions_limits_and_shared_defaults_reach_the_schema(tmp_path):
    one = """
        @mcp.tool()
        def get_{0}(size: Annotated[int, Field(description="How many", le=9)] = 3, {0}: int = 7):
            '''Get {0}.

            Args:
                {0}: Its number.

            Slow on Mondays.
            '''
    """
    source = server(tmp_path, one.format("a") + one.format("b"))
    (proposal,) = merge_tools(source).merged
    schema = listed(source)["get"].input_schema
    size = {"type": "integer", "description": "How many", "maximum": 9, "default": 3}
    assert schema["properties"]["size"] == size
    assert schema["properties"]["a"]["description"] == "For a (default 7): Its number."
    assert "Slow on Mondays." in api.load(source).find("get").resident
    assert api.load(source).find("get").input_schema == schema
    assert proposal.preview in source.read_text()


def test_defaults_that_pydantic_supplied_still_apply(tmp_path):
    body = """
        @mcp.tool()
        def get_a(size: int = Field(5), seen: list = [], made: list = Field(default_factory=list)):
            seen.append(1)
            return repr((size, seen, made))

        @mcp.tool()
        def get_b(size: int | None = None):
            return repr(size)
    """
    calls = [("get_a", {}), ("get_a", {}), ("get_a", {"size": 2}), ("get_b", {"size": None})]
    before = assert_same_results(server(tmp_path, body), calls)
    assert before[1]["content"] == ["(5, [1], [])"]


def test_context_threads_and_shared_decorators_carry_over(tmp_path):
    body = """
        from threading import current_thread, main_thread

        def audited(function):
            function.audited = True
            return function

        @mcp.tool()
        @audited
        async def get_a(ctx: Context) -> str:
            return f"{type(ctx).__name__} {current_thread() is main_thread()}"

        @mcp.tool()
        @audited
        def get_b(context: Context) -> str:
            return f"{type(context).__name__} {current_thread() is main_thread()}"
    """
    source = server(tmp_path, body)
    before = assert_same_results(source, [("get_a", {}), ("get_b", {})])
    assert [result["content"] for result in before] == [["Context True"], ["Context False"]]
    assert source.read_text().count("@audited") == 2


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("-> A: return A()", "-> B: return B()"),
        ("-> A: return A()", "-> dict[str, int]: return {'n': 1}"),
        ("-> list[A]: return [A()]", "-> list[B]: return [B()]"),
        ("-> str: return 'x'", "-> list[int]: return []"),
    ],
)
def test_different_return_types_keep_each_result(tmp_path, a, b):
    body = "class A(BaseModel):\n    x: int = 1\nclass B(BaseModel):\n    y: str = 'é'\n"
    body += f"@mcp.tool()\ndef get_a() {a}\n@mcp.tool()\ndef get_b() {b}\n"
    before = assert_same_results(server(tmp_path, body), [("get_a", {}), ("get_b", {})])
    assert all(result["structured"] for result in before)


def test_tools_inside_a_function_and_added_by_call_are_merged_there(tmp_path):
    body = """
        def register(app, greeting):
            @app.tool()
            def get_a(given: str) -> str:
                return f"{greeting} {given}"

            def get_b(arguments: int) -> str:
                return f"{greeting} {arguments}"

            # Kept.
            app.add_tool(get_b)

        register(mcp, "hello")
    """
    source = server(tmp_path, body)
    assert_same_results(source, [("get_a", {"given": "x"}), ("get_b", {"arguments": 2})])
    assert "# Kept." in source.read_text()


def test_a_type_from_another_module_keeps_its_limits(tmp_path, monkeypatch):
    key = "SIZE = 3\nKey = Annotated[str, Field(max_length=SIZE, description='A key')]"
    write(tmp_path, {"desk_types.py": HEADER + key})
    monkeypatch.syspath_prepend(tmp_path)
    body = """
        from desk_types import Key
        @mcp.tool()
        def get_a(key: Key) -> str: return key
        @mcp.tool()
        def get_b() -> str: return "b"
    """
    source = server(tmp_path, body)
    assert_same_results(source, [("get_a", {"key": "abc"}), ("get_b", {})])
    assert "at most 3" in results(source, [("get", {"case": "a", "key": "abcd"})])[0]["error"]


def test_names_that_the_module_uses_are_not_hidden(tmp_path):
    header = "from mcp.server import MCPServer\nmcp = MCPServer('x')\nField = get = 'mine'\n"
    body = "".join(f"@mcp.tool()\ndef get_{c}() -> str: return Field + get\n" for c in "ab")
    assert_same_results(server(tmp_path, body, header), [("get_a", {}), ("get_b", {})])


def test_line_ends_tabs_and_a_bom_are_kept(tmp_path):
    source = server(tmp_path, PLAIN, "from __future__ import annotations\n" + HEADER)
    text = source.read_text().replace("    ", "\t").replace("\n", "\r\n")
    source.write_bytes(text.encode("utf-8-sig"))
    assert_same_results(source, [("get_a", {"key": "k"})])
    data = source.read_bytes()
    assert data.startswith(b"\xef\xbb\xbffrom __future__") and b"\n" not in data.replace(
        b"\r\n", b""
    )
    assert b"\r\n\tif case" in data


def test_merging_again_adds_a_case(tmp_path):
    source = server(tmp_path, PLAIN)
    calls = [
        ("get_a", {"key": "k"}),
        ("get_b", {"key": "k", "deep": True}),
        ("get_c", {"key": "k"}),
    ]
    before = results(source, calls)
    merge_tools(source)
    merge_tools(source, "get,get_c")
    (tool,) = api.load(source).tools
    assert tool.former_names == ("get_a", "get_b", "get_c") and "Get a b." in tool.description
    assert results(source, translated(source, calls)) == before
    assert source.read_text().count("def case_arguments") == 1
    assert not merge_tools(source).changes


def test_a_newer_format_is_refused(tmp_path):
    source = server(tmp_path, PLAIN)
    merge_tools(source)
    source.write_text(source.read_text().replace("format 2", "format 3"))
    assert "Upgrade skillmerge" in api.load(source).problems[0].message


@settings(max_examples=15)
@given(text=st.text("\"'\\{}#\n\r a.\u2028é", min_size=1, max_size=150))
def test_any_description_stays_text(tmp_path_factory, text):
    one = "@mcp.tool(description={1!r})\ndef get_{0}(x: int = Field(description={1!r})): ...\n"
    source = server(tmp_path_factory.mktemp("any"), one.format("a", text) + one.format("b", "B."))
    old = api.load(source).find("get_a")
    (proposal,) = merge_tools(source).merged
    assert listed(source)["get"].description == proposal.spec.description
    assert api.load(source).find("get").cases["a"].description == old.description
