"""JAX on a GPU: our tuned Snake, and pgx's Connect 4. Each gives its best steps a second, and the batch for that."""

import functools
import sys
import time

import jax
import jax.numpy as jnp
import numpy as np

SNAKE_BATCHES = (32_768, 16), (131_072, 16), (131_072, 64), (524_288, 32)  # Lanes, and moves between refills.
CONNECT4_BATCHES = 16_384, 131_072, 1_048_576
GAMES_FOR_A_LANE, MOVES = 16, 256


def best_rate(count_steps, *arguments):
    compiled, rates = jax.jit(count_steps).lower(*arguments).compile(), []
    for _ in range(2):
        began = time.perf_counter()
        steps = float(compiled(*arguments))
        rates.append(steps / (time.perf_counter() - began))
    return max(rates)


def snake_speed(folder, agent):
    """It plays mutated copies of our agent, as a late generation would."""
    sys.path.append(str(folder))
    import snake_jax

    rng, tried = np.random.default_rng(0), []
    genome = np.concatenate([part.T.ravel() for layer in agent.layout.unflatten(agent.weights) for part in layer])
    for lanes, burst in SNAKE_BATCHES:
        shape = lanes * GAMES_FOR_A_LANE // 64, len(genome)
        genomes = (genome + (rng.random(shape) < 0.05) * rng.normal(0, 0.4, shape)).astype("f4")
        seeds = rng.integers(2**32, size=(len(genomes), 64), dtype="u4")

        def count_steps(genomes, seeds, lanes=lanes, burst=burst):
            return snake_jax.play(genomes, seeds, lanes, burst)[1].astype(jnp.float32).sum()

        tried.append(
            (best_rate(count_steps, jnp.asarray(genomes), jnp.asarray(seeds)), f"{lanes:,} lanes, bursts of {burst}")
        )
        print(tried[-1], file=sys.stderr)
    return max(tried)


def connect4_speed():
    """Finished games restart at once, so every step is live. Observations are unused, and XLA may drop them."""
    import pgx
    from pgx.experimental import auto_reset

    env = pgx.make("connect_four")
    step = jax.vmap(auto_reset(env.step, env.init))

    def count_steps(batch, key):
        def move(state, key):
            choosing, stepping = jax.random.split(key)
            actions = jax.random.categorical(choosing, jnp.where(state.legal_action_mask, 0, -jnp.inf))
            state = step(state, actions, jax.random.split(stepping, batch))
            return state, state.terminated.sum()

        first = jax.vmap(env.init)(jax.random.split(key, batch))
        _, endings = jax.lax.scan(move, first, jax.random.split(key, MOVES))
        return jnp.where(endings.sum() > 0, float(batch * MOVES), 0)

    tried = [
        (best_rate(functools.partial(count_steps, batch), jax.random.key(0)), f"{batch:,} games")
        for batch in CONNECT4_BATCHES
    ]
    print(tried, file=sys.stderr)
    return max(tried)
