"""Stable-Baselines3's PPO and DQN on Gymnasium's CartPole-v1, with the settings that RL Zoo tuned for it.

python benchmarks/peers/sb3.py ppo|dqn [SEED]
"""

import math
import sys
import time

import gymnasium
import numpy as np
import torch
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.env_util import make_vec_env

GAME, SOLVED, SCORING_GAMES = "CartPole-v1", 475, 100


def ppo(seed):
    """The model, and the steps that its schedules span."""
    model = PPO(
        "MlpPolicy",
        make_vec_env(GAME, 8, seed),
        n_steps=32,
        batch_size=256,
        n_epochs=20,
        gamma=0.98,
        gae_lambda=0.8,
        ent_coef=0.0,
        learning_rate=lambda remaining: 1e-3 * remaining,
        clip_range=lambda remaining: 0.2 * remaining,
        seed=seed,
        device="cpu",
    )
    return model, 100_000


def dqn(seed):
    model = DQN(
        "MlpPolicy",
        make_vec_env(GAME, 1, seed),
        learning_rate=2.3e-3,
        batch_size=64,
        buffer_size=100_000,
        learning_starts=1000,
        gamma=0.99,
        target_update_interval=10,
        train_freq=256,
        gradient_steps=128,
        exploration_fraction=0.16,
        exploration_final_eps=0.04,
        policy_kwargs={"net_arch": [256, 256]},
        seed=seed,
        device="cpu",
    )
    return model, 50_000


def mean_score(policy, seed):
    """Over fresh games, with exploration off."""
    games = gymnasium.make_vec(GAME, SCORING_GAMES)
    seen, alive, total = games.reset(seed=seed)[0], np.ones(SCORING_GAMES, bool), 0.0
    while alive.any():
        seen, rewards, fell, timed_out, _ = games.step(policy.predict(seen, deterministic=True)[0])
        total += rewards[alive].sum()
        alive &= ~(fell | timed_out)
    return total / SCORING_GAMES


class Stopwatch(BaseCallback):
    """Scores the network after each round of updates, with the clock stopped, and ends training once it solves."""

    def __init__(self, seed):
        super().__init__()
        self.seeds, self.seconds, self.solved = np.random.default_rng(seed), 0.0, False

    def _on_training_start(self):
        self.resumed = time.perf_counter()

    def _on_rollout_start(self):
        self.seconds += time.perf_counter() - self.resumed
        self.solved = mean_score(self.model.policy, int(self.seeds.integers(2**31))) >= SOLVED
        self.resumed = time.perf_counter()

    def _on_step(self):
        return not self.solved


def seconds_to_solve(seed: int, method: str = "ppo", threads: int = 1) -> float:
    """Training time up to the first network that solves the game, or infinity if none does within RL Zoo's steps."""
    torch.set_num_threads(threads)
    model, steps = {"ppo": ppo, "dqn": dqn}[method](seed)
    model.learn(steps, stopwatch := Stopwatch(seed))
    return stopwatch.seconds if stopwatch.solved else math.inf


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    print(f"{seconds_to_solve(int(sys.argv[2]) if sys.argv[2:] else 0, sys.argv[1]):.2f} s")
