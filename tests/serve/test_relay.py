import json
import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import anyio
import pytest
from mcp import StdioServerParameters, types

from helpers import write
from tools.servers import server, stdio, talk

UPSTREAM = stdio(Path(__file__).with_name("upstream.py"))
CORE = "core: [echo, ask, grow, grown, hold, bad, release, pid, told]"

pytestmark = pytest.mark.filterwarnings("ignore::mcp.shared.exceptions.MCPDeprecationWarning")


def serving(root, *more, upstream=UPSTREAM):
    tiers = write(root, {"tiers.yaml": CORE}) / "tiers.yaml"
    command = ["-m", "skillmerge", "serve", upstream, "--tiers", str(tiers), *more]
    return StdioServerParameters(command=sys.executable, args=command, env=dict(os.environ))


async def text(client, name, arguments=None):
    return (await client.call_tool(name, arguments)).content[0].text


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_instructions_prompts_resources_and_meta_pass_through(tmp_path, mode):
    async def conversation(client):
        assert client.instructions == "Quote the ticket."
        assert client.server_capabilities.prompts and not client.server_capabilities.completions
        assert [prompt.name for prompt in (await client.list_prompts()).prompts] == ["triage"]
        assert (await client.read_resource("doc://a")).contents[0].text == "A"
        result = await client.call_tool("echo", {"nothing": None}, meta={"trace": "t1"})
        seen = json.loads(result.content[0].text)
        assert seen["_meta"]["trace"] == "t1" and seen["arguments"] == {"nothing": None}
        assert result.meta["up/cost"] == 1

    talk(serving(tmp_path), conversation, mode=mode)


def test_the_upstream_reaches_the_client_with_questions_and_news(tmp_path):
    heard = set()

    async def hear(message):
        heard.add(message.method.removeprefix("notifications/"))

    async def roots(context):
        return types.ListRootsResult(roots=[types.Root(uri="file:///project")])

    async def elicit(context, params):
        return types.ElicitResult(action="decline")

    async def sample(context, params):
        said = types.TextContent(text="sampled")
        return types.CreateMessageResult(role="assistant", content=said, model="m")

    form = {"message": "Sure?", "requestedSchema": {"type": "object", "properties": {}}}
    questions = {
        "file:///project": {"method": "roots/list"},
        "decline": {"method": "elicitation/create", "params": form},
        "sampled": {"method": "sampling/createMessage", "params": {"messages": [], "maxTokens": 1}},
    }

    async def conversation(client):
        for answer, question in questions.items():
            assert answer in await text(client, "ask", question)
        await client.send_roots_list_changed()
        with anyio.move_on_after(0.3):
            await client.call_tool("hold")
        await client.call_tool("grow")
        while heard != {"tools/list_changed", "message", "resources/updated"}:
            await anyio.sleep(0.02)
        assert (await client.list_tools()).tools[-1].name == "grown"
        while not {"notifications/cancelled", "notifications/roots/list_changed"} <= set(
            (await text(client, "told")).split()
        ):
            await anyio.sleep(0.02)

    callbacks = {"list_roots_callback": roots, "elicitation_callback": elicit}
    callbacks |= {"sampling_callback": sample, "message_handler": hear}
    talk(serving(tmp_path), conversation, mode="legacy", **callbacks)


def test_a_malformed_result_or_an_idle_death_fails_no_other_call(tmp_path):
    async def bystander(client):
        assert await text(client, "hold") == "released"

    async def conversation(client):
        await client.subscribe_resource("doc://a")
        os.kill(int(await text(client, "pid")), signal.SIGKILL)
        await anyio.sleep(1)
        assert "resources/subscribe" in await text(client, "told")
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(bystander, client)
            await anyio.sleep(0.2)
            assert "not valid MCP" in await text(client, "bad")
            await client.call_tool("release")

    talk(serving(tmp_path), conversation, mode="legacy")


def test_without_the_handshake_a_request_for_input_and_a_change_pass_through(tmp_path):
    body = """
        from mcp import types

        @mcp.tool()
        def ask(ctx: Context) -> str | types.InputRequiredResult:
            if ctx.input_responses:
                return ctx.input_responses["where"].roots[0].name
            return types.InputRequiredResult(input_requests={"where": types.ListRootsRequest()})

        @mcp.tool()
        async def grow(ctx: Context) -> None:
            mcp.add_tool(lambda: "", name="grown")
            await ctx.notify_tools_changed()
    """

    async def roots(context):
        return types.ListRootsResult(roots=[types.Root(uri="file:///project", name="ours")])

    async def conversation(client):
        assert await text(client, "ask") == "ours"
        async with client.listen(tools_list_changed=True) as changes:
            await client.call_tool("grow")
            await anext(aiter(changes))
        assert (await client.list_tools()).tools[-1].name == "grown"

    process = serving(tmp_path, upstream=stdio(server(tmp_path, body)))
    talk(process, conversation, list_roots_callback=roots)


def test_a_server_behind_a_url_may_restart_between_calls(tmp_path):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    body = f"""
        @mcp.tool()
        def echo(said: str) -> str:
            return said

        mcp.run("streamable-http", host="127.0.0.1", port={port})
    """
    running = []

    def start():
        running.append(subprocess.Popen([sys.executable, server(tmp_path, body)]))
        while running[-1].poll() is None:
            with socket.socket() as probe:
                if not probe.connect_ex(("127.0.0.1", port)):
                    return
            time.sleep(0.05)

    def stop():
        running[-1].kill()
        running[-1].wait()

    async def conversation(client):
        assert await text(client, "echo", {"said": "before"}) == "before"
        stop()
        start()
        assert await text(client, "echo", {"said": "after"}) == "after"

    start()
    try:
        talk(
            serving(tmp_path, upstream=f"http://127.0.0.1:{port}/mcp"), conversation, mode="legacy"
        )
    finally:
        stop()
