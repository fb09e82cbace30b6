"""Check that a restored model's arrays fit together, since the compiled kernels trust their shapes."""

from typing import Any

import numpy as np


def check_shapes(model: Any) -> None:
    """Raise ValueError unless one estimator's arrays agree with its counts of features and labels."""
    state = vars(model)
    if "n_labels_" not in state:
        return
    features, labels = state["n_features_in_"], state["n_labels_"]
    sound = []
    for links in [*state.get("chains_", []), *([state["links_"]] if "links_" in state else [])]:
        if not isinstance(links, list):
            sound += [links.feature_weights.shape == (features, labels), links.intercepts.shape == (labels,)]
            sound += [
                links.label_weights.shape
                == (labels if "orders_" in state or "graph_" in state else 0, labels)
            ]
    sound += [np.array_equal(np.sort(order), np.arange(labels)) for order in state.get("orders_", [])]
    if "centres_" in state:
        centres = state["centres_"]
        sound += (
            [len(part) == features for part in centres]
            if isinstance(centres, list)
            else [centres.shape[1] == features]
        )
    if "coupling_" in state:
        for matrices, biases, coupling in state.get("members_") or [
            (state["coefs_"], state["intercepts_"], state["coupling_"])
        ]:
            sizes = [features, *(len(bias) for bias in biases)]
            sound += [
                matrix.shape == tuple(sizes[depth : depth + 2]) for depth, matrix in enumerate(matrices)
            ]
            sound += [len(matrices) == len(biases), sizes[-1] == labels + coupling.shape[1]]
            sound += [len(coupling) == (labels if hasattr(model, "sample_labels") else 0)]
        scaler = state["scaler_"]
        sound += [scaler.offset.shape == scaler.scale.shape == (features,)]
    if state.get("origin_") is not None:
        sound += [state["origin_"].shape == (features,)]
    if not all(sound):
        raise ValueError(f"the arrays of its {type(model).__name__} do not fit together")
