"""The parts of docstrings that several estimators or methods share."""

import re
from inspect import cleandoc
from typing import TypeVar

_Documented = TypeVar("_Documented")

_PARTS = {
    "mlp_parameters": """
        hidden_layer_sizes : int or sequence of int, default=(100,)
            The number of units in each hidden layer.
        activation : str, default="relu"
            Of the hidden layers: "relu", "leaky_relu", "gelu" (the tanh form), "silu", "tanh",
            "logistic" or "identity".
        standardize : bool, default=False
            Scale the features, and a regressor's targets, inside the model, by the means and
            deviations of the rows that it is first trained on. Methods still take and give raw
            values. Set it if your values are far from -1 to 1.
        solver : {"adam", "sgd", "lbfgs"}, default="adam"
            "adam" and "sgd" take a step for each batch. "lbfgs" uses all rows for every step, in
            float64, and has no learning rate, early stopping, dropout or `weight_decay`.
        max_iter : int, default=200
            The most epochs (passes over the rows), or "lbfgs" iterations, in one `fit`.
        max_time : float, optional
            The seconds after which training stops.
        batch_size : int or "auto", default="auto"
            The rows in one step. "auto" is 200, or all rows if there are fewer.
        shuffle : bool, default=True
            Take the rows in a new order in each epoch.
        learning_rate_init : float, default=0.001
            The learning rate at the start.
        learning_rate : {"constant", "cosine", "invscaling", "adaptive"}, default="constant"
            How the rate changes. "cosine" falls to zero over `max_iter` epochs, and `tol` cuts it
            short only under early stopping. The last two are for "sgd", and "adam" ignores them:
            "invscaling" divides the rate by (rows seen + 1) ** `power_t`, and "adaptive" divides it
            by 5 whenever training stalls, until it is down to 1e-6.
        alpha : float, default=0.0001
            The L2 penalty: a batch's summed loss gains alpha / 2 times the squared weights.
        weight_decay : float, default=0.0
            Each step multiplies the weights, but not the biases, by 1 - rate * weight_decay.
        dropout : float in [0, 1), default=0.0
            The share of hidden units that are silenced for each training row.
        tol : float, default=0.0001
            The least gain on the best epoch so far that counts as progress. "lbfgs" stops once no
            entry of its gradient is larger.
        n_iter_no_change : int or inf, default=10
            Training has stalled, and stops, after more epochs in a row than this without progress.
        early_stopping : bool, default=False
            Judge progress on validation rows in place of the training loss, and end with the best
            epoch's weights.
        validation_fraction : float in [0, 1), default=0.1
            The share of the rows that early stopping sets aside, unless `fit` gets `X_val`.
        scoring : "loss", optional
            Early stopping watches the validation loss, in place of accuracy or R squared.
        warm_start : bool, default=False
            Let `fit` go on from the last weights and optimiser state.
        random_state : int or numpy.random.RandomState, optional
            Decides the first weights, the order of the rows, the validation rows and dropout. An
            integer makes the fit repeatable.
        {n_jobs}
        callback : callable, optional
            Called with the model after each epoch or "lbfgs" iteration. A true result ends the fit.
        verbose : bool or int, default=False
            Print the loss after each epoch or iteration.
        {progress_bar}
        negative_slope : float, default=0.01
            The slope of "leaky_relu" below zero.
        sparse_updates : bool, default=False
            With sparse `X`, a step changes only the weights of the columns that its batch has. That
            is faster for very many columns, and gives another result.
        momentum : float in [0, 1], default=0.9
            For "sgd": the share of the last step that carries into the next.
        nesterovs_momentum : bool, default=True
            For "sgd": use Nesterov's form of momentum, which looks a step ahead.
        power_t : float, default=0.5
            For "sgd": the exponent of "invscaling".
        beta_1 : float in [0, 1), default=0.9
            For "adam": the share of its running mean of the gradients that each step keeps.
        beta_2 : float in [0, 1), default=0.999
            For "adam": the same for the squared gradients.
        epsilon : float, default=1e-8
            For "adam": added to each step's divisor, to keep that above zero.
        max_fun : int, default=15000
            For "lbfgs": it stops once it has computed the loss more often than this.
    """,
    "mlp_attributes": """
        coefs_ : list of ndarray of shape (inputs, outputs)
            Each layer's weights. You may edit or replace them.
        intercepts_ : list of ndarray of shape (outputs,)
            Each layer's biases.
        n_features_in_, n_outputs_ : int
            The widths of the input and of the output layer.
        n_layers_ : int
            The number of hidden layers, plus 2.
        {feature_names_in_}
        feature_mean_, feature_scale_ : ndarray of shape (n_features,)
            Only with `standardize`: the first layer gets (X - feature_mean_) / feature_scale_.
        n_iter_ : int
            The epochs or "lbfgs" iterations of the last call.
        t_ : int
            The rows that "adam" or "sgd" went through, summed over all epochs.
        loss_ : float
            The last epoch's or iteration's training loss, with the L2 penalty.
        loss_curve_ : list of float
            That loss for each epoch. "lbfgs" leaves out this attribute and those below.
        best_loss_ : float or None
            The lowest training loss; None under early stopping.
        validation_scores_, validation_loss_curve_ : list of float, or None
            For each epoch, the accuracy or R squared of any validation rows, and their loss.
        best_validation_score_ : float or None
            The best epoch's entry in `validation_scores_`.
    """,
    "mlp_X": """
        X : array, DataFrame or sparse matrix of shape (n_samples, n_features)
            Finite numbers, one sample in each row.
    """,
    "mlp_training_data": """
        {mlp_X}
        y : array of shape (n_samples,) or (n_samples, n_outputs)
            For a regressor, numbers. For a classifier, labels that are text or whole numbers; or,
            if a row can have several labels (multilabel), a column of 0 and 1 for each.
        sample_weight : array of shape (n_samples,), optional
            How much each row counts in the loss.
    """,
    "tabular_parameters": """
        preset : {"default", "fast", "best"}, default="default"
            How much time to spend on accuracy.
        n_estimators : int, optional
            The number of networks in the model. By default the preset and the table decide.
        hidden_layer_sizes : int or sequence of int, optional
            The units in each hidden layer. By default each kind of network has its own.
        max_iter : int, optional
            The most epochs for each network. By default it falls as the table grows.
        categorical_features : list of str or int, optional
            Columns, by name or position, to read as categories whatever they hold.
        numeric_features : list of str or int, optional
            Columns to read as numbers or dates, even where they seem only to count the rows.
        random_state : int or numpy.random.RandomState, optional
            An integer makes the fit repeatable.
        {n_jobs}
        {progress_bar}
    """,
    "tabular_attributes": """
        columns_ : list of Column
            How each column is read: its `name` and `kind`, and the `reason` if that is "unused".
        feature_importances_ : ndarray of shape (n_features,)
            Each column's share in what the model gains on rows that it did not train on. The shares
            sum to 1, or are all 0 if no column clearly helps.
        n_features_in_ : int
            The number of columns in training, unused ones included.
        {feature_names_in_}
        target_name_ : str
            The name of `y`, or "y". Several targets give a list.
        encoder_ : Encoder
            Turns the used columns into the networks' inputs.
        estimators_ : list of MLPClassifier or MLPRegressor
            The networks, to inspect. Their first layers are tables that a row looks up.
        estimator_weights_, estimator_kinds_ : ndarray of shape (n_networks,)
            What each network counts for in the mean, and the name of its kind.
        n_iter_ : int
            The most epochs that one of those networks ran.
    """,
    "tabular_X": """
        X : table of shape (n_samples, n_features), or dict
            As for `fit`, or one row as a dict. Columns are matched by name, and extra ones are
            ignored. An array is matched by position.
    """,
    "tabular_scored_data": """
        {tabular_X}
        y : column of shape (n_samples,), or a regressor's table of (n_samples, n_targets)
            The true targets, which are read as in `fit`.
        sample_weight : array of shape (n_samples,), optional
            How much each row counts.
    """,
    "explanation": """
        DataFrame of shape (n_samples, n_features + 1)
            The effect of each column of training, as an estimate of its Shapley value, and last
            "base_value", the usual prediction. It has the index of `X`.
    """,
    "class_weight": """
        class_weight : dict or "balanced", optional
            By label, a factor for the weights of that class's rows. "balanced" gives every class
            the same total.
    """,
    "quantile": """
        quantile : float in (0, 1), default=0.5
            With loss="quantile", the share of the targets that are to lie below their predictions.
    """,
    "n_jobs": """
        n_jobs : int, optional
            The most threads to train and predict on; by default the usable cores. -1 is all cores
            and -2 all but one. It never changes a result.
    """,
    "progress_bar": """
        progress_bar : bool, default=False
            Show a bar, on a terminal or in a notebook, once a fit has taken half a second.
    """,
    "feature_names_in_": """
        feature_names_in_ : ndarray of shape (n_features,)
            The names of the columns in training. It is absent if they had none.
    """,
}


def with_shared_parts(documented: _Documented) -> _Documented:
    """Replace each line like `{n_jobs}` in the docstring of a class or a function by that part."""
    if documented.__doc__:  # python -OO leaves none
        documented.__doc__ = _filled(documented.__doc__)
    return documented


def _filled(text: str) -> str:
    text = cleandoc(text).rstrip()
    return re.sub(r"(?m)^\{(\w+)\}$", lambda line: _filled(_PARTS[line[1]]), text)
