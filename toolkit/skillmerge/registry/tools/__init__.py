"""Tool definitions, read from JSON, from Python source or from a live server."""

from skillmerge.registry.tools.cases import former_tools
from skillmerge.registry.tools.read import read_tools

__all__ = ["former_tools", "read_tools"]
