"""What a merged JSON tool remembers: the definition that each of its cases stands for."""

import posixpath
from collections.abc import Mapping
from typing import Any

from skillmerge.errors import SkillmergeError
from skillmerge.model import Tool

VERSION = 1
META_KEY = "skillmerge/merged"  # in an MCP tool's `_meta`
_SIDECAR_SUFFIX = ".merged.json"

Cases = Mapping[str, Mapping[str, Any]]  # a case's name to its former definition


def sidecar_path(path: str) -> str:
    """Where the cases are kept for Anthropic and OpenAI tools, whose APIs refuse unknown keys."""
    return posixpath.splitext(path)[0] + _SIDECAR_SUFFIX


def check_version(version: Any, what: str) -> None:
    if version != VERSION:
        cause = f"{what} has format version {version!r}, and this skillmerge reads {VERSION}"
        raise SkillmergeError(cause, remedy="Upgrade skillmerge.")


def case_record(cases: Cases) -> dict[str, Any]:
    return {"version": VERSION, "cases": cases}


def read_record(record: Any, name: str) -> Cases:
    what = f"The map of cases of '{name}'"
    if isinstance(record, dict):
        check_version(record.get("version"), what)
        cases = record.get("cases")
        if isinstance(cases, dict) and all(isinstance(case, dict) for case in cases.values()):
            return cases
    raise SkillmergeError(f"{what} is damaged", remedy="Restore it from version control.")


def former_tools(tool: Tool) -> dict[str, Tool]:
    """The tools that were merged into this one, by case."""
    cases: Mapping[str, Tool | None] = getattr(tool, "cases", {})
    return {case: former for case, former in cases.items() if former}
