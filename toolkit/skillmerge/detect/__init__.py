"""Which skills or tools collide, and which of those do one job."""

import lazy_loader

# `are_duplicates` serves commands that never need numpy.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
