"""What the third column shows."""
