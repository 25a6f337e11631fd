"""The gate: rules that turn a registry into findings."""
