"""A read-only MCP client: it connects, lists and disconnects."""
