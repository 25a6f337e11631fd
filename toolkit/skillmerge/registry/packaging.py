"""The files that skills are shipped with: plugin manifests and detached signatures."""

import json
import posixpath
from typing import Any

from skillmerge.errors import SkillmergeError
from skillmerge.limits import MAX_REFERRER_BYTES
from skillmerge.registry.tree import Tree
from skillmerge.text import decode


def is_manifest(path: str) -> bool:
    return path.endswith(("plugin.json", "marketplace.json"))


def read_object(tree: Tree, path: str) -> dict[str, Any]:
    """A JSON object, or an empty one: a broken file that names a member blocks as `unparsable`."""
    try:
        document = json.loads(decode(tree.read(path, MAX_REFERRER_BYTES)))
    except (SkillmergeError, ValueError, RecursionError):
        return {}
    return document if isinstance(document, dict) else {}


def signature_in(tree: Tree, folder: str) -> str:
    """The path of the signature directly in `folder`, or nothing."""
    signatures = (path for path in tree.under(folder) if path.endswith(".sig"))
    return next((path for path in signatures if posixpath.dirname(path) == folder), "")
