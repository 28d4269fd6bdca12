"""Reinforcement learning: one algorithm a file, on top of actors that play and record games."""
