"""Turning ordinary Python functions into cached machine code. Nothing here knows about games."""
