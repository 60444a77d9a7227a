"""Text for people, as plain data with no Qt."""
