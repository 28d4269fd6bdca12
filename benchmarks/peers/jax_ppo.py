"""PPO on gymnax's CartPole-v1 in the manner of PureJaxRL: the games and the updates are all compiled by JAX.

    python benchmarks/peers/jax_ppo.py [SETTINGS] [SEEDS]

It needs gymnax 1.1 and Optax. Actor and critic are separate networks, each with two tanh layers. These settings were
tried, on seeds 0 to 14 and one core:

    name       rate    games x steps  epochs x minibatches  width  median seconds to solve
    published  0.00025  4 x 128       4 x 4                 64     0.113
    eager      0.0025   4 x 128       4 x 4                 64     0.094
    wide       0.005   16 x 32        4 x 2                 64     0.082
    small      0.01    16 x 32        4 x 2                 32     0.052

Every update is a checkpoint, and it is scored by its most likely action. That policy balances the pole long before the
sampled one does, so compare only with times that were measured in the same way.
"""

import functools
import math
import statistics
import sys
import time
from typing import NamedTuple

import gymnax
import jax
import jax.numpy as jnp
import optax

SOLVED, SCORING_GAMES = 475, 100
MOST_STEPS = 500_000  # The learning rate falls to 0 over this many.
DISCOUNT, TRACE_DECAY, CLIP, ENTROPY_WEIGHT, VALUE_WEIGHT, LARGEST_GRADIENT = 0.99, 0.95, 0.2, 0.01, 0.5, 0.5


class Settings(NamedTuple):
    """The defaults, like the constants above, are PureJaxRL's published ones."""

    rate: float = 2.5e-4
    games: int = 4
    steps: int = 128
    epochs: int = 4
    minibatches: int = 4
    width: int = 64


SETTINGS = {
    "published": Settings(),
    "eager": Settings(rate=2.5e-3),
    "wide": Settings(rate=5e-3, games=16, steps=32, minibatches=2),
    "small": Settings(rate=1e-2, games=16, steps=32, minibatches=2, width=32),
}
FASTEST = "small"
ENV, RULES = gymnax.make("CartPole-v1")
reset_all, step_all = jax.vmap(lambda key: ENV.reset(key, RULES)), jax.vmap(lambda *given: ENV.step(*given, RULES))


def new_network(key, width, outputs, last_gain):
    shapes, gains = [(4, width), (width, width), (width, outputs)], [2**0.5, 2**0.5, last_gain]
    return [
        (jax.nn.initializers.orthogonal(gain)(own, shape), jnp.zeros(shape[1]))
        for own, shape, gain in zip(jax.random.split(key, 3), shapes, gains, strict=True)
    ]


def forward(network, inputs):
    for weights, biases in network[:-1]:
        inputs = jnp.tanh(inputs @ weights + biases)
    return inputs @ network[-1][0] + network[-1][1]


def chosen(log_chances, actions):
    return jnp.take_along_axis(log_chances, actions[..., None], -1)[..., 0]


def loss(networks, seen, actions, old_log_chances, old_values, advantages):
    actor, critic = networks
    log_chances, values = jax.nn.log_softmax(forward(actor, seen)), forward(critic, seen)[:, 0]
    targets, nearby = old_values + advantages, old_values + (values - old_values).clip(-CLIP, CLIP)
    value_loss = jnp.maximum((values - targets) ** 2, (nearby - targets) ** 2).mean() / 2
    ratios = jnp.exp(chosen(log_chances, actions) - old_log_chances)
    advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
    gain = jnp.minimum(ratios * advantages, ratios.clip(1 - CLIP, 1 + CLIP) * advantages).mean()
    entropy = -(jnp.exp(log_chances) * log_chances).sum(-1).mean()
    return VALUE_WEIGHT * value_loss - gain - ENTROPY_WEIGHT * entropy


