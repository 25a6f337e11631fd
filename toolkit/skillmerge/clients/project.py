"""What a repo holds for its clients: their folders, settings and commands."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass

from skillmerge.clients.known import CLAUDE, CLIENTS, COPILOT, GEMINI, OPENCODE, Client
from skillmerge.paths import ancestors
from skillmerge.registry import Registry

_COMMAND = re.compile(r"(?P<home>(?:.*/)?)commands?/(?P<name>[^/]+)\.(?P<kind>md|toml)")


@dataclass(frozen=True)
class Command:
    """A slash command that is a file of its own."""

    name: str
    path: str  # in the tree
    client: Client
    root: str  # the project or plugin that it belongs to


def roots_of(registry: Registry) -> list[str]:
    """The folders that may be a project or a plugin: those at or above a skill. Top first."""
    folders = {registry.prefix}
    for skill in registry.skills:
        folders.update(map(registry.tree_path, (skill.id, *skill.mirrors)))
    above = {parent for folder in folders for parent in ancestors(posixpath.dirname(folder))}
    return sorted(above | {registry.prefix})


def clients_at(registry: Registry, root: str) -> list[Client]:
    """Those that this very folder is laid out for."""
    return [
        client
        for client in CLIENTS.values()
        if any(registry.tree.exists(posixpath.join(root, mark)) for mark in client.marks)
    ]


def clients_in_use(registry: Registry) -> list[Client]:
    """Those that the repo is evidently laid out for. `.agents/skills` alone names none."""
    found = {client.id for root in roots_of(registry) for client in clients_at(registry, root)}
    return [client for client in CLIENTS.values() if client.id in found]


def settings_files(registry: Registry) -> dict[str, Client]:
    """Each client's settings anywhere in the tree, and personal ones that git ignores."""
    tree = registry.tree
    by_name = {name: client for client in CLIENTS.values() for name in client.settings}
    endings = tuple(f"/{name}" for name in by_name)
    paths = {path for path in tree.paths if f"/{path}".endswith(endings)}
    local = (posixpath.join(root, name) for root in roots_of(registry) for name in by_name)
    paths.update(path for path in local if path not in tree.overlay and tree.mode(path))
    return {
        path: next(client for name, client in by_name.items() if f"/{path}".endswith(f"/{name}"))
        for path in sorted(paths)
    }


def commands_of(registry: Registry) -> Iterator[Command]:
    """A project's commands and a plugin's, forwarders among them."""
    for path in registry.tree.paths:
        if "command" in path and (found := _COMMAND.fullmatch(path)):
            home = found["home"].rstrip("/")
            if owner := _owner_of(registry, home, found["kind"]):
                yield Command(found["name"], path, *owner)


def _owner_of(registry: Registry, home: str, kind: str) -> tuple[Client, str] | None:
    """The client that reads the commands in `home`, and their project or plugin."""
    above, folder = posixpath.split(home)
    readers = [GEMINI] if kind == "toml" else [CLAUDE, OPENCODE, COPILOT]
    for client in readers:
        if folder == f".{client.id}":
            return client, above
    manifests = ("gemini-extension.json",) if kind == "toml" else (".claude-plugin", "skills")
    if any(registry.tree.exists(posixpath.join(home, name)) for name in manifests):
        return readers[0], home
    return None


def names_to_avoid(registry: Registry) -> dict[str, str]:
    """Names that a new skill would shadow or be shadowed by, each with what has it."""
    names = {
        name: f"a built-in command of {client.name}"
        for client in reversed(CLIENTS.values())
        for name in client.built_in
    }
    return names | {c.name: f"the command {c.path}" for c in commands_of(registry)}
