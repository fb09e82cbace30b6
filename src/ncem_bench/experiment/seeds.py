"""Seeds hashed from the experiment's seed and only the names that should matter."""

import hashlib


def derive_seed(seed: int, *names: str | int) -> int:
    return int.from_bytes(hashlib.sha256(repr((seed, *names)).encode()).digest()[:4]) >> 1
