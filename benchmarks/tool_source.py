"""Are a real Python server's tools read from source, and do its merges keep every call?

python benchmarks/tool_source.py FOLDER MODULE:SERVER PYTHON

FOLDER is the one that MODULE is imported from, and PYTHON has the server's dependencies and
fastmcp. This runs the server, in a copy whose tool functions only record their arguments. Its
start-up code still runs, so read that first, and give it dummy credentials and no network.
"""

import argparse
import ast
import json
import os
import re
import shutil
import subprocess
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from skillmerge import api
from skillmerge.merge.planner import build
from skillmerge.merge.proposal import Proposal
from skillmerge.text import estimate_tokens

Call = tuple[str, dict[str, Any]]
Listing = dict[str, dict[str, Any]]
Ask = Callable[[Sequence[Call]], tuple[Listing, list[Any]]]

PROBE = Path(__file__).resolve().with_name("tool_probe.py")
TEXTS = ("PROJ-1", "PROJ", "1", "abc", "2024-01-01")
SAMPLES = {"integer": 2, "number": 2.5, "boolean": True, "null": None}


def stub(registry: api.Registry) -> None:
    """Make each tool's function report its arguments and return."""
    wanted = defaultdict(set)
    for tool in registry.tools:
        wanted[tool.place.module.path].add(tool.function.name.value)
    for path, names in wanted.items():
        lines = (registry.folder / path).read_text().split("\n")
        nodes = [n for n in ast.walk(ast.parse("\n".join(lines))) if hasattr(n, "returns")]
        for node in sorted((n for n in nodes if n.name in names), key=lambda n: -n.lineno):
            first = node.body[bool(ast.get_docstring(node))]
            returns = ast.unparse(node.returns).lower() if node.returns else ""
            result = [{"a": 1}] if "list[" in returns else "ok" if returns == "str" else {"a": 1}
            call = f"__import__('tool_probe').reached({node.name!r}, locals(), {result!r})"
            line = min(part.lineno for part in (first, *getattr(first, "decorator_list", ())))
            lines.insert(line - 1, f"{' ' * first.col_offset}return {call}")
        (registry.folder / path).write_text("\n".join(lines))


def ask(python: str, address: str, folder: Path, calls: Sequence[Call]) -> tuple[Listing, Any]:
    done = subprocess.run(
        [python, "-B", "-W", "ignore", PROBE, address],
        input=json.dumps(calls),
        cwd=folder,
        env=os.environ | {"PYTHONPATH": str(folder), "PYTHONHASHSEED": "0"},  # sets keep an order
        capture_output=True,
        text=True,
        check=False,
    )
    if done.returncode:
        raise SystemExit(done.stderr[-3000:])
    found = json.loads(done.stdout)
    return {tool["name"]: tool for tool in found["tools"]}, found["answers"]


def listed_name(listing: Listing, tool: Any) -> str:
    """A mounted server's tools have a prefix, which is found in the name of its variable."""
    prefixed = f"{tool.server.rpartition(':')[2].partition('_')[0]}_{tool.name}"
    return next((name for name in (prefixed, tool.name) if name in listing), "")


def is_as_listed(listing: Listing, tool: Any) -> bool:
    def essence(description: str, schema: Any) -> tuple[Any, ...]:
        return description.split(), set(schema["properties"]), set(schema.get("required", ()))

    real = listing.get(listed_name(listing, tool))
    own = essence(tool.description, tool.input_schema)
    return real is not None and essence(real["description"], real["inputSchema"]) == own


def sample(schema: Any, root: Any, depth: int = 0) -> Any:
    if "$ref" in schema:
        schema = root["$defs"][schema["$ref"].rpartition("/")[2]]
    if "anyOf" in schema:
        return sample(schema["anyOf"][0], root, depth)
    if "enum" in schema or "const" in schema:
        return schema["enum"][-1] if "enum" in schema else schema["const"]
    if (kind := schema.get("type")) == "array":
        return [sample(schema.get("items", {}), root, depth + 1)] if depth < 4 else []
    if kind == "object":
        needed = schema.get("required", ())
        return {name: sample(schema["properties"][name], root, depth + 1) for name in needed}
    if kind in SAMPLES:
        return schema.get("minimum", SAMPLES[kind])
    return next((text for text in TEXTS if re.search(schema.get("pattern", ""), text)), "")


