"""Every estimator, small enough to be fitted in a moment."""

from sklearn.base import clone
from torch import nn

import ncem_bench as nb


class Net(nn.Sequential):
    def __init__(self, n_features, n_labels, width=32):
        super().__init__(nn.Linear(n_features, width), nn.ReLU(), nn.Dropout(0.1), nn.Linear(width, n_labels))


QUICK = [
    nb.NCEM((16,), 8, max_epochs=20, pretrain_epochs=2, n_chains=2, n_gibbs_steps=20),
    nb.CRBM(8, max_epochs=20, n_chains=2, n_gibbs_steps=20),
    nb.NNet((16,), 8, max_epochs=20, pretrain_epochs=2),
    nb.ECC(3),
    nb.LEAD(),
    nb.LIFT(),
    nb.BRLogistic(),
    nb.KernelRidge(),
    nb.MLkNN(),
    nb.RAkEL(),
    nb.Forest(30),
    nb.PMLNI(),
    nb.DBM(
        (16, 16),
        8,
        max_epochs=15,
        pretrain_epochs=2,
        batch_size=30,
        learning_rate=0.15,
        mean_field_steps=2,
        n_chains=2,
        n_gibbs_steps=20,
    ),
    nb.CGMVAE(4, 128, stop_epoch=15, batch_size=32, learning_rate=0.005, dropout=0.1),
    nb.ExactNCEM((32,), n_members=2, input_dropout=0.1, stop_epoch=15),
    nb.MLP((32,), n_members=2, input_dropout=0.1, stop_epoch=25, second_stage=False),
    # With these values the loss is calibrated, as some tests expect.
    nb.LossMLP(
        (32,),
        loss="asymmetric",
        loss_params={"gamma_negative": 0, "margin": 0},
        n_members=1,
        input_dropout=0.1,
        stop_epoch=25,
    ),
]
_BRIEF = {"max_epochs": 2, "stop_epoch": 2, "batch_size": 120, "n_gibbs_steps": 3, "n_estimators": 4}


def barely_trained(model):
    """A copy that takes only a few steps, for a test that does not depend on how much it learns."""
    return clone(model).set_params(**{name: _BRIEF[name] for name in _BRIEF.keys() & model.get_params()})
