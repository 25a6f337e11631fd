"""What the members of a merge say, read closely enough to name and describe it."""
