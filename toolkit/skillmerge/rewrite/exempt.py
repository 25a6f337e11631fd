from skillmerge.registry.tree import Tree
from skillmerge.rewrite.repo import is_record


def record_reason(tree: Tree, path: str, data: bytes) -> bool:
    return is_record(tree, path)
