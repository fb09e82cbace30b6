"""C-GMVAE's loss, against the same written row by row with torch's distributions."""

import pytest
import torch
from torch.distributions import Normal
from torch.nn import functional

from ncem_bench.models.baselines.c_gmvae import GaussianMixtureVAE, warm_restart


def test_the_loss_is_the_weighted_sum_of_its_three_terms():
    torch.manual_seed(0)
    net, X = GaussianMixtureVAE(4, 3, 5, 8, 0.0), torch.randn(4, 4)
    Y = torch.tensor([[1.0, 0, 0], [1, 1, 0], [0, 0, 0], [1, 1, 1]])
    torch.manual_seed(1)
    noise = torch.randn(3, 4, 5)
    m, r = net.label_encoder(net.embed(torch.eye(3))).chunk(2, dim=1)

    def logits(x, z):
        e = functional.leaky_relu(net.decoder_output(net.decoder_input(torch.cat([x, z])).relu()))
        return e / e.norm() @ net.embed.weight

    def entropy(s, y):
        return functional.binary_cross_entropy(s.sigmoid(), y, reduction="sum")

    total = 0
    for x, y, draws in zip(X, Y, noise.unbind(1), strict=True):
        mean, v = net.feature_encoder(x).chunk(2)
        z1, z2, z3 = mean + (v / 2).exp() * draws
        total += 0.5 * (entropy(logits(x, z1), y) + entropy(logits(x, z2), y))
        if y.any():
            z0 = m[y == 1].mean(0)
            mixture = Normal(m, (r / 2).exp()).log_prob(z3).sum(1).exp()[y == 1].mean()
            total += 0.5 * entropy(logits(x, z0), y)
            total += 6 * (Normal(mean, (v / 2).exp()).log_prob(z3).sum() - mixture.log())
            total -= sum(logits(x, z).softmax(0).log()[y == 1].mean() for z in (z0, z1)) / 2
    torch.manual_seed(1)
    torch.testing.assert_close(net.training_loss(X, Y), total / 4)


def test_the_rate_falls_to_a_tenth_and_restarts_once():
    assert [warm_restart(epoch, 90) for epoch in (0, 25, 50, 100)] == pytest.approx([1, 0.55, 1, 0.55])
    assert warm_restart(49, 90) == pytest.approx(0.1, abs=0.001)
