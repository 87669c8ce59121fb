from types import SimpleNamespace

import numpy as np
import pytest
from matplotlib import rc_context
from matplotlib.figure import Figure

import eigenmlp as em
from eigenmlp.engine.state import Curve, History
from eigenmlp.plot import save_training_plot

MEMBER = SimpleNamespace(
    loss_curve_=[3, 2, 1], validation_loss_curve_=[4, 3, 2], validation_scores_=[0.5, 0.7, 0.8]
)


def test_a_fitted_models_curve():
    X, y = em.make_dataset(rng=1)
    model = em.MLPClassifier((3,), random_state=0)
    for _ in range(3):
        model.partial_fit(X.T, y[0], classes=[0, 1])
    (line,) = em.plot_curves(model).lines
    assert list(line.get_xdata()) == [1, 2, 3]
    assert list(line.get_ydata()) == model.loss_curve_


def test_every_member_is_drawn_on_the_given_axes():
    ax = Figure().subplots()
    assert em.plot_curves(SimpleNamespace(estimators_=[MEMBER] * 3), ax) is ax
    losses, scores = ax.figure.axes
    assert (len(losses.lines), len(scores.lines), len(scores.get_legend().texts)) == (6, 3, 3)


def test_a_model_without_a_curve():
    with pytest.raises(ValueError, match=r"no loss curve.*lbfgs"):
        em.plot_curves(em.MLPRegressor(solver="lbfgs"))


@pytest.mark.parametrize(
    ("labels", "is_classifier", "expected"),
    [
        ([r"$\nosuch$", "$5 to $9", "b"], True, ">$5 to $9<"),
        (np.arange(100), True, "class number"),
        ([0.5, 1.5, 2.5], False, "Residuals"),
    ],
)
def test_training_plot(labels, is_classifier, expected, tmp_path):
    classes = labels[:-1] if is_classifier else None
    with rc_context({"svg.fonttype": "none"}):
        save_training_plot(
            tmp_path / "plot.svg", [History(losses=Curve.of([3, 2]))], labels, labels[::-1], classes
        )
    assert expected in (tmp_path / "plot.svg").read_text("utf-8")
