"""Frozen records of what a server exposes and of a run."""
