"""M2H Inspector shows what MCP servers expose, the way a client receives it."""

__version__ = "0.2.0"
