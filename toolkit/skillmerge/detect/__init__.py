"""Which skills or tools collide, and which of those do one job."""

from skillmerge.detect.collisions import find_collisions

__all__ = ["find_collisions"]
