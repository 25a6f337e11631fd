"""Is every tool of a real FastMCP package read, and does each merge import and list?

python benchmarks/tool_source.py PACKAGE_FOLDER PYTHON

PYTHON is an interpreter that has the package's dependencies. This imports the package, in a copy.
"""

import argparse
import json
import shutil
import subprocess
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

from skillmerge import api
from skillmerge.merge.planner import build, propose
from skillmerge.merge.proposal import MergeSpec, Proposal

LIST_TOOLS = """
import asyncio, importlib, json, os, sys
from fastmcp import Client

async def main():
    listed = {}
    for server in sys.argv[2:]:
        path, name = server.split(":")
        module = importlib.import_module(f"{sys.argv[1]}.{path[:-3].replace('/', '.')}")
        assert module.__file__.startswith(os.getcwd())
        async with Client(getattr(module, name)) as client:
            for tool in await client.list_tools():
                listed[f"{path}:{tool.name}"] = tool.model_dump(mode="json", by_alias=True)
    print(json.dumps(listed))

asyncio.run(main())
"""


def really_listed(python: str, registry: api.Registry) -> dict[str, Any]:
    servers = sorted({tool.server for tool in registry.tools})
    command = [python, "-B", "-W", "ignore", "-c", LIST_TOOLS, registry.folder.name, *servers]
    done = subprocess.run(command, cwd=registry.folder.parent, stdout=subprocess.PIPE, check=True)
    return json.loads(done.stdout)


def agreeing(registry: api.Registry, listed: dict[str, Any]) -> set[str]:
    """The tools whose description, parameters and required parameters were read as listed."""

    def essence(description: str, schema: dict[str, Any]) -> tuple[Any, ...]:
        return description.split(), set(schema["properties"]), set(schema.get("required", ()))

    return {
        tool.id
        for tool in registry.tools
        if (real := listed.get(tool.id))
        and essence(real["description"], real["inputSchema"])
        == essence(tool.description, tool.input_schema)
    }


def importing(python: str, registry: api.Registry, proposals: list[Proposal]) -> int:
    """How many of the merges list as planned, tried in rounds that share no member or name."""
    count = 0
    while proposals:
        used: set[str] = set()
        now, later = [], []
        for proposal in proposals:
            own = {*proposal.spec.members, proposal.target}
            (later if own & used else now).append(proposal)
            used |= own
        changes = build(registry, now).changes
        for path, blob in changes.after.items():
            (registry.tree.root / path).write_bytes(blob.data)
        listed = really_listed(python, registry)
        good = agreeing(api.load(registry.folder), listed)
        count += sum(p.target in good and not listed.keys() & p.spec.members for p in now)
        for path, blob in changes.before.items():
            (registry.tree.root / path).write_bytes(blob.data)
        proposals = later
    return count


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("package", type=Path)
    parser.add_argument("python")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        copy = shutil.copytree(arguments.package, Path(scratch, arguments.package.name))
        registry = api.load(copy)
        listed = really_listed(arguments.python, registry)
        read = len(listed.keys() & registry.by_id.keys())
        print(f"{read} of {len(listed)} tools read; {len(agreeing(registry, listed))} as listed.\n")
        survey = api.detect(registry)
        server = {tool.id: tool.server for tool in registry.tools}
        near = [(p.a, p.b) for p in survey.pairs if server[p.a] == server[p.b]]
        print("| Merges | Tried | Import and list | Refused | Blockers |\n|---|--:|--:|--:|---|")
        for title, proposals in (
            ("Proposed by `detect`", list(survey.proposals.values())),
            ("Each near pair", [propose(registry, [MergeSpec(members=pair)])[0] for pair in near]),
        ):
            free = [proposal for proposal in proposals if not proposal.blockers]
            codes = Counter(code for p in proposals for code in {b.code for b in p.blockers})
            causes = ", ".join(f"{code} {count}" for code, count in sorted(codes.items()))
            cells = len(proposals), importing(arguments.python, registry, free)
            print(
                f"| {title} | {cells[0]} | {cells[1]} | {len(proposals) - len(free)} | {causes} |"
            )


if __name__ == "__main__":
    main()
