"""The seeds of a campaign's runs."""

import numpy as np


def derive_seed(campaign_seed: int, key: str) -> int:
    """Return the seed for `key`: at least 2³², above those of the app and the shipped liquids."""
    rng = np.random.default_rng([campaign_seed, *key.encode()])
    return int(rng.integers(2**32, 2**53))
