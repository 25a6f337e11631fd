"""Small MCP servers and tool lists on disk, and talking to them with the real client."""

import json
import runpy
import shlex
import sys
import textwrap
from pathlib import Path

import anyio
from mcp import Client

from helpers import write
from merging import merge, refusal

HEADER = """\
from typing import Annotated, Literal

from mcp.server import MCPServer
from mcp.server.mcpserver import Context
from pydantic import BaseModel, Field

mcp = MCPServer("test")

"""
RUN = '\n\nif __name__ == "__main__":\n    mcp.run()\n'


def server(root, body, header=HEADER):
    return write(root, {"server.py": header + textwrap.dedent(body) + RUN}) / "server.py"


def stdio(script):
    return f"stdio:{shlex.join([sys.executable, str(script)])}"


def tool(name, description=None, required=(), annotations=None, **properties):
    """An MCP definition. A property is a schema, or just its type."""
    schemas = {k: {"type": v} if isinstance(v, str) else v for k, v in properties.items()}
    schema = {"type": "object", "properties": schemas, "required": list(required)}
    definition = {
        "name": name,
        "description": description or f"Does {name}.",
        "inputSchema": schema,
    }
    return definition | ({"annotations": annotations} if annotations else {})


def listing(root, document, name="tools.json"):
    return write(root, {name: json.dumps(document, indent=2) + "\n"}) / name


def merge_tools(root, members="get_a,get_b", name="get", **keys):
    return merge(root, members, name, **keys)


def refused(root, members="get_a,get_b", name="get", **keys):
    return refusal(root, members, name, **keys)


def talk(target, conversation, **options):
    """Run `conversation(client)`. A path is a server's source, which is run in this process."""

    async def run():
        with anyio.fail_after(120):
            async with Client(connected, **options) as client:
                return await conversation(client)

    connected = runpy.run_path(str(target))["mcp"] if isinstance(target, Path) else target
    return anyio.run(run)


def results(target, calls):
    """What a client gets from each (name, arguments), in turn."""

    async def conversation(client):
        return [outcome(await client.call_tool(*call)) for call in calls]

    return talk(target, conversation)


def outcome(result):
    texts = [block.text for block in result.content]
    if result.is_error:  # the SDK puts the tool's name before the message
        return {"error": texts[0].partition(": ")[2] if "executing" in texts[0] else texts[0]}
    return {"content": texts, "structured": result.structured_content}


def listed(target):
    async def conversation(client):
        return {tool.name: tool for tool in (await client.list_tools()).tools}

    return talk(target, conversation)
