"""A seeded table of short documents with tags."""

import numpy as np
import pandas as pd

WORDS = {
    "land": ["field", "hill", "🌳"],
    "sea": ["wave", "naïve tide", "海"],
    "sky": ["cloud", '"star"', "sun,\nmoon"],
}


def make_posts(rows, seed=0):
    rng, posts = np.random.default_rng(seed), []
    for row in range(rows):
        tags = [tag for tag in WORDS if rng.random() < 0.4]
        words = [rng.choice(WORDS[tag]) for tag in WORDS if rng.random() < (0.9 if tag in tags else 0.1)]
        words += [f"word{n}" for n in rng.integers(40, size=4)]
        posts.append((f"{row:05}", " ".join(rng.permutation(words)), "|".join(tags)))
    return pd.DataFrame(posts, columns=["id", "body", "tags"])
