import base64
import os
import sys

import anyio
import pytest
from mcp import StdioServerParameters, types

from helpers import SAMPLE, commit, run, skill_text, write
from merging import LOKI, merge, pair
from skillmerge import api
from skillmerge.serve.calls import skill_content
from tools.servers import listed, listing, merge_tools, outcome, results, server, stdio, talk, tool

DESK = SAMPLE / "mcp" / "server.py"


def serving(*arguments, **environment):
    command = ["-m", "skillmerge", "serve", *map(str, arguments)]
    return StdioServerParameters(command=sys.executable, args=command, env=os.environ | environment)


def tiers(root, *core):
    return write(root, {"tiers.yaml": f"core: [{', '.join(core)}]"}) / "tiers.yaml"


async def names(client):
    return [tool.name for tool in (await client.list_tools()).tools]


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_a_deferred_tool_is_found_joins_the_list_and_is_called(tmp_path, mode):
    call = ("track_parcel", {"order_id": "O-1001"})
    changed = []

    async def notice(message):
        changed.append(isinstance(message, types.ToolListChangedNotification))

    async def conversation(client):
        assert await names(client) == ["tool_search", "whoami"]
        assert "tool_search" in outcome(await client.call_tool(*call))["error"]
        search = (
            "tool_search",
            {"query": "where is my package?", "limit": 1 if mode == "legacy" else "1"},
        )
        if mode == "legacy":
            found = await client.call_tool(*search)
        else:
            async with client.listen(tools_list_changed=True) as events:
                found = await client.call_tool(*search)
                changed.append(bool(await anext(aiter(events))))
        assert [tool["name"] for tool in found.structured_content["tools"]] == ["track_parcel"]
        assert await names(client) == ["tool_search", "whoami", "track_parcel"]
        return (await client.list_tools()).tools[-1], outcome(await client.call_tool(*call))

    process = serving(stdio(DESK), "--tiers", tiers(tmp_path, "whoami"))
    definition, result = talk(process, conversation, mode=mode, message_handler=notice)
    assert any(changed)
    assert [result] == results(DESK, [call])
    resident = {"meta": {"anthropic/alwaysLoad": True}}
    assert definition == listed(DESK)["track_parcel"].model_copy(update=resident)


def test_a_merged_json_tool_is_passed_on_by_its_case(tmp_path):
    dumped = [t.model_dump(by_alias=True, exclude_none=True) for t in listed(DESK).values()]
    file = listing(tmp_path, {"tools": dumped})
    merge_tools(file, "search_orders,search_tickets", "find")
    tiers(tmp_path, "search_orders")
    old = [("search_orders", {"query": "lamp"}), ("search_tickets", {"query": "", "status": None})]
    new = [("find", {"case": name.removeprefix("search_"), **given}) for name, given in old]
    *same, gone, bad = results(
        serving(file, "--upstream", stdio(DESK)), [*new, old[0], ("tool_search", {"query": " "})]
    )
    assert same == results(DESK, old)
    assert "now a case of find" in gone["error"] and "query" in bad["error"]


def test_a_slow_or_dead_upstream_is_an_error_and_is_started_again(tmp_path):
    body = """
        import os, anyio
        @mcp.tool()
        async def stall():
            await anyio.sleep(600)
        @mcp.tool()
        def die():
            os._exit(1)
        @mcp.tool()
        async def ping(ctx: Context) -> str:
            await ctx.report_progress(1, 2)
            return "pong"
    """
    source = server(tmp_path, body)
    tiers(tmp_path, "stall", "die", "ping")
    reported = []

    async def report(progress, total, message):
        reported.append((progress, total))

    async def pong(client):
        while (result := await client.call_tool("ping", progress_callback=report)).is_error:
            assert "did not answer" in outcome(result)["error"]  # a busy machine starts it slowly
            await anyio.sleep(0.1)

    async def conversation(client):
        await pong(client)
        assert (
            "did not answer within 4 seconds" in outcome(await client.call_tool("stall"))["error"]
        )
        assert "may have been carried out" in outcome(await client.call_tool("die"))["error"]
        await pong(client)

    talk(serving(source, "--upstream", stdio(source), "--timeout", 4), conversation)
    assert (1, 2) in reported


def test_an_upstream_that_cannot_start_is_an_error_that_hides_its_command(tmp_path):
    file = listing(tmp_path, [tool("ping")])
    tiers(tmp_path, "ping")
    upstream = f"stdio:{tmp_path}/absent --key secret"
    (result,) = results(serving(file, "--upstream", upstream), [("ping", {})])
    assert "The call was not made" in result["error"] and "secret" not in result["error"]


