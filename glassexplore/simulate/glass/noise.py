"""Gaussian noise from a counter: a function of seed, step and particle, in loops that vectorise."""

import math

import numpy as np

from glassexplore.support.jit import kernel

f32, u32, u64 = np.float32, np.uint32, np.uint64


@kernel
def _hash32(bits: np.uint32) -> np.uint32:
    bits = u32(u32(bits ^ (bits >> u32(16))) * u32(0x21F0AAAD))
    bits = u32(u32(bits ^ (bits >> u32(15))) * u32(0x735A2D97))
    return u32(bits ^ (bits >> u32(15)))


@kernel
def _hash64(bits: np.uint64) -> np.uint64:
    bits = (bits ^ (bits >> u64(30))) * u64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> u64(27))) * u64(0x94D049BB133111EB)
    return bits ^ (bits >> u64(31))


@kernel
def _log(value: np.float32) -> np.float32:
    """Return the natural logarithm to 2e-7. `np.log` would prevent vectorization."""
    bits = f32(value).view(np.int32)
    exponent = np.int32(np.int32(bits - 0x3F3504F3) >> 23)  # leaves a mantissa within √2 of 1
    mantissa = np.int32(bits - (exponent << 23)).view(f32)
    z = (mantissa - f32(1)) / (mantissa + f32(1))
    z2 = z * z
    series = z * (f32(2) + z2 * (f32(2 / 3) + z2 * (f32(2 / 5) + z2 * f32(2 / 7))))
    return f32(exponent) * f32(math.log(2)) + series


@kernel
def compute_cos_sin(turns: np.float32) -> tuple[np.float32, np.float32]:
    """Return the cosine and sine, to 1e-5, of an angle of -0.5 to 0.5 `turns`."""
    half = turns * f32(math.pi)
    h2 = half * half
    tail = f32(1 / 120) + h2 * (f32(-1 / 5040) + h2 * f32(1 / 370_000))
    sine = half * (f32(1) + h2 * (f32(-1 / 6) + h2 * tail))
    tail = f32(1 / 24) + h2 * (f32(-1 / 720) + h2 * (f32(1 / 40320) - h2 * f32(1 / 3_690_000)))
    cosine = f32(1) + h2 * (f32(-1 / 2) + h2 * tail)
    return cosine * cosine - sine * sine, f32(2) * sine * cosine


@kernel
def fill_gaussian(
    seed: np.uint64, counter: int, ids: np.ndarray, first: np.ndarray, second: np.ndarray
) -> None:
    """Fill `first` and `second` with independent standard normals for uint32 `ids` (Box-Muller)."""
    key = _hash64(_hash64(seed) + u64(counter) * u64(0x9E3779B97F4A7C15))
    low, high = u32(key), u32(key >> u64(32))
    # Three short loops run faster than one with a long chain of dependent instructions.
    for k in range(len(ids)):
        bits = _hash32(u32(_hash32(u32(ids[k] + low)) ^ high))
        first[k] = (f32(np.int32(bits >> u32(1))) + f32(0.5)) * f32(2.0**-31)
        second[k] = f32(np.int32(_hash32(u32(bits + low)))) * f32(2.0**-32)
    for k in range(len(ids)):
        first[k] = np.sqrt(f32(-2) * _log(first[k]))
    for k in range(len(ids)):
        radius, (cosine, sine) = first[k], compute_cos_sin(second[k])
        first[k], second[k] = radius * cosine, radius * sine
