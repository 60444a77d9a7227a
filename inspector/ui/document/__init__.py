"""Draws a `render.document` page, laying out only what is on screen."""