@functools.cache
def learner(settings):
    """Two compiled functions: one gives the state that training starts from, and one advances it by an update."""
    batch = settings.games * settings.steps
    schedule = optax.linear_schedule(settings.rate, 0, MOST_STEPS // batch * settings.epochs * settings.minibatches)
    optimiser = optax.chain(optax.clip_by_global_norm(LARGEST_GRADIENT), optax.adam(schedule, eps=1e-5))

    def begin(key):
        key, for_actor, for_critic, for_games = jax.random.split(key, 4)
        networks = new_network(for_actor, settings.width, 2, 0.01), new_network(for_critic, settings.width, 1, 1.0)
        return networks, optimiser.init(networks), reset_all(jax.random.split(for_games, settings.games)), key

    def update(state):
        (actor, critic), moments, playing, key = state
        key, for_play, for_order = jax.random.split(key, 3)

        def play(playing, key):
            (seen, games), keys = playing, jax.random.split(key, settings.games + 1)
            log_chances = jax.nn.log_softmax(forward(actor, seen))
            actions = jax.random.categorical(keys[0], log_chances)
            after, games, rewards, fell, timed_out, _ = step_all(keys[1:], games, actions)
            return (after, games), (seen, actions, chosen(log_chances, actions), rewards, ~(fell | timed_out))

        playing, played = jax.lax.scan(play, playing, jax.random.split(for_play, settings.steps))
        seen, actions, log_chances, rewards, goes_on = played
        values = forward(critic, jnp.concatenate([seen, playing[0][None]]))[..., 0]
        errors = rewards + DISCOUNT * goes_on * values[1:] - values[:-1]

        def look_back(later, moment):
            advantage = moment[0] + DISCOUNT * TRACE_DECAY * moment[1] * later
            return advantage, advantage

        _, advantages = jax.lax.scan(look_back, jnp.zeros(settings.games), (errors, goes_on), reverse=True)
        columns = [
            part.reshape(batch, *part.shape[2:]) for part in (seen, actions, log_chances, values[:-1], advantages)
        ]

        def descend(learning, rows):
            networks, moments = learning
            change, moments = optimiser.update(jax.grad(loss)(networks, *(part[rows] for part in columns)), moments)
            return (optax.apply_updates(networks, change), moments), None

        orders = jax.vmap(lambda key: jax.random.permutation(key, batch))(jax.random.split(for_order, settings.epochs))
        learned, _ = jax.lax.scan(
            descend, ((actor, critic), moments), orders.reshape(-1, batch // settings.minibatches)
        )
        return *learned, playing, key

    begin = jax.jit(begin)
    return begin, jax.jit(update).lower(begin(jax.random.key(0))).compile()


@jax.jit
def mean_score(actor, key):
    """Over fresh games, with exploration off."""

    def play(playing, _):
        seen, games, alive = playing
        seen, games, _, fell, _, _ = step_all(keys, games, forward(actor, seen).argmax(-1))
        return (seen, games, alive & ~fell), alive.mean()

    keys = jax.random.split(key, SCORING_GAMES)
    start = *reset_all(keys), jnp.ones(SCORING_GAMES, bool)
    return jax.lax.scan(play, start, length=RULES.max_steps_in_episode)[1].sum()


def seconds_to_solve(seed: int, settings: Settings = SETTINGS[FASTEST]) -> float:
    """Training time, without compiling or scoring, up to the first network that solves the game; or infinity."""
    begin, update = learner(settings)
    for_training, for_scoring = jax.random.split(jax.random.key(seed))
    state, seconds = jax.block_until_ready(begin(for_training)), 0.0
    jax.block_until_ready(update(state))  # The first call of a compiled function does some set-up.
    updates_left = MOST_STEPS // (settings.games * settings.steps)
    while updates_left:
        # Several updates run back to back, so that scoring does not keep emptying the processor's caches.
        checkpoints, began = [], time.perf_counter() - seconds
        for _ in range(min(updates_left, 20)):
            state = jax.block_until_ready(update(state))
            checkpoints.append((seconds := time.perf_counter() - began, state[0][0]))
        for reached, actor in checkpoints:
            updates_left -= 1
            if mean_score(actor, jax.random.fold_in(for_scoring, updates_left)) >= SOLVED:
                return reached
    return math.inf


if __name__ == "__main__":
    name, seeds = [*sys.argv[1:], *(FASTEST, 5)[len(sys.argv) - 1 :]]
    times = [seconds_to_solve(seed, SETTINGS[name]) for seed in range(int(seeds))]
    print(f"{name}: median {statistics.median(times):.3f} s, of", *(f"{seconds:.3f}" for seconds in times))
