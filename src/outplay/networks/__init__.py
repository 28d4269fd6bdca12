"""Networks: their layouts and forward passes. Nothing here knows about games."""
