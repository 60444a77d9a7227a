"""The window's lists, which paint only the rows in view."""
