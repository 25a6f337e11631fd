"""Rewriting references to skills: what is proven is edited, and the rest is asked.

`finding` locates names, the readers in `formats` claim each place, `resolving` follows paths, and
`asking` turns claims into edits and questions. `repo` takes every file through those steps.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
