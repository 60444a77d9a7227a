"""Snapshot files, stored versions and the differences between them."""
