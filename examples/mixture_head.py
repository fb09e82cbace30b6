"""MixtureHead on a small convolutional network: which digits are in a strip of three?"""

import torch
from sklearn.datasets import load_digits
from sklearn.metrics import f1_score
from torch import nn

from ncem_bench import MixtureHead

torch.manual_seed(0)
pixels, digits = (torch.tensor(part) for part in load_digits(return_X_y=True))
picks = torch.cat([torch.randint(1400, (2000, 3)), torch.randint(1400, len(digits), (500, 3))])
images = torch.cat(pixels.float().view(-1, 1, 8, 8)[picks].unbind(1), dim=3) / 16
Y = nn.functional.one_hot(digits[picks]).amax(1)
X_train, X_test, Y_train, Y_test = images[:2000], images[2000:], Y[:2000], Y[2000:]

layers = nn.Conv2d(1, 16, 3, padding=1), nn.ReLU(), nn.Conv2d(16, 64, 8, stride=8), nn.ReLU()
encoder = nn.Sequential(*layers, nn.AdaptiveMaxPool2d(1), nn.Flatten())
model = nn.Sequential(encoder, MixtureHead(64, 10, n_components=32).start_from(Y_train))
optimiser = torch.optim.Adam(model.parameters(), lr=0.01)
for _ in range(6):
    for rows in torch.randperm(len(X_train)).split(50):
        loss = -model(X_train[rows]).log_prob(Y_train[rows]).mean()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()

print(f"micro-F1: {f1_score(Y_test, model(X_test).marginals() > 0.5, average='micro'):.3f}")
