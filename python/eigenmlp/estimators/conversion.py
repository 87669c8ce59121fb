"""Fitted MLPs to and from scikit-learn's own classes."""

import copy
import math
import warnings
from typing import Any

import numpy as np
from scipy import sparse
from sklearn import neural_network
from sklearn.preprocessing import LabelBinarizer
from sklearn.utils.validation import check_is_fitted

from eigenmlp.engine.model import MLPModel
from eigenmlp.engine.network import Network
from eigenmlp.engine.scaling import folded
from eigenmlp.engine.state import Curve, History, TrainState
from eigenmlp.estimators.classifier import MLPClassifier
from eigenmlp.estimators.regressor import MLPRegressor

# Of the parameters that both sides have, the values that scikit-learn knows. The first is its
# default.
_THEIR_VALUES = {
    "activation": ("relu", "identity", "logistic", "tanh"),
    "learning_rate": ("constant", "invscaling", "adaptive"),
    "loss": ("squared_error", "poisson"),
}
_CHANGE_TRAINING = (
    "class_weight",
    "dropout",
    "scoring",
    "sparse_updates",
    "standardize",
    "weight_decay",
)


def from_sklearn(model: Any) -> MLPClassifier | MLPRegressor:
    """Copy one of scikit-learn's fitted MLPs into eigenmlp's class of the same name.

    Parameters
    ----------
    model : sklearn.neural_network.MLPClassifier or MLPRegressor
        Fitted. Of a pipeline or a search, pass the MLP alone.

    Returns
    -------
    MLPClassifier or MLPRegressor
        With the same predictions, parameters and curves. Further training starts a new optimiser.

    Examples
    --------
    >>> from sklearn.neural_network import MLPClassifier
    >>> import eigenmlp as em
    >>> theirs = MLPClassifier(solver="lbfgs", random_state=0).fit([[0], [1]], ["no", "yes"])
    >>> em.from_sklearn(theirs).predict([[0], [1]]).tolist()
    ['no', 'yes']
    """
    if not isinstance(model, neural_network.MLPClassifier | neural_network.MLPRegressor):
        raise TypeError(
            "from_sklearn takes scikit-learn's MLPClassifier or MLPRegressor, not a "
            f"{_name(model)}. In a Pipeline or a search, convert the MLP alone."
        )
    check_is_fitted(model)
    classifies = isinstance(model, neural_network.MLPClassifier)
    kind = MLPClassifier if classifies else MLPRegressor
    default = kind()
    # A subclass may hide some from get_params.
    base = neural_network.MLPClassifier if classifies else neural_network.MLPRegressor
    parameters = {name: getattr(model, name) for name in base().get_params()}
    if unknown := parameters.keys() - default.get_params():
        raise ValueError(f"eigenmlp's {kind.__name__} has no parameter {min(unknown)!r}")

    fitted = vars(model)
    coefs, intercepts = copy.deepcopy((list(model.coefs_), list(model.intercepts_)))
    slope, link = default.negative_slope, model.out_activation_
    network = Network(coefs, intercepts, model.activation, slope, link).converted()
    network.check()
    losses, scores = (fitted.get(name) for name in ("loss_curve_", "validation_scores_"))
    history = History(
        iterations=fitted.get("n_iter_", 0),
        rows_seen=fitted.get("t_", 0),
        loss=float(fitted.get("loss_", math.nan)),
        losses=None if losses is None else Curve.of(list(map(float, losses))),
        best_loss=fitted.get("best_loss_"),
        validation_scores=None if scores is None else Curve.of(list(map(float, scores))),
        best_validation_score=fitted.get("best_validation_score_"),
    )
    record = MLPModel(
        TrainState(network, history),
        classes=np.array(model.classes_) if classifies else None,
        feature_names=copy.copy(fitted.get("feature_names_in_")),
        sparse_labels=bool(getattr(fitted.get("_label_binarizer"), "sparse_input_", False)),
    )
    record.check()
    return kind.from_record(record, **copy.deepcopy(parameters))


