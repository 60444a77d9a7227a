"""Plumbing that knows nothing of MCP: errors, limits, folders and safe writes."""
