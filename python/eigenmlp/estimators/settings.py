"""What scikit-learn's parameters ask of the engine."""

import math

import numpy as np
from sklearn.model_selection import train_test_split

from eigenmlp.engine.interface import Array, Monitor, Samples, Settings
from eigenmlp.estimators.parameters import SharedParameters
from eigenmlp.estimators.reporting import warn


def settings_of(
    given: SharedParameters,
    loss: str,
    loss_parameter: float,
    samples: Samples,
    n_held: int,
    incremental: bool,
) -> Settings:
    n_rows = batch = samples.X.shape[0] - n_held
    if given.solver != "lbfgs":
        batch = min(200 if isinstance(given.batch_size, str) else given.batch_size, n_rows)
        if batch != given.batch_size and given.batch_size != "auto":
            warn(f"batch_size={given.batch_size} is clipped to the {n_rows} training rows")
    elif given.early_stopping or given.learning_rate != "constant":
        warn("solver='lbfgs' uses neither early_stopping nor learning_rate")

    schedule, patience = given.learning_rate, given.n_iter_no_change
    if given.solver != "sgd" and schedule != "cosine":  # scikit-learn's two are for SGD alone
        schedule = "constant"
    monitor: Monitor = "training_loss"
    if given.early_stopping:
        monitor = "validation_loss" if given.scoring == "loss" else "validation_score"
    elif schedule == "cosine":  # its gain comes at the end, when the rate is low
        patience = math.inf
    epochs = min(int(given.max_iter), 2**53)
    return Settings(
        solver=given.solver,
        loss=loss,
        loss_parameter=loss_parameter,
        batch=batch,
        epochs=1 if incremental else epochs,
        rate=given.learning_rate_init,
        alpha=given.alpha,
        weight_decay=given.weight_decay,
        momentum=given.momentum,
        nesterov=bool(given.nesterovs_momentum),
        beta_1=given.beta_1,
        beta_2=given.beta_2,
        epsilon=given.epsilon,
        sparse_updates=bool(given.sparse_updates),
        shuffle=bool(given.shuffle),
        dropout=given.dropout,
        schedule=schedule,
        power_t=given.power_t,
        cosine_epochs=epochs,
        monitor=monitor,
        tolerance=given.tol,
        patience=patience,
        seconds=given.max_time or math.inf,
        n_jobs=given.n_jobs,
        incremental=incremental,
        keeps_rows=bool(given.warm_start),
        evaluations=given.max_fun,
    )


def count_held_rows(
    given: SharedParameters,
    samples: Samples,
    validation: Samples | None,
    classes: Array | None,
    incremental: bool,
) -> int:
    """How many rows early stopping sets aside. It refuses what cannot be validated."""
    if given.solver == "lbfgs":
        if given.dropout or given.weight_decay or validation:
            raise ValueError("dropout, weight_decay and X_val need the solver 'adam' or 'sgd'")
        return 0
    if not given.early_stopping:
        return 0
    if incremental:
        raise ValueError("partial_fit does not support early_stopping=True; set it to False")
    if validation is not None:
        if classes is None and given.scoring is None and validation.X.shape[0] < 2:
            raise ValueError("R² needs two rows of X_val; pass more, or use scoring='loss'")
        return 0

    if classes is not None and samples.y.ndim == 1:
        _check_both_classes_can_validate(samples.y, classes)
    n_rows, fraction = len(samples.y), given.validation_fraction
    count = math.ceil(fraction * n_rows)
    if count < 2:
        raise ValueError(
            f"The validation set is too small: validation_fraction={fraction} of {n_rows} rows is "
            f"{count}, and early stopping needs 2. Raise validation_fraction, or pass X_val."
        )
    if count >= n_rows:
        raise ValueError(f"validation_fraction={fraction} leaves none of {n_rows} rows to train on")
    return count


def _check_both_classes_can_validate(labels: Array, classes: Array) -> None:
    """With two classes, one of a single row is refused in the words of scikit-learn's splitter."""
    second = int(np.count_nonzero(labels))
    if len(classes) != 2 or 1 not in (second, len(labels) - second):
        return
    try:
        train_test_split(labels, stratify=labels[:, None] > 0)
    except ValueError as error:
        rare = classes.tolist()[second == 1]
        raise ValueError(f"early stopping needs two rows of the class {rare!r}. {error}") from None
