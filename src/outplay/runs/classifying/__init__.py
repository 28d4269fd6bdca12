"""Learning from labelled examples, through the one training loop."""