def calls_of(proposal: Proposal, registry: api.Registry, listing: Listing) -> Iterator[Any]:
    """Pairs of an old call and the arguments of a new one that must do the same.

    For each case: what it needs; all that it takes; and null, then "", for all that it does not.
    """
    members = [registry.by_id[id] for id in proposal.spec.members]
    schemas = [listing[listed_name(listing, member)]["inputSchema"] for member in members]
    every = {name for schema in schemas for name in schema["properties"]}
    for member, schema in zip(members, schemas, strict=True):
        full = {name: sample(own, schema) for name, own in schema["properties"].items()}
        least = {name: full[name] for name in schema.get("required", ())}
        blanks = [dict.fromkeys(every - full.keys(), blank) for blank in (None, "")]
        for old, extra in ((least, {}), (full, {}), *((least, blank) for blank in blanks)):
            new = {"case": proposal.spec.cases[member.id], **old, **extra}
            yield (listed_name(listing, member), old), new


def try_merges(
    registry: api.Registry, proposals: list[Proposal], listing: Listing, ask: Ask
) -> tuple[int, int, int, Listing]:
    """How many merges work; how many calls were compared, and reached a function; the new list."""
    pairs = [(p, *pair) for p in proposals for pair in calls_of(p, registry, listing)]
    _, before = ask([old for _, old, _ in pairs])
    changes = build(registry, proposals).changes
    for path, blob in changes.after.items():
        (registry.tree.root / path).write_bytes(blob.data)
    after = api.load(registry.folder, kind="tool")
    listed, _ = ask([])
    names = {p.id: listed_name(listed, after.by_id[p.target]) for p in proposals}
    _, answers = ask([(names[p.id], new) for p, _, new in pairs])
    for path, blob in changes.before.items():
        file = registry.tree.root / path
        file.write_bytes(blob.data) if blob else file.unlink()
    failed = {p.id for p in proposals if not is_as_listed(listed, after.by_id[p.target])}
    for (proposal, old, new), was, now in zip(pairs, before, answers, strict=True):
        if was != now:
            print(f"{old} gave {was}\n{new} gave {now}")
            failed.add(proposal.id)
    reached = sum(bool(answer["reached"]) for answer in before)
    return len(proposals) - len(failed), len(pairs), reached, listed


def tokens(listing: Listing) -> int:
    keys = ("name", "description", "inputSchema")
    shown = [{key: tool[key] for key in keys} for tool in listing.values()]
    return estimate_tokens(json.dumps(shown, separators=(",", ":")))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("server")
    parser.add_argument("python")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        copy = shutil.copytree(arguments.folder, Path(scratch, "server"))
        stub(api.load(copy, kind="tool"))
        registry = api.load(copy, kind="tool")
        asking = partial(ask, arguments.python, arguments.server, copy)
        listing, _ = asking([])
        read = len({listed_name(listing, tool) for tool in registry.tools} - {""})
        exact = sum(is_as_listed(listing, tool) for tool in registry.tools)
        print(f"{read} of {len(listing)} tools read, {exact} as listed; {tokens(listing)} tokens.")
        survey = api.detect(registry)
        print(
            "\n| Merges | Offered | Work | Calls | Reach a function | Tools | Tokens | Blockers |"
        )
        print(f"|---|{'--:|' * 6}---|")
        parts = [part for found in survey.parts.values() for part in found]
        for title, offered, extra in (
            ("Proposed", list(survey.proposals.values()), []),
            ("Proposed and likely", list(survey.merges.values()), parts),
        ):
            free, taken = [], set()
            for proposal in (*offered, *extra):  # a likely cluster may overlap another
                if not proposal.blockers and taken.isdisjoint(proposal.spec.members):
                    free.append(proposal)
                    taken.update(proposal.spec.members)
            good, calls, reached, listed = try_merges(registry, free, listing, asking)
            causes = Counter(code for p in offered for code in {b.code for b in p.blockers})
            cells = (len(offered) + len(extra), good, calls, reached, len(listed), tokens(listed))
            print(f"| {title} | {' | '.join(map(str, cells))} | {dict(causes) or ''} |")


if __name__ == "__main__":
    main()
