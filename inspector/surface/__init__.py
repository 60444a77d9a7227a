"""What a server listed and how the run went, as immutable data."""
