from skillmerge.registry.tools.json_tools import META_KEY

__all__ = ["META_KEY"]
