from skillmerge.registry.patterns import IgnoreRules, ignore_spec

__all__ = ["IgnoreRules", "ignore_spec"]
