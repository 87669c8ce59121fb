"""The engine's mathematics in slow, obvious float64 NumPy."""

import numpy as np
from scipy.special import expit, softmax, xlogy


def activate(name, z, slope):
    """The activation and its derivative."""
    if name == "identity":
        return z, np.ones_like(z)
    if name == "relu":
        return np.maximum(z, 0), (z > 0) * 1.0
    if name == "leaky_relu":
        return np.where(z < 0, slope * z, z), np.where(z < 0, slope, 1)
    if name == "logistic":
        return expit(z), expit(z) * expit(-z)
    if name == "tanh":
        return np.tanh(z), 1 - np.tanh(z) ** 2
    if name == "silu":
        return z * expit(z), expit(z) * (1 + z * expit(-z))
    assert name == "gelu"
    t = np.tanh(np.sqrt(2 / np.pi) * (z + 0.044715 * z**3))
    inner = np.sqrt(2 / np.pi) * (1 + 3 * 0.044715 * z**2)
    return z * (1 + t) / 2, (1 + t) / 2 + z * (1 - t * t) * inner / 2


def forward(network, X):
    """Each layer's input, each hidden layer's derivative, and the predictions."""
    inputs, derivatives = [np.asarray(X, float)], []
    for coef, intercept in zip(network.coefs[:-1], network.intercepts[:-1], strict=True):
        a, derivative = activate(network.activation, inputs[-1] @ coef + intercept, network.slope)
        inputs.append(a)
        derivatives.append(derivative)
    z = inputs[-1] @ network.coefs[-1] + network.intercepts[-1]
    links = {"identity": lambda z: z, "exp": np.exp, "logistic": expit}
    return inputs, derivatives, links.get(network.link, lambda z: softmax(z, axis=1))(z)


def loss_and_delta(loss, link, p, y, parameter):
    """Each row's reported loss, and the derivative that training follows."""
    error = p - y
    if loss == "log_loss":
        entries = xlogy(y, p) if link == "softmax" else xlogy(y, p) + xlogy(1 - y, 1 - p)
        return -entries.sum(1), error
    if loss == "poisson":
        return (xlogy(y, y / p) + error).sum(1), error
    if loss == "squared_error":
        return (error**2).mean(1) / 2, error
    if loss == "absolute_error":
        return abs(error).mean(1), np.sign(error)
    if loss == "huber":
        linear = parameter * (abs(error) - parameter / 2)
        entries = np.where(abs(error) <= parameter, error**2 / 2, linear)
        return entries.mean(1), error.clip(-parameter, parameter)
    assert loss == "quantile"
    entries = np.maximum(-parameter * error, (1 - parameter) * error)
    return entries.mean(1), (error > 0) - parameter


def objective(network, loss, X, y, weights, alpha, parameter):
    """The loss of a batch with its penalty, and the gradients of all coefs then all intercepts."""
    inputs, derivatives, p = forward(network, X)
    losses, delta = loss_and_delta(loss, network.link, p, y, parameter)
    total = weights.sum()
    value = (weights @ losses + alpha * sum((c**2).sum() for c in network.coefs) / 2) / total
    delta = delta * weights[:, None] / total
    of_coefs, of_intercepts = [], []
    for layer in reversed(range(len(inputs))):
        of_coefs.insert(0, inputs[layer].T @ delta + alpha * network.coefs[layer] / total)
        of_intercepts.insert(0, delta.sum(0))
        if layer:
            delta = delta @ network.coefs[layer].T * derivatives[layer - 1]
    return value, of_coefs + of_intercepts


