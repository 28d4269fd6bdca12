"""Runs: the one training loop, and scoring, saving and showing agents."""
