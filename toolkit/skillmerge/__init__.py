"""Find agent skills and MCP tools that collide, and merge them. The library is `skillmerge.api`."""
