import pytest

from helpers import SAMPLE, run, write
from skillmerge import api
from tools.servers import HEADER, listed, server


def names(source):
    return sorted(tool.name for tool in api.load(source).tools)


def assert_read_as_the_sdk_lists(source):
    real = listed(source)
    read = api.load(source).tools
    assert {tool.name for tool in read} == real.keys()
    for tool in read:
        assert tool.description == real[tool.name].description
        assert tool.input_schema == real[tool.name].input_schema
        hints = real[tool.name].annotations
        assert tool.annotations == (
            hints.model_dump(by_alias=True, exclude_none=True) if hints else {}
        )


def test_the_sample_reads_as_the_sdk_lists_it():
    assert_read_as_the_sdk_lists(SAMPLE / "mcp" / "server.py")


def test_types_constants_and_every_way_to_register_read_as_the_sdk_lists_them(tmp_path):
    body = """
        from typing import Optional
        LIMIT = 50
        KINDS = ["bug", "task"]
        Key = Annotated[str, Field(description=f"A {' or '.join(KINDS)}", pattern=r"^\\w+$")]

        @mcp.tool("renamed", description="Joined " "from " + "parts.")
        def first(key: Key, size: int = Field(5, le=LIMIT), by: Literal["a", "b"] = "a"): ...

        def second(ctx: Context, ids: list[int], when: Optional[float] = -1.5):
            "Added later."

        def third(extra: "dict[str, bool]"):
            "Called."

        def register(app):
            @app.tool(annotations={"readOnlyHint": True})
            async def nested(flag: bool = False):
                "In a function."

        mcp.add_tool(second, name="added")
        mcp.tool(name="called")(third)
        register(mcp)
    """
    assert_read_as_the_sdk_lists(server(tmp_path, body))


def test_source_is_never_run(tmp_path):
    body = f"open({str(tmp_path / 'ran')!r}, 'w')\n@mcp.tool()\ndef a(): ..."
    assert names(server(tmp_path, body)) == ["a"]
    assert not (tmp_path / "ran").exists()


def test_a_server_and_constants_are_followed_into_other_modules(tmp_path):
    files = {
        "pkg/app.py": "import fastmcp\nclass App(fastmcp.FastMCP): ...\napp = App()\nDO = 'Find.'",
        "pkg/a.py": "from .app import app, DO\n@app.tool(description=DO)\ndef a(): ...",
        "pkg/b.py": (
            "from pkg.app import app as server\n@server.tool\ndef b(x: int):\n"
            '    """Do b.\n\n    Args:\n        x: How many,\n            at most.\n    """'
        ),
    }
    a, b = api.load(write(tmp_path, files)).tools
    assert (a.id, a.description, b.description) == ("pkg/a.py:a", "Find.", "Do b.")
    assert a.server == b.server == "pkg/app.py:app"
    assert b.input_schema["properties"]["x"]["description"] == "How many, at most."


@pytest.mark.parametrize(
    "section",
    [
        "Args:\n    x (int): How many,\n        at most.\n\nReturns:\n    It.",
        "Parameters\n----------\nx : int\n    How many,\n    at most.\n\nReturns\n-------\nstr",
        ":param x: How many,\n    at most.\n:type x: int\n:returns: It.",
    ],
    ids=["Google", "NumPy", "Sphinx"],
)
def test_a_docstring_gives_its_parameters(tmp_path, section):
    text = f"Do b.\n\n{section}"
    body = f"import fastmcp\nmcp = fastmcp.FastMCP()\n@mcp.tool\ndef b(x: int): {text!r}"
    (tool,) = api.load(write(tmp_path, {"server.py": body})).tools
    assert tool.input_schema["properties"]["x"]["description"] == "How many, at most."
    assert tool.description == "Do b." and tool.prose == "Do b."


