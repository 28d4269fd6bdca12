"""Learning from labelled examples, one algorithm a file."""