def train(network, loss, X, y, weights, solver, s):
    """Train in place, without shuffling, under engine Settings `s`. Returns each epoch's loss."""
    arrays = network.coefs + network.intercepts
    m, v = ([np.zeros_like(a) for a in arrays] for _ in range(2))
    curve, step = [], 0
    for epoch in range(s.epochs):
        curve.append(0)
        for first in range(0, len(X), s.batch):
            rows, step = slice(first, first + s.batch), step + 1
            value, gradients = objective(
                network, loss, X[rows], y[rows], weights[rows], s.alpha, s.loss_parameter
            )
            idle = ~X[rows].any(axis=0) & s.sparse_updates  # rows of the first weights
            spared = [a[idle] for a in (arrays[0], m[0], v[0])]
            value -= s.alpha * (arrays[0][idle] ** 2).sum() / 2 / weights[rows].sum()
            curve[-1] += value * len(X[rows]) / len(X)
            rate = s.rate
            if s.schedule == "cosine":
                rate *= (1 + np.cos(np.pi * (epoch + first / len(X)) / s.cosine_epochs)) / 2
            for i, (array, g) in enumerate(zip(arrays, gradients, strict=True)):
                if array.ndim == 2:
                    array *= 1 - rate * s.weight_decay
                if solver == "sgd":
                    m[i] = s.momentum * m[i] - rate * g
                    array += s.momentum * m[i] - rate * g if s.nesterov else m[i]
                else:
                    m[i] = s.beta_1 * m[i] + (1 - s.beta_1) * g
                    v[i] = s.beta_2 * v[i] + (1 - s.beta_2) * g * g
                    size = rate * np.sqrt(1 - s.beta_2**step) / (1 - s.beta_1**step)
                    array -= size * m[i] / (np.sqrt(v[i]) + s.epsilon)
            arrays[0][idle], m[0][idle], v[0][idle] = spared
    return curve


def expand(lookups):
    """How much each sample reads of each row of W."""
    values, bags, layout, *_ = lookups
    blocks = [values[:, layout.dense]]
    for column, n_rows, stride in layout.runs:
        position = values[:, column, None].astype(float) / stride
        inside = (position >= 0) & (position <= n_rows - 1)
        blocks.append(np.where(inside, (1 - abs(position - np.arange(n_rows))).clip(0), 0))
    blocks.append(np.zeros((len(values), layout.words)))
    for row in range(len(values) if layout.words else 0):
        bag = row if bags.of_rows is None else bags.of_rows[row]
        own = slice(*bags.starts[bag : bag + 2])
        for word, amount in zip(bags.words[own], bags.amounts[own], strict=True):
            if word < layout.words:
                blocks[-1][row, word] += amount
    return np.hstack(blocks)


def train_lookups(network, loss, lookups, y, s):
    """As `train`, by Adam. A step in the weights of the centred inputs moves W by basis @ step."""
    layout, X = lookups.layout, expand(lookups)
    basis, first = np.eye(layout.n_rows), len(layout.dense)
    for number, (_, n_rows, _) in enumerate(layout.runs):
        own = slice(first, first := first + n_rows)
        inputs = np.tri(n_rows) if number < len(layout.ramps) else np.eye(n_rows)
        basis[own, own] = inputs - lookups.means[own]
    arrays = network.coefs + network.intercepts
    m, v = ([np.zeros_like(a) for a in arrays] for _ in range(2))
    for step, start in enumerate([*range(0, len(X), s.batch)] * s.epochs, 1):
        rows = slice(start, start + s.batch)
        _, gradients = objective(network, loss, X[rows], y[rows], np.ones(len(X[rows])), 0, 0.3)
        gradients[0] = basis.T @ gradients[0]
        size = s.rate * np.sqrt(1 - s.beta_2**step) / (1 - s.beta_1**step)
        for i, (array, g) in enumerate(zip(arrays, gradients, strict=True)):
            used = slice(None) if i else (np.arange(len(g)) < first) | X[rows].any(axis=0)
            m[i][used] = (s.beta_1 * m[i] + (1 - s.beta_1) * g)[used]
            v[i][used] = (s.beta_2 * v[i] + (1 - s.beta_2) * g * g)[used]
            change = -size * m[i] / (np.sqrt(v[i]) + s.epsilon)
            change = change if i else basis @ (lookups.gains[:, None] * change)
            shrink = 1 - s.rate * s.weight_decay * (array.ndim == 2)
            array[used] = (shrink * array + change)[used]
