"""Tools in Python source, read with LibCST. None of the source is ever run."""
