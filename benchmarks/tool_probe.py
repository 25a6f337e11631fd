"""The half of tool_source.py that runs beside a server, in an interpreter with its dependencies.

python tool_probe.py MODULE:SERVER < calls.json > answers.json
"""

import asyncio
import contextlib
import importlib
import json
import sys
from typing import Any

from fastmcp import Client

REACHED: list[tuple[str, dict[str, str]]] = []


def reached(function: str, arguments: dict[str, Any], result: Any) -> Any:
    """What each tool's function does in place of its work."""
    shown = {
        name: kind if (kind := type(value).__name__) == "Context" or name == "self" else repr(value)
        for name, value in arguments.items()
    }
    REACHED.append((function, shown))
    return result


async def main(address: str, calls: list[tuple[str, dict[str, Any]]]) -> dict[str, Any]:
    module, name = address.split(":")
    answers = []
    async with Client(getattr(importlib.import_module(module), name)) as client:
        tools = [tool.model_dump(mode="json", by_alias=True) for tool in await client.list_tools()]
        for tool, arguments in calls:
            REACHED.clear()
            result = await client.call_tool_mcp(tool, arguments)
            sent = result.model_dump(mode="json", by_alias=True)
            kept = None if sent["isError"] else [sent["content"], sent.get("structuredContent")]
            answers.append({"reached": [*REACHED], "result": kept})
    return {"tools": tools, "answers": answers}


if __name__ == "__main__":
    sys.modules["tool_probe"] = sys.modules[__name__]
    with contextlib.redirect_stdout(sys.stderr):
        found = asyncio.run(main(sys.argv[1], json.load(sys.stdin)))
    json.dump(found, sys.stdout)
