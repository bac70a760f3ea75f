"""Random streams by name, so that changing one thing never moves another draw of the same seed."""

import zlib

import numpy as np


def stream(seed: int, what: str, *keys: int) -> np.random.Generator:
    """``keys`` tell apart the attempts or the frames of one thing."""
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(zlib.crc32(what.encode()), *keys)))


def offsets(seed: int, what: str, attempt: int, count: int) -> list[float]:
    """Draws in [-1, 1]."""
    return list(stream(seed, what, attempt).uniform(-1, 1, count).tolist())
