"""Gusts: a seeded sum of plane waves that drift with the wind."""

from functools import lru_cache

import numpy as np

from clothsim.model.scene import World
from clothsim.physics.stages import layout
from clothsim.physics.tables.stability import Floats

_WAVELENGTHS = np.geomspace(0.5, 12, layout.GUST_COUNT)  # m

# Eddies beside a surface travel slower than the free stream.
_DRIFT = 0.6


@lru_cache(maxsize=8)
def _pattern(wind: tuple[float, float, float], seed: int) -> tuple[Floats, Floats, Floats]:
    """Wave vectors, amplitudes for a variation of 1 m/s, and phases."""
    random = np.random.default_rng(seed)
    downwind = np.array(wind) / (np.linalg.norm(wind) or 1)
    directions = downwind + 0.35 * random.normal(size=(layout.GUST_COUNT, 3))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    # Each wave swings across its own direction, so the air neither piles up nor thins out.
    swings = np.cross(directions, random.normal(size=directions.shape))
    # Kolmogorov's law: an eddy's speed grows as the cube root of its size.
    swings *= (_WAVELENGTHS ** (1 / 3) / np.linalg.norm(swings, axis=1))[:, None]
    swings *= np.sqrt(6 / np.square(swings).sum())
    waves = directions * (2 * np.pi / _WAVELENGTHS)[:, None]
    return waves, swings, random.uniform(0, 2 * np.pi, layout.GUST_COUNT)


def gust_table(world: World, time: float) -> Floats:
    """The `gusts` table at `time` seconds."""
    waves, swings, phases = _pattern(world.wind, world.seed)
    table = np.empty((layout.GUST_ROWS, layout.GUST_COUNT))
    table[layout.GUST_WAVE :][:3] = waves.T
    table[layout.GUST_AMPLITUDE :][:3] = swings.T * world.gusts * np.linalg.norm(world.wind)
    table[layout.GUST_PHASE] = (phases - waves @ world.wind * _DRIFT * time) % (2 * np.pi)
    return table
