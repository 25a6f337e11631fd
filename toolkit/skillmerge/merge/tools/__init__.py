"""Merging tools into one that branches on a `case` parameter."""

from skillmerge.merge.tools.building import build
from skillmerge.merge.tools.proposing import fit_together, propose
from skillmerge.merge.tools.resources import ResourceGroup, resource_groups

__all__ = ["ResourceGroup", "build", "fit_together", "propose", "resource_groups"]
