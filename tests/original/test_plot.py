from types import SimpleNamespace

import pytest
from matplotlib.figure import Figure

import eigenmlp as em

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
