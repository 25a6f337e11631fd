"""Record what a release stores: python record.py THAT_SKILLMERGE COMMIT.json"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path


def skill(name, description, body):
    return f"---\nname: {name}\ndescription: {description}\ntags: [oncall]\n---\n{body}\n"


LOKI = """\
# Loki

Run [the script](scripts/query.sh), as [the README](../../README.md) says.
For payments use the `splunk-logs` skill."""
SKILLS = {
    "README.md": "[Loki](skills/loki-logs/SKILL.md), [staging](skills/reset-staging/SKILL.md)\n",
    "CODEOWNERS": "* @all\n/skills/loki-logs/ @sre\n/skills/splunk-logs/ @pay\n",
    "agents/oncall.md": "---\nname: oncall\nskills: [loki-logs, splunk-logs]\n---\nHelp.\n",
    "skills/shared/common.sh": "echo shared\n",
    "skills/loki-logs/SKILL.md": skill(
        "loki-logs", "Search service logs in Loki for errors by request id.", LOKI
    ),
    "skills/loki-logs/scripts/query.sh": '. "$(dirname "$0")/../../shared/common.sh"\n',
    "skills/loki-logs/scripts/again.sh": "sh skills/loki-logs/scripts/query.sh\n",
    "skills/splunk-logs/SKILL.md": skill(
        "splunk-logs", "Search service logs in Splunk for errors by request id.", "Query Splunk."
    ),
    "skills/reset-staging/SKILL.md": skill(
        "reset-staging",
        "Reset the staging environment to clean seed data.",
        "Run `${CLAUDE_SKILL_DIR}/reset.sh $ARGUMENTS`.",
    ),
    "skills/reset-staging/reset.sh": "echo reset\n",
    "skills/reset-sandbox/SKILL.md": skill(
        "reset-sandbox", "Reset the sandbox environment to clean seed data.", "Drop the tables."
    ),
}
SERVER = '''\
from fastmcp import FastMCP

mcp = FastMCP("shop")


@mcp.tool
def get_order(id: str) -> str:
    """Look up an order by its id."""
    return f"order {id}"


@mcp.tool
def get_invoice(id: str) -> str:
    """Look up an invoice by its id."""
    return f"invoice {id}"
'''
ID = {"type": "object", "properties": {"id": {"type": "string"}}, "required": ["id"]}
TOOLS = [
    {"name": f"get_{noun}", "description": f"Look up an {noun} by its id.", "inputSchema": ID}
    for noun in ("order", "invoice")
]
USAGE = [{"session": f"s{n}", "turn": 0, "tool": "get_order"} for n in range(30)]
MERGE_SKILLS = "--merge loki-logs,splunk-logs --merge reset-staging,reset-sandbox"
MERGE_TOOLS = "--merge get_order,get_invoice --into get_record"
RUNS = {
    "merged skills": (SKILLS, f"apply . {MERGE_SKILLS} --into log-query --into env-reset"),
    "plan": (SKILLS, "plan . -o plan.yaml"),
    "baseline": (SKILLS, "check . --update-baseline"),
    "merged python tool": ({"server.py": SERVER}, f"apply server.py {MERGE_TOOLS}"),
    "merged json tool": ({"tools.json": json.dumps(TOOLS)}, f"apply tools.json {MERGE_TOOLS}"),
    "tiers": (
        {"tools.json": json.dumps(TOOLS), "usage.jsonl": "\n".join(map(json.dumps, USAGE))},
        "tier tools.json --usage usage.jsonl -o tiers.yaml",
    ),
}


def record(program, files, arguments):
    with tempfile.TemporaryDirectory() as root:
        for path, text in files.items():
            Path(root, path).parent.mkdir(parents=True, exist_ok=True)
            Path(root, path).write_text(text)
        subprocess.run([program, *arguments.split()], cwd=root, check=True)
        stored = sorted(path for path in Path(root).rglob("*") if path.is_file())
        after = {path.relative_to(root).as_posix(): path.read_text() for path in stored}
    return {"before": files, "command": arguments, "after": after}


if __name__ == "__main__":
    os.umask(0o022)
    runs = {name: record(sys.argv[1], *run) for name, run in RUNS.items()}
    Path(sys.argv[2]).write_text(json.dumps(runs, indent=1) + "\n")
