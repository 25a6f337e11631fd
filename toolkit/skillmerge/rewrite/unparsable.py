"""The files that would block a merge, found without rewriting anything."""

from collections.abc import Iterable

from skillmerge.errors import SkillmergeError
from skillmerge.registry.tree import Tree
from skillmerge.rewrite.exempt import is_not_read, record_reason, sealed_reason
from skillmerge.rewrite.renames import Unparsable
from skillmerge.rewrite.scan import NameScanner, as_text, searchable
from skillmerge.rewrite.syntax import names_at_risk, syntax_error, syntax_of


def find_unparsable(tree: Tree, names: Iterable[str]) -> tuple[Unparsable, ...]:
    """The JSON, YAML and Python files that name one of `names` and cannot be parsed."""
    names = set(names)
    if not names:
        return ()
    scanner = NameScanner(names)
    found = []
    for path in tree.paths:
        syntax = syntax_of(path)
        if syntax is None:
            continue
        try:
            blob = tree.blob(path)
        except SkillmergeError:
            continue  # a rewrite lists it as not searched
        data = searchable(path, blob.data)
        hits = [] if blob.is_link else scanner.hits(data)
        at_risk = names_at_risk(path, as_text(data), hits) if hits else ()
        if not at_risk or is_not_read(path, data) or record_reason(tree, path, data):
            continue
        if (error := syntax_error(syntax, blob.data)) and not sealed_reason(tree, path):
            found.append(Unparsable(path, at_risk, error))
    return tuple(found)
