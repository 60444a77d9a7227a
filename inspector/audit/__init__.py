"""Checks, token counts and search over what servers expose."""
