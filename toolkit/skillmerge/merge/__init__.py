"""Planning merges and splits as verified change sets."""
