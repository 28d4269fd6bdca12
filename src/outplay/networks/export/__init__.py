"""Networks as files that need no Outplay. `describing` makes a program of each layout, and a writer prints it."""
