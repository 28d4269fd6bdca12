"""Networks: their layouts, and their forward and backward passes. Nothing here knows about games."""