def test_a_servers_tests_are_left_out_and_said_to_be(tmp_path):
    text = server(tmp_path, "@mcp.tool()\ndef a(): ...").read_text()
    registry = api.load(write(tmp_path, {"tests/test_a.py": text, "test_link.py": text}))
    assert list(registry.by_id) == ["server.py:a", "test_link.py:a"]
    assert [warning.path for warning in registry.warnings] == ["tests/test_a.py"]


def test_tools_beside_a_skill_are_pointed_out_and_its_scripts_are_not(tmp_path):
    text = HEADER + "@mcp.tool()\ndef a(): ..."
    skill = "---\nname: s\ndescription: Builds servers.\n---\n"
    write(tmp_path, {"skills/s/SKILL.md": skill, "skills/s/example.py": text})
    assert not api.load(tmp_path).warnings
    (warning,) = api.load(write(tmp_path, {"src/app.py": text})).warnings
    assert warning.path == "src/app.py" and "--kind tool" in warning.message


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("index.ts", 'import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";'),
        ("main.go", 'import "github.com/mark3labs/mcp-go/server"'),
        ("main.rs", "use rmcp::ServerHandler;"),
        ("Tools.cs", "using ModelContextProtocol.Server;"),
    ],
)
def test_a_server_in_another_language_is_sent_to_the_live_reader(tmp_path, path, text):
    write(tmp_path, {path: text})
    assert "stdio:COMMAND" in run("detect", tmp_path).output
    assert "stdio:COMMAND" in run("detect", tmp_path / path, code=2).stderr


def test_tool_decorators_of_other_libraries_are_not_mcp_tools(tmp_path):
    body = """
        from langchain_core.tools import tool
        from pydantic_ai import Agent
        from fastmcp.tools import tool as standalone
        agent = Agent()
        @tool
        def a(): ...
        @agent.tool
        def b(): ...
        @standalone
        def c(): ...
    """
    assert names(server(tmp_path, body)) == ["c"]


def test_what_only_running_would_tell_is_reported(tmp_path):
    body = """
        @mcp.tool(description=load("a.txt"))
        def a(): ...
        for function in FUNCTIONS:
            mcp.add_tool(function)
    """
    registry = api.load(server(tmp_path, body))
    assert "description of 'a'" in registry.warnings[0].message
    assert "stdio:" in registry.problems[0].message


def test_a_low_level_server_is_sent_to_the_live_reader(tmp_path):
    source = server(tmp_path, "@server.list_tools()\nasync def tools(): ...")
    assert "stdio:COMMAND" in run("detect", source, code=2).stderr


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("def (:", "Invalid Python"),
        ("x = " + "(" * 5000 + ")" * 5000, "nested too deeply"),
        ("x = " + "1+" * 50_000 + "1", "nested too deeply"),
        ("x = " + "1+" * 900 + "1\n@mcp.tool(description=x)\ndef a(): ...", "too"),
        (
            "S0 = 'x'\n"
            + "".join(f"S{n + 1} = S{n} + S{n}\n" for n in range(30))
            + "@mcp.tool(description=S30)\ndef a(): ...",
            "too often",
        ),
        ("type X[T] = T\nx = " + "1+" * 50_000 + "1", "nested too deeply"),
        ("if a: pass\n" + "elif a: pass\n" * 1200, "nested too deeply"),
    ],
    ids=["syntax", "brackets", "long chain", "chain", "doubling", "new syntax", "branches"],
)
def test_source_past_a_limit_is_refused_with_its_cause(tmp_path, body, cause):
    assert cause in run("detect", server(tmp_path, body), code=2).stderr


def test_a_model_that_contains_itself_is_read(tmp_path):
    body = """
        class Node(BaseModel):
            label: str = Field(description="Its text")
            children: list["Node"] = []
        @mcp.tool()
        def plant(tree: Node): ...
    """
    (tool,) = api.load(server(tmp_path, body)).tools
    tree = tool.input_schema["properties"]["tree"]
    assert tree["required"] == ["label"] and tree["properties"]["children"]["type"] == "array"
