"""How long reading, merging, tiering and searching tools take as catalogues grow.

python benchmarks/tool_speed.py CORPUS [--sizes 180 4000]

The JSON catalogues repeat the corpus's azure-mcp tools under new names. The Python server and the
usage log are made up. Vectors are cached before the clock starts.
"""

import argparse
import json
import os
import random
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import anyio
from mcp import Client, StdioServerParameters

from skillmerge import api

CALLS_PER_TOOL = 25
PYTHON_HEADER = "from mcp.server import MCPServer\nmcp = MCPServer('made-up')\n"
PYTHON_TOOL = '''
@mcp.tool()
def get_item{0}(key: str, limit: int = {0}) -> list[str]:
    """Get the items of kind {0}."""
    return [key] * limit
'''


def seconds(job: Callable[[], Any]) -> str:
    start = time.perf_counter()
    job()
    return f"{time.perf_counter() - start:.2f}"


def merging(path: Path) -> Iterator[str]:
    """Reading, then one merge for every ten tools, with its verification."""
    yield seconds(partial(api.load, path))
    registry = api.load(path)
    ids = list(registry.by_id)
    pairs = [ids[start : start + 2] for start in range(0, len(ids) - 1, 10)]
    yield seconds(partial(api.diff, registry, api.Selection(merge=pairs, ignore_blockers=True)))


async def searching(path: Path) -> list[str]:
    command = ["-m", "skillmerge", "serve", str(path)]
    server = StdioServerParameters(command=sys.executable, args=command, env=dict(os.environ))
    start = time.perf_counter()
    async with Client(server) as client:
        await client.list_tools()
        listed = time.perf_counter() - start
        await client.call_tool("tool_search", {"query": "warm up"})
        start = time.perf_counter()
        for number in range(20):
            await client.call_tool("tool_search", {"query": f"list the secrets in vault {number}"})
        return [f"{listed:.2f}", f"{(time.perf_counter() - start) / 20:.3f}"]


def row(tools: list[dict[str, Any]], size: int, folder: Path) -> Iterator[str]:
    copies = enumerate(islice(cycle(tools), size))
    named = [tool | {"name": f"{tool['name']}{number // len(tools)}"} for number, tool in copies]
    (catalogue := folder / "tools.json").write_text(json.dumps({"tools": named}, indent=1))
    yield from merging(catalogue)
    source = PYTHON_HEADER + "".join(map(PYTHON_TOOL.format, range(size)))
    (folder / "server.py").write_text(source)
    yield from merging(folder / "server.py")
    rng = random.Random(0)
    calls = (
        {"conversation": n // 8, "turn": n % 8 // 2 + 1, "tool": rng.choice(named)["name"]}
        for n in range(size * CALLS_PER_TOOL)
    )
    (log := folder / "usage.jsonl").write_text("\n".join(map(json.dumps, calls)))
    api.collisions(catalogue)
    yield seconds(partial(api.tier, catalogue, log))
    yield from anyio.run(searching, catalogue)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--sizes", type=int, nargs="+", default=[180, 4000])
    arguments = parser.parse_args()
    tools = json.loads((arguments.corpus / "tools" / "azure-mcp.json").read_text())["tools"]
    columns = (
        *("Tools", "Read JSON", "Merge JSON", "Read Python", "Merge Python"),
        *("`tier`", "`serve` lists", "One search"),
    )
    print(f"Seconds.\n\n| {' | '.join(columns)} |\n{'|--:' * len(columns)}|")
    for size in arguments.sizes:
        with tempfile.TemporaryDirectory() as scratch:
            print(f"| {size:,} | {' | '.join(row(tools, size, Path(scratch)))} |", flush=True)


if __name__ == "__main__":
    main()
