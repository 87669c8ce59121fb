"""A fit's losses and scores, epoch by epoch."""

from typing import TYPE_CHECKING, Any

import numpy as np

from eigenmlp.plot.figures import axes_or_new, require_matplotlib

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def plot_curves(model: Any, ax: "Axes | None" = None) -> "Axes":
    """Draw a model's training loss by epoch, and any validation loss and score. Needs matplotlib.

    Parameters
    ----------
    model : MLPClassifier, MLPRegressor, TabularClassifier or TabularRegressor
        Fitted, and not by "lbfgs". A tabular model gets lines for each of its networks.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default a new pyplot figure is made.

    Returns
    -------
    matplotlib.axes.Axes
        That of the losses. Scores go on a second one, with its scale at the right.

    Examples
    --------
    >>> import eigenmlp as em
    >>> model = em.MLPRegressor(learning_rate="cosine", max_iter=50).fit([[0], [1]], [0, 2])
    >>> ax = em.plot_curves(model)  # ax.figure.savefig("curves.png") would save it
    >>> [line.get_label() for line in ax.lines]
    ['training loss']
    """
    require_matplotlib()
    members = getattr(model, "estimators_", [model])
    if not all(hasattr(member, "loss_curve_") for member in members):
        raise ValueError(
            f"this {type(model).__name__} has no loss curve: fit it first, with solver 'adam' or "
            "'sgd' ('lbfgs' records none)"
        )
    ax = top = axes_or_new(ax)
    names = "loss_curve_", "validation_loss_curve_", "validation_scores_"
    members = [[getattr(member, name, None) for name in names] for member in members]
    legend = {}
    for kind, label in enumerate(("training loss", "validation loss", "validation score")):
        for curves in members:
            if (curve := curves[kind]) is None or len(curve) == 0:
                continue
            if label == "validation score" and top is ax:
                top = ax.twinx()
                top.set_ylabel(label)
            # Validation may have begun at a warm start, so all curves end at the last epoch.
            epochs = np.arange(1 - len(curve), 1) + len(curves[0])
            marker = "o" if len(curve) == 1 else None
            style = {"color": f"C{kind}", "marker": marker, "alpha": len(members) ** -0.3}
            (legend[label],) = top.plot(epochs, curve, label=label, **style)
    ax.set(xlabel="epoch", ylabel="loss")
    ax.locator_params(axis="x", integer=True)
    top.legend(legend.values(), legend.keys(), loc="center right")
    return ax
