"""Merging tools into one that branches on a `case` parameter."""

from skillmerge.merge.tools.merging import build_tools, fit_together, propose
from skillmerge.merge.tools.resources import ResourceGroup, resource_groups

__all__ = ["ResourceGroup", "build_tools", "fit_together", "propose", "resource_groups"]
