"""From a file, a folder or a server to a registry of tools."""

import os
import posixpath
import re
import stat
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from skillmerge.errors import SkillmergeError
from skillmerge.model import Problem, Tool
from skillmerge.registry.catalogue import Registry
from skillmerge.registry.discover import exclusion
from skillmerge.registry.load import is_server
from skillmerge.registry.tools.address import LiveRegistry
from skillmerge.registry.tools.files import Files, Finding, Unread, Unsure
from skillmerge.registry.tools.json_file import looks_like_json_tools, read_json

_REGISTERS = re.compile(
    rb"^[ \t]*(?:@(?:[\w.]+\.)?(?:list_)?tools?\b|[\w.]+\.(?:add_)?tool\()|\bon_list_tools=",
    re.MULTILINE,
)
_VENDORED = frozenset({"node_modules", "site-packages"})


def read_tools(registry: Registry) -> Registry:
    """`registry` with the tools of its file, its folder or its server as entries."""
    if is_server(registry.source):
        from skillmerge.registry.tools.live import read_server

        live = LiveRegistry.of(registry)
        return _with_findings(live, read_server(live))
    if not registry.file:
        return _with_findings(registry, _without_exports(list(_read_folder(registry))))
    try:
        found = [(registry.file, f) for f in _read_file(Files(registry), registry.file, named=True)]
    except SkillmergeError as error:
        raise SkillmergeError(error.cause, path=registry.source, remedy=error.remedy) from error
    if not any(isinstance(finding, Tool) for _, finding in found):
        said = [finding.message for _, finding in found if not isinstance(finding, Tool)]
        remedy = "Name MCP, Anthropic or OpenAI tool JSON, or an MCP server's Python source."
        cause = "Holds no tool definitions"
        raise SkillmergeError(cause, path=registry.source, remedy=said[0] if said else remedy)
    return _with_findings(registry, found)


def _read_file(files: Files, path: str, named: bool) -> Iterable[Finding]:
    if not path.lower().endswith(".py"):
        wanted = named or looks_like_json_tools(files.data(path))
        return read_json(files, path, named) if wanted else ()
    data = files.data(path)
    if not (named or _REGISTERS.search(data)):
        return ()
    from skillmerge.registry.tools.python.source import read_python

    return read_python(files, path)


def _read_folder(registry: Registry) -> Iterator[tuple[str, Finding]]:
    files, excluded = Files(registry), exclusion(registry)
    for tree_path in registry.tree.under(registry.prefix):
        if posixpath.splitext(tree_path)[1].lower() not in (".json", ".py") or excluded(tree_path):
            continue
        path = registry.registry_path(tree_path)
        if _VENDORED & set(path.split("/")):
            continue
        if not stat.S_ISREG(registry.tree.mode(tree_path)):
            yield from ((path, finding) for finding in _behind_link(files, path))
            continue
        try:
            for finding in _read_file(files, path, named=False):
                if isinstance(finding, Tool):
                    finding = replace(finding, id=f"{path}:{finding.id}")
                yield path, finding
        except SkillmergeError as error:
            yield path, Unread(error.advice)


def _without_exports(findings: list[tuple[str, Finding]]) -> list[tuple[str, Finding]]:
    """What `tier --export` wrote beside its source would count each tool twice."""
    tools = [finding for _, finding in findings if isinstance(finding, Tool)]
    deferring = {tool.path for tool in tools if tool.definition.get("defer_loading")}
    defined = {n for t in tools if t.path not in deferring for n in (t.name, *t.former_names)}
    balance: Counter[str] = Counter()
    for tool in tools:
        balance[tool.path] += 1 if tool.name in defined else -1
    exports = {path for path in deferring if balance[path] > 0}
    note = Unsure("It repeats other files' tools with defer_loading, as an export: not counted.")
    kept = [(path, finding) for path, finding in findings if path not in exports]
    return kept + [(path, note) for path in sorted(exports)]


def _behind_link(files: Files, path: str) -> Iterator[Finding]:
    """A link within the folder is read as its target. One that leaves it must not be edited."""
    folder = files.registry.folder
    target = Path(os.path.realpath(folder / path))
    if target.is_file() and not target.is_relative_to(folder):
        with suppress(SkillmergeError):
            if any(isinstance(found, Tool) for found in _read_file(files, path, named=False)):
                yield Unsure("It links to tools outside the folder. Name it to read them.")


def _with_findings(registry: Registry, findings: Iterable[tuple[str, Finding]]) -> Registry:
    tools, problems, warnings = [], list(registry.problems), list(registry.warnings)
    seen: Counter[str] = Counter()
    for path, finding in findings:
        if not isinstance(finding, Tool):
            reported = warnings if isinstance(finding, Unsure) else problems
            reported.append(Problem(path, finding.message))
            continue
        seen[finding.id] += 1
        if seen[finding.id] > 1:
            finding = replace(finding, id=f"{finding.id}#{seen[finding.id]}")
            message = f"Another tool is named '{finding.name}' too, and is read as {finding.id}."
            warnings.append(Problem(path, message))
        tools.append(finding)
    return replace(
        registry,
        entries=tuple(sorted(tools, key=lambda tool: tool.id)),
        problems=tuple(problems),
        warnings=tuple(warnings),
    )
