"""Gymnasium and PettingZoo environments as games. `runs.environments` goes the other way."""
