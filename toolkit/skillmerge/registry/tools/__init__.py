"""Tool definitions, read from JSON, from Python source or from a live server."""

from skillmerge.registry.tools.files import former_tools
from skillmerge.registry.tools.read import file_of_tools, read_tools

__all__ = ["file_of_tools", "former_tools", "read_tools"]
