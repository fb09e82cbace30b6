"""Predict the lower half of a digit from its upper half, and draw the mean beside samples.

python examples/digit_halves.py docs/figures/digit_halves.png
"""

import sys

import numpy as np
from matplotlib.figure import Figure

from ncem_bench import ExactNCEMRegressor, load_dataset

N_TRAINING, N_SHOWN, N_SAMPLES = 1500, 5, 6

data = load_dataset("digits-halves")
model = ExactNCEMRegressor(random_state=1).fit(data.X[:N_TRAINING], data.Y[:N_TRAINING])
tops, bottoms = data.X[N_TRAINING:], data.Y[N_TRAINING:]
samples = model.sample(tops, n_samples=50)
# The test rows about which the model is least sure.
shown = np.argsort(-samples.var(axis=1).sum(axis=1))[:N_SHOWN]

figure = Figure(figsize=(0.7 * (N_SAMPLES + 2), 0.75 * N_SHOWN), layout="constrained")
panels = figure.subplots(N_SHOWN, N_SAMPLES + 2, subplot_kw={"xticks": [], "yticks": []})
for row, line in zip(shown, panels, strict=True):
    halves = [bottoms[row], model.predict(tops[[row]])[0], *samples[row, :N_SAMPLES]]
    for axes, half in zip(line, halves, strict=True):
        axes.imshow(np.append(tops[row], half).reshape(8, 8), cmap="gray_r", vmin=0, vmax=16)
        axes.axhline(3.5, color="tab:orange", lw=0.6)
for axes, title in zip(panels[0], ["True", "Mean", *["Sample"] * N_SAMPLES], strict=True):
    axes.set_title(title, fontsize=9)
figure.savefig(sys.argv[1], dpi=130)
