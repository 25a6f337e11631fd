"""Print the plan for the agent's unattended nightly run, as JSON for the scheduler."""

import json
from pathlib import Path

REGISTRY = Path(__file__).resolve().parent.parent

SKILLS = [
    "loki-logs",
    "cloudwatch-logs",
    "qa-env-refresh",  # before the regression run starts
    "flaky-test-quarantine",
]

ERROR_SUMMARY = "skills/loki-logs/scripts/top_errors.py"
REPORT_TEMPLATE = "skills/weekly-sales-report/references/template.md"


def main() -> None:
    files = [ERROR_SUMMARY, REPORT_TEMPLATE]
    needed = files + [f"skills/{name}" for name in SKILLS]
    missing = [path for path in needed if not (REGISTRY / path).exists()]
    if missing:
        raise SystemExit(f"missing from the registry: {', '.join(missing)}")
    print(json.dumps({"skills": SKILLS, "files": files}, indent=2))


if __name__ == "__main__":
    main()
