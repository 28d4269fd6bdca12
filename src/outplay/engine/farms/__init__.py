"""Other processes that play for this one: on this machine, or on a Ray cluster."""
