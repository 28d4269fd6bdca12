"""Rendering: a canvas as text or as an image, and charts."""
