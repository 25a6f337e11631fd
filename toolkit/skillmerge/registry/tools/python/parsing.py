from skillmerge.registry.tools.python.modules import parse

__all__ = ["parse"]
