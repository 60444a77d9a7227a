"""The four displays of a description."""
