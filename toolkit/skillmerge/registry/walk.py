from skillmerge.registry.tree import walk

__all__ = ["walk"]
