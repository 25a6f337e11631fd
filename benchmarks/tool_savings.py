"""How many tools and tokens are left of each catalogue after its merges.

python benchmarks/tool_savings.py REGISTRY...

Tokens are estimated, and counted on the registry as it reads back after the change.
"""

import argparse
from pathlib import Path

from skillmerge import api
from skillmerge.merge.planner import build
from skillmerge.text import estimate_tokens


def size(registry: api.Registry) -> str:
    tokens = sum(estimate_tokens(tool.resident) for tool in registry.tools)
    return f"{len(registry.tools)} | {tokens:,}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("registries", type=Path, nargs="+")
    print("| Catalogue | Tools | Tokens | After `--all` | Tokens | With likely merges | Tokens |")
    print(f"|---|{'--:|' * 6}")
    for path in parser.parse_args().registries:
        registry = api.load(path, kind="tool")
        survey = api.detect(registry)
        likely = [proposal for proposal in survey.likely.values() if not proposal.blockers]
        steps = (survey.ready, [*survey.ready, *likely])
        after = (api.after(registry, build(registry, merges)) for merges in steps)
        print(f"| {path.stem} | {' | '.join(map(size, (registry, *after)))} |", flush=True)


if __name__ == "__main__":
    main()