def to_sklearn(model: Any) -> Any:
    """Copy a fitted MLP into scikit-learn's class of the same name, to run without eigenmlp.

    Parameters
    ----------
    model : MLPClassifier or MLPRegressor
        An activation that scikit-learn lacks is a ValueError. A setting that it lacks, and that
        matters only to further training, is a warning.

    Returns
    -------
    sklearn.neural_network.MLPClassifier or MLPRegressor
        With the same predictions. The scaling of standardize=True goes into its weights.

    Examples
    --------
    >>> import eigenmlp as em
    >>> ours = em.MLPClassifier(solver="lbfgs", random_state=0).fit([[0], [1]], ["no", "yes"])
    >>> em.to_sklearn(ours).predict([[0], [1]]).tolist()
    ['no', 'yes']
    """
    if not isinstance(model, MLPClassifier | MLPRegressor):
        raise TypeError(
            f"to_sklearn takes eigenmlp's MLPClassifier or MLPRegressor, not a {_name(model)}"
        )
    record = model.to_record()
    network, history = record.state.network, record.state.history
    activations = _THEIR_VALUES["activation"]
    if network.activation not in activations and len(network.coefs) > 1:
        raise ValueError(
            f"scikit-learn has no activation {network.activation!r}, only {activations}; "
            "to_onnx and to_c take any"
        )
    theirs = _unfitted_like(model, classifies=record.classes is not None)
    network = folded(network) if network.feature_scaling else copy.deepcopy(network)
    theirs.coefs_, theirs.intercepts_ = network.coefs, network.intercepts
    theirs.n_features_in_, *_, theirs.n_outputs_ = network.widths
    theirs.n_layers_, theirs.out_activation_ = len(network.widths), network.link
    theirs.n_iter_, theirs.t_, theirs.loss_ = history.iterations, history.rows_seen, history.loss
    if record.feature_names is not None:
        theirs.feature_names_in_ = record.feature_names.astype(object)
    if record.classes is not None:
        theirs.classes_ = record.classes.copy()
        y = np.eye(2, len(record.classes), dtype=int) if record.task == "multilabel" else None
        y = sparse.csr_matrix(y) if y is not None and record.sparse_labels else y
        theirs._label_binarizer = LabelBinarizer().fit(record.classes if y is None else y)

    # What its partial_fit and its warm start read.
    theirs.loss_curve_ = list(history.losses.tolist() if history.losses else ())
    theirs.best_loss_ = math.inf if history.best_loss is None else history.best_loss
    theirs.validation_scores_ = theirs.best_validation_score_ = None
    theirs._no_improvement_count = 0
    if theirs.early_stopping:
        scores, best = history.validation_scores, history.best_validation_score
        theirs.best_loss_, theirs.validation_scores_ = None, list(scores.tolist() if scores else ())
        theirs.best_validation_score_ = -math.inf if best is None else best
        theirs._best_coefs, theirs._best_intercepts = copy.deepcopy(network[:2])
    return theirs


def _unfitted_like(model: MLPClassifier | MLPRegressor, classifies: bool) -> Any:
    theirs = neural_network.MLPClassifier() if classifies else neural_network.MLPRegressor()
    ours = vars(model)
    shared = {name: ours[name] for name in theirs.get_params()}
    lost = [name for name in _CHANGE_TRAINING if ours.get(name)]
    for name, known in _THEIR_VALUES.items():
        if name in shared and shared[name] not in known:
            lost.append(name)
            shared[name] = known[0]
    if lost:
        warnings.warn(
            f"scikit-learn has no {', '.join(f'{name}={ours[name]!r}' for name in lost)}. "
            "The converted model predicts the same, but would train differently.",
            stacklevel=3,
        )
    return theirs.set_params(**copy.deepcopy(shared))


def _name(value: object) -> str:
    return f"{type(value).__module__}.{type(value).__qualname__}"
