"""The reinforcement methods, by name."""

import importlib

from outplay.reinforcement.trainer import Reinforcement

LEARNERS = {"q": "QLearning", "td": "TemporalDifference", "dqn": "DeepQ", "ppo": "PPO"}  # In modules of these names.


def learner_named(name: str) -> type[Reinforcement]:
    return getattr(importlib.import_module(f"outplay.reinforcement.{name}"), LEARNERS[name])
