"""Files that are never edited, whatever they name."""

import posixpath
import re
from functools import lru_cache

from skillmerge.errors import SkillmergeError
from skillmerge.limits import MAX_SKILL_BYTES
from skillmerge.paths import ancestors, is_within
from skillmerge.registry.frontmatter import parse_frontmatter, split_document
from skillmerge.registry.packaging import signature_in
from skillmerge.registry.skill_file import metadata_of
from skillmerge.registry.tree import Tree
from skillmerge.text import decode

REQUESTS = "in labelled requests, where it tells the cases apart"
LOG = "in a log"

_OWN_RECORD = re.compile(
    rb"(?:\xef\xbb\xbf)?(?:\s*+(?:#.*|---))*+\s*+skillmerge-(?:plan|baseline):"
)
_CHANGELOG = re.compile(
    r"(?i)(?:^|/)(?:change-?log|changes|history|news|versions|release[-_]?notes|releases)"
    r"(?:[._-](?:v?\d[\d.x]*|[a-z]{2}|archive|old))?(?:\.(?:mdx?|markdown|rst|txt|adoc))?$"
    r"|(?:^|/)(?:\.changeset|changelog(?:s|\.d)?)/"
)
_FIXTURE = re.compile(
    r"(?i)(?:^|/)(?:_*(?:test[-_]?)?fixtures?_*|test[-_]?data|__snapshots__|golden|evals?/files)/"
    r"|\.snap$"
)
_LOG = re.compile(r"(?i)\.log$|(?:^|[/_.-])(?:usage|logs?)(?:[_.-][^/]*)?\.(?:jsonl|ndjson|csv)$")
_REQUEST_FILES = (".jsonl", ".ndjson", ".csv", ".tsv")
_EXPECTED = re.compile(rb"""(?im)"expected"\s*:|(?:^|[,;\t])"?expected"? *(?:[,;\t]|\r?$)""")


def is_not_read(path: str, data: bytes) -> bool:
    """Whether the file's names are meant to stay, so that they are not even listed."""
    return posixpath.basename(path) == "CODEOWNERS" or bool(_OWN_RECORD.match(data))


def record_reason(tree: Tree, path: str, data: bytes, registry: str = "") -> str:
    """What kind of record the file is, if rewriting it would falsify it."""
    lower = path.lower()
    if lower.endswith((".patch", ".diff")):
        return "in a saved patch"
    if lower.endswith(_REQUEST_FILES) and _EXPECTED.search(data):
        return REQUESTS
    if _LOG.search(path):
        return LOG
    start = len(registry) if is_within(path, registry) else 0
    for pattern, reason in ((_FIXTURE, "in a test fixture"), (_CHANGELOG, "in a changelog")):
        for found in pattern.finditer(path, start):
            if f"{path[: found.end()]}SKILL.md" not in tree.files:  # a skill may have such a name
                return reason
    return ""


def sealed_reason(tree: Tree, path: str) -> str:
    """Why the skill that holds `path` must not be edited, if it must not."""
    for folder in ancestors(posixpath.dirname(path)):
        for name in ("SKILL.md", "skill.md", "SKILL.MD"):
            file = posixpath.join(folder, name)
            if file in tree.files:
                return _seal(tree, folder, file)
    return ""


@lru_cache(maxsize=8)  # files come in order, so one skill's are together
def _seal(tree: Tree, folder: str, file: str) -> str:
    if signature_in(tree, folder):
        return "in a signed skill"
    return "in a generated skill" if _is_generated(tree, file) else ""


def _is_generated(tree: Tree, file: str) -> bool:
    try:
        data = tree.read(file, MAX_SKILL_BYTES)
        document = split_document(decode(data)) if b"generator" in data else None
        return bool(document and "generator" in metadata_of(parse_frontmatter(document.yaml)[0]))
    except SkillmergeError:
        return False
