"""The Python face of the C++ class NN."""

import math
import threading
from typing import Any, NoReturn, Self, overload

import numpy as np
from numpy.typing import ArrayLike

from eigenmlp import _core
from eigenmlp.memory import require_memory
from eigenmlp.original.arguments import (
    Floats,
    as_count,
    as_floats,
    as_nonnegative,
    as_samples,
)
from eigenmlp.original.data import CRand, stream_of

# Training that ends this many times worse than it began, and than predicting zero, has diverged.
_DIVERGED_RATIO = 1e3
_PICKLE_VERSION = 2


class _Matrix:
    """A matrix of the C++ object. It reads as a snapshot, which later steps leave alone.

    The snapshot is read-only, so that writing into it fails rather than changing nothing.
    """

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    @overload
    def __get__(self, nn: None, owner: type) -> Self: ...
    @overload
    def __get__(self, nn: "NN", owner: type) -> Floats: ...
    def __get__(self, nn: "NN | None", owner: type) -> Self | Floats:
        if nn is None:
            return self
        with nn._lock:
            snapshot = nn._net.get(self.name)
        snapshot.flags.writeable = False
        return snapshot

    def __set__(self, nn: "NN", value: ArrayLike) -> None:
        raise AttributeError(f"{self.name} cannot be set; W1_T, W2_T, B1, B2 and alph can")


class _Activation(_Matrix):
    """Follows from the weights, so a pickle leaves it out."""


class _Parameter(_Matrix):
    def __set__(self, nn: "NN", value: ArrayLike) -> None:
        matrix = as_floats(self.name, value)
        with nn._lock:
            shape = nn._net.get(self.name).shape
            if matrix.shape != shape:
                raise ValueError(f"{self.name} must have shape {shape}, got {matrix.shape}")
            nn._net.set(self.name, matrix)
            nn._diverged = False


