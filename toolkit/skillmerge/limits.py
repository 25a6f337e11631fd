"""Limits of size and nesting. Input past one is refused before work is spent on it."""

MEGABYTE = 1 << 20

MAX_SKILL_BYTES = 4 * MEGABYTE
MAX_FRONTMATTER_BYTES = 64 * 1024
MAX_SETTINGS_BYTES = 32 * MEGABYTE  # settings, plans, baselines, surfaces, tiers, CODEOWNERS
MAX_REFERRER_BYTES = 8 * MEGABYTE  # a file in which references are rewritten
MAX_DATA_BYTES = 256 * MEGABYTE  # bundled files, tool lists, requests, usage logs
MAX_NESTING = 64  # of YAML, JSON and folders
MAX_ALIAS_NODES = 100_000  # the values that YAML aliases may expand to
MAX_FILES = 2_000_000
MAX_FILES_AROUND = 5_000  # searched around a file of tools that is outside git
MAX_LINKED_FILES = 50_000  # behind one symlink or in one submodule
