"""scikit-learn's fitted attributes of an MLP, as views of its record. Users may set them."""

from typing import Any

import numpy as np

from eigenmlp.engine.interface import Array
from eigenmlp.engine.model import MLPModel
from eigenmlp.engine.network import Scaling
from eigenmlp.engine.state import Curve
from eigenmlp.estimators.adapter import Fitted, present

UNSET_SCALING = Scaling(np.empty(0), np.empty(0))


def _of_network(field: str, kind: type[Any]) -> Fitted[Any]:
    def write(model: MLPModel, value: Any) -> MLPModel:
        value = value if isinstance(value, kind) else kind() if value is None else kind(value)
        return model.with_network(model.state.network._replace(**{field: value}))

    return Fitted(lambda model: present(getattr(model.state.network, field) or None), write)


def _of_history(field: str, *, after_lbfgs: bool = False, is_curve: bool = False) -> Fitted[Any]:
    def read(model: MLPModel) -> Any:
        history = model.state.history
        if not after_lbfgs:
            present(history.losses)
        value = getattr(history, field)
        return value.tolist() if isinstance(value, Curve) else value

    def write(model: MLPModel, value: Any) -> MLPModel:
        value = Curve.of(value) if is_curve and value is not None else value
        history = model.state.history._replace(**{field: value})
        return model._replace(state=model.state._replace(history=history))

    return Fitted(read, write)


def _of_labels(field: str) -> Fitted[Array]:
    def write(model: MLPModel, value: Any) -> MLPModel:
        changed: dict[str, Any] = {field: None if value is None else np.asarray(value)}
        return model._replace(**changed)

    return Fitted(lambda model: present(getattr(model, field)), write)


def _of_scaling(field: str, part: str) -> Fitted[Array]:
    def write(model: MLPModel, value: Any) -> MLPModel:
        network = model.state.network
        changed: dict[str, Any] = {part: np.array(() if value is None else value, float, ndmin=1)}
        changed = {field: (getattr(network, field) or UNSET_SCALING)._replace(**changed)}
        return model.with_network(network._replace(**changed))

    return Fitted(lambda model: getattr(getattr(model.state.network, field), part), write)


def _of_shapes(count: Any) -> Fitted[int]:
    """Programs that set weights by hand set these too. The weights decide, so that does nothing."""
    return Fitted(
        lambda model: count(present(model.state.network.coefs or None)), lambda model, _: model
    )


class MLPAttributes:
    coefs_: Fitted[list[Array]] = _of_network("coefs", list)
    intercepts_: Fitted[list[Array]] = _of_network("intercepts", list)
    out_activation_: Fitted[str] = _of_network("link", str)
    n_features_in_ = _of_shapes(lambda coefs: len(coefs[0]))
    n_outputs_ = _of_shapes(lambda coefs: np.shape(coefs[-1])[-1])
    n_layers_ = _of_shapes(lambda coefs: len(coefs) + 1)
    classes_ = _of_labels("classes")
    feature_names_in_ = _of_labels("feature_names")

    n_iter_: Fitted[int] = _of_history("iterations", after_lbfgs=True)
    t_: Fitted[int] = _of_history("rows_seen", after_lbfgs=True)
    loss_: Fitted[float] = _of_history("loss", after_lbfgs=True)
    loss_curve_: Fitted[list[float]] = _of_history("losses", is_curve=True)
    best_loss_: Fitted[float | None] = _of_history("best_loss")
    validation_scores_: Fitted[list[float] | None] = _of_history("validation_scores", is_curve=True)
    validation_loss_curve_: Fitted[list[float] | None] = _of_history(
        "validation_losses", is_curve=True
    )
    best_validation_score_: Fitted[float | None] = _of_history("best_validation_score")

    # Under standardize=True.
    feature_mean_ = _of_scaling("feature_scaling", "mean")
    feature_scale_ = _of_scaling("feature_scaling", "scale")
    target_mean_ = _of_scaling("target_scaling", "mean")
    target_scale_ = _of_scaling("target_scaling", "scale")
