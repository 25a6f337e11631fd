"""Merging tools into one that branches on a `case` parameter."""

from skillmerge.merge.tools.building import build
from skillmerge.merge.tools.proposing import propose

__all__ = ["build", "propose"]