class NN:
    """The blog post's network: one hidden layer, leaky ReLU throughout, no biases in effect.

    It descends the squared error of all samples at once, in float32. It is for reading and
    checking; for real work use `MLPClassifier` or `MLPRegressor`.

    Parameters
    ----------
    input : array of shape (n_features, n_samples)
        The training samples. One sample is one column.
    y_true : array of shape (n_outputs, n_samples), (n_samples,) or (n_samples, 1)
        Their targets.
    alph : float, default=0.1
        Both the learning rate and the slope of the activation below zero.
    hidden : int, default=5
        The number of hidden units.
    rng : CRand or int, optional
        Draws W1_T, then W2_T. An integer seeds a new msvc stream; None is unpredictable.

    Attributes
    ----------
    input, y_true : ndarray of shape (n_features, n_samples) and (n_outputs, n_samples)
        The data. Every matrix reads as a read-only copy, under its name in the post.
    W1_T, W2_T : ndarray of shape (hidden, n_features) and (n_outputs, hidden)
        The weights. Assign to change them, `B1`, `B2` or `alph`.
    B1, B2 : ndarray of shape (hidden, n_samples) and (n_outputs, n_samples)
        The biases, which the post updates but never adds.
    Z1, A1 : ndarray of shape (hidden, n_samples)
        The hidden layer before and after the activation.
    Z2, A2 : ndarray of shape (n_outputs, n_samples)
        The same for the output layer.
    dW1, dW2, dB1, dB2 : ndarray, each shaped as its parameter
        The gradients of the last step. All derivatives are zero before the first.
    dJ_dA2, dA2_dZ2, dA1_Z1 : ndarray, shaped as A2, Z2 and Z1
        Factors of that step's chain rule: 2 (A2 - y_true), and the activation's slopes.
    dZ2_dW2, dZ2_dA1, dZ1_W1 : ndarray
        The other factors: the transposes of A1, W2_T and input, from before the step.

    Examples
    --------
    >>> import eigenmlp as em
    >>> rng = em.CRand("msvc", seed=1)
    >>> X, y = em.make_dataset(rng=rng)
    >>> nn = em.NN(X, y, rng=rng)
    >>> nn.train(2000).shape
    (2000,)
    >>> em.accuracy_report(y, nn.ForWard()).accuracy > 0.9
    True
    """

    input, y_true = _Matrix(), _Matrix()
    W1_T, W2_T, B1, B2 = _Parameter(), _Parameter(), _Parameter(), _Parameter()
    Z1, A1, Z2, A2 = _Activation(), _Activation(), _Activation(), _Activation()
    dJ_dA2, dA2_dZ2, dA1_Z1 = _Matrix(), _Matrix(), _Matrix()
    dZ2_dW2, dZ2_dA1, dZ1_W1 = _Matrix(), _Matrix(), _Matrix()
    dW1, dW2, dB1, dB2 = _Matrix(), _Matrix(), _Matrix(), _Matrix()

    def __init__(
        self,
        input: ArrayLike,
        y_true: ArrayLike,
        alph: float = 0.1,
        hidden: int = 5,
        rng: CRand | int | None = None,
    ) -> None:
        X = as_samples("input", input)
        y = _as_targets(y_true, X.shape)
        hidden = as_count("hidden", hidden)
        (inputs, N), outputs = X.shape, len(y)
        network = f"a {inputs}-{hidden}-{outputs} network on {N:,} samples"
        # The members, and the temporary matrices of a step.
        per_sample, weights = 2 * inputs + 8 * hidden + 9 * outputs, hidden * (inputs + outputs)
        require_memory(network, N * per_sample + 4 * weights)
        try:
            self._net = _core.NN(X, y, as_nonnegative("alph", alph), hidden, stream_of(rng))
        except MemoryError:
            raise ValueError(f"{network} does not fit in the memory that is left") from None
        self._description = network
        self._diverged = False
        self._loss_of_zero = float(np.einsum("ij,ij", y, y, dtype=np.float64)) / N
        # The C++ calls run without the GIL, so threads that share a network take turns.
        self._lock = threading.RLock()

    @property
    def alph(self) -> float:
        """The learning rate and slope, as the shortest decimal that gives its float32 value."""
        return float(str(np.float32(self._net.alph)))

    @alph.setter
    def alph(self, value: float) -> None:
        with self._lock:
            self._net.alph = as_nonnegative("alph", value)

    def ForWard(self) -> Floats:
        """The output for the training samples, with the weights as they are.

        Returns
        -------
        ndarray of shape (n_outputs, n_samples)
        """
        with self._lock:
            return self._checked(self._net.get("A2"))

    def BackWard(self) -> float:
        """Take one step of gradient descent. A loss that is not finite raises a ValueError.

        Returns
        -------
        float
            The loss after the step: the sum of the squared errors, over the number of samples.
        """
        with self._lock:
            loss = self._net.backward()
        if not math.isfinite(loss):
            self._report_divergence(f"the loss is {loss}")
        return loss

    def train(self, epochs: int = 2000) -> Floats:
        """Take many steps of `BackWard`. Ctrl-C acts between two. Divergence raises a ValueError.

        Parameters
        ----------
        epochs : int, default=2000
            The number of steps.

        Returns
        -------
        ndarray of shape (epochs,)
            The loss after each.
        """
        epochs = as_count("epochs", epochs, least=0)
        require_memory(f"the losses of {epochs:,} epochs", epochs)
        losses = np.empty(epochs, np.float32)
        with self._lock:
            first = self._net.loss()
            done = self._net.train(losses)
        last = float(losses[done - 1]) if done else first
        if not math.isfinite(last) or last > _DIVERGED_RATIO * max(first, self._loss_of_zero):
            self._report_divergence(f"the loss went from {first:g} to {last:g} by epoch {done}")
        return losses

    def predict(self, X: ArrayLike) -> Floats:
        """The output for new samples.

        Parameters
        ----------
        X : array of shape (n_features, n_new)
            One sample is one column.

        Returns
        -------
        ndarray of shape (n_outputs, n_new)
        """
        samples = as_samples("X", X)
        with self._lock:
            W1_T, W2_T, alph = self._net.get("W1_T"), self._net.get("W2_T"), self._net.alph
        inputs = W1_T.shape[1]
        if len(samples) != inputs:
            hint = ". If the samples are rows, pass X.T" if samples.shape[1] == inputs else ""
            raise ValueError(
                f"X must have shape ({inputs}, n_samples), one sample per column, "
                f"got {samples.shape}{hint}"
            )
        require_memory(f"the output for {samples.shape[1]:,} samples", len(W2_T) * samples.shape[1])
        return self._checked(_core.predict(W1_T, W2_T, alph, samples))

    def _checked(self, output: Floats) -> Floats:
        if self._diverged:
            raise ValueError("this network diverged in training; set new weights or start again")
        if not np.isfinite(output).all():
            raise ValueError("the output overflowed float32: the samples or weights are too large")
        return output

    def _report_divergence(self, symptom: str) -> NoReturn:
        self._diverged = True
        raise ValueError(
            f"training diverged: {symptom}. Start a new network with alph below {self.alph:g}, "
            "or with the data scaled to about [-1, 1]"
        )

    def __repr__(self) -> str:
        return f"<NN: {self._description}, alph={self.alph:g}>"

    def __getstate__(self) -> dict[str, Any]:
        stored = [name for name, kind in vars(NN).items() if type(kind) in (_Matrix, _Parameter)]
        with self._lock:
            matrices = {name: self._net.get(name) for name in stored}
            return {
                "version": _PICKLE_VERSION,
                "alph": self._net.alph,
                "diverged": self._diverged,
                "matrices": matrices,
            }

    def __setstate__(self, state: dict[str, Any]) -> None:
        if state["version"] > _PICKLE_VERSION:
            raise ValueError("this NN was pickled by a newer eigenmlp; upgrade to open it")
        matrices = state["matrices"]
        hidden = len(matrices["W1_T"])
        NN.__init__(self, matrices["input"], matrices["y_true"], state["alph"], hidden, rng=1)
        for name, matrix in matrices.items():
            self._net.set(name, matrix)
        self._diverged = state["diverged"]


def _as_targets(y_true: ArrayLike, input_shape: tuple[int, ...]) -> Floats:
    y = as_floats("y_true", y_true)
    n_samples = input_shape[1]
    if y.shape in ((n_samples,), (n_samples, 1)):
        return y.reshape(1, n_samples)
    if y.ndim == 2 and y.shape[1] == n_samples:
        return y
    as_rows = input_shape[0] in y.shape
    raise ValueError(
        f"input has shape {input_shape} and one sample is one column, so y_true must have shape "
        f"(n_outputs, {n_samples}), got {y.shape}"
        + (". If the samples are rows, pass the transpose" if as_rows else "")
    )