def test_a_skill_gives_its_text_and_only_its_own_files(tmp_path):
    manual = skill_text("wipe-disk", extra="disable-model-invocation: true\n")
    files = {
        "loki/SKILL.md": skill_text("loki", "Query logs in Loki.", "Run the script.\n"),
        "loki/scripts/q.sh": "echo q\n",
        "loki/logo.png": b"\x89PNG\0",
        "loki/token.txt": "secret",
        "loki/.env": "secret",
        "wipe-disk/SKILL.md": manual,
        "outside.txt": "secret",
        ".gitignore": "token.txt\n",
    }
    write(tmp_path, files)
    os.symlink("../outside.txt", tmp_path / "loki/out.txt")
    os.symlink("token.txt", tmp_path / "loki/alias.txt")
    commit(tmp_path)
    hidden = ["token.txt", ".env", "out.txt", "alias.txt", "../outside.txt"]

    async def conversation(client):
        await client.call_tool("tool_search", {"query": "wipe-disk"})
        assert await names(client) == ["tool_search", "loki"]
        text = (await client.call_tool("loki")).content[0].text
        assert text.startswith("Run the script.") and text.endswith(":\n- logo.png\n- scripts/q.sh")
        script = await client.call_tool("loki", {"file": "./scripts/q.sh"})
        image = await client.call_tool("loki", {"file": "logo.png"})
        assert script.content[0].text == "echo q\n"
        assert base64.b64decode(image.content[0].resource.blob) == b"\x89PNG\0"
        for file in (*hidden, str(tmp_path / "outside.txt")):
            assert "has no file" in outcome(await client.call_tool("loki", {"file": file}))["error"]

    talk(serving(tmp_path), conversation)


def test_a_file_that_git_does_not_track_is_withheld_whatever_its_name(tmp_path):
    write(tmp_path, {"loki/SKILL.md": skill_text("loki"), "loki/a.md": "a"})
    os.symlink("notes.md", tmp_path / "loki/link.md")
    commit(tmp_path)
    write(tmp_path, {"loki/notes.md": "secret"})
    registry = api.load(tmp_path)
    assert skill_content(registry, registry.find("loki"), None).text.endswith(":\n- a.md")
    for file in ("notes.md", "link.md"):
        with pytest.raises(api.SkillmergeError, match="withheld"):
            skill_content(registry, registry.find("loki"), file)


def test_codex_calls_a_found_tool_through_tool_call_but_never_a_denied_one(tmp_path):
    rule = '[mcp_servers.desk]\ndisabled_tools = ["search_orders"]\n'
    write(tmp_path, {".codex/config.toml": rule})
    found = {"name": "track_parcel", "arguments": {"order_id": "O-1001"}}

    async def conversation(client):
        assert await names(client) == ["tool_search", "tool_call", "search_orders"]
        assert "first" in outcome(await client.call_tool("tool_call", found))["error"]
        for name in ("search_orders", "track_parcel"):
            await client.call_tool("tool_search", {"query": name})
        denied = await client.call_tool("tool_call", {"name": "search_orders"})
        assert "under its own name" in outcome(denied)["error"]
        return outcome(await client.call_tool("tool_call", found))

    codex = types.Implementation(name="codex-mcp-client", version="1")
    process = serving(stdio(DESK), CODEX_HOME=str(tmp_path / ".codex"))
    result = talk(process, conversation, mode="legacy", client_info=codex)
    assert [result] == results(DESK, [found.values()])


def test_the_guides_of_a_merge_in_place_are_served_by_the_paths_that_it_gives(tmp_path):
    commit(pair(tmp_path, {f"{LOKI}/q.sh": "echo q", "skills/other/key.txt": "secret"}))
    merge(tmp_path, layout="in-place")
    registry = api.load(tmp_path)

    def read(file):
        return skill_content(registry, registry.find("log-query"), file).text

    assert "(../loki-logs/GUIDE.md)" in read(None)
    assert "Query logs in Loki." in read("../loki-logs/GUIDE.md")
    assert read("../loki-logs/q.sh") == "echo q"
    with pytest.raises(api.SkillmergeError, match="has no file"):
        read("../other/key.txt")


def test_a_skill_behind_a_symlink_obeys_the_ignore_rules_of_its_own_repo(tmp_path):
    files = {"loki/SKILL.md": skill_text("loki"), "loki/a.md": "a", "loki/token.txt": "secret"}
    commit(write(tmp_path / "theirs", files | {".gitignore": "token.txt\n"}))
    (tmp_path / "ours").mkdir()
    os.symlink("../theirs/loki", tmp_path / "ours/loki")
    registry = api.load(tmp_path / "ours")
    assert skill_content(registry, registry.find("loki"), None).text.endswith(":\n- a.md")


def test_what_cannot_be_served_is_refused_before_any_output(tmp_path):
    file = listing(tmp_path, [tool("tool_search")])
    for arguments, cause in (([], "Two tools"), (["--upstream", "python x.py"], "stdio:")):
        result = run("serve", file, *arguments, code=2)
        assert cause in result.stderr and not result.stdout
