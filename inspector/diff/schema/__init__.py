"""What differs between two schemas, and whether it can fail a caller."""
