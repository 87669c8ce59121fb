"""Every instruction set against the NumPy twin, and the gradient against finite differences."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

import twin
from eigenmlp.engine.interface import ACTIVATIONS, Samples, Settings
from eigenmlp.engine.network import Network, flatten, unflatten
from eigenmlp.engine.prediction import predict
from eigenmlp.engine.stream import stream_of
from problems import HEADS, in_float64, random_network, random_targets, train

pytestmark = pytest.mark.usefixtures("isa")
TOLERANCE = {np.float32: 2e-4, np.float64: 1e-10}
# After one step of SGD at a rate of 1, its velocity is the gradient negated.
PROBE = {"solver": "sgd", "rate": 1.0}
SIZES = [1, 2, 3, 7, 8, 15, 16, 17, 24, 33, 49, 65, 100, 129, 257, 300, 531]


def random_case(seed, dtype):
    random = np.random.default_rng(seed)
    link, loss, outputs = HEADS[seed % len(HEADS)]
    widths = [*random.choice(SIZES, random.integers(1, 5)).tolist(), outputs]
    network = random_network(random, widths, list(ACTIVATIONS)[seed % 7], link, dtype)
    X = random.normal(size=(random.choice(SIZES), widths[0])).astype(dtype) / 2
    if seed % 3 == 0:
        X *= random.random(X.shape) < 0.2
    return random, network, loss, X, sparse.csr_array(X) if seed % 3 == 0 else X


@pytest.mark.parametrize("dtype", TOLERANCE)
@pytest.mark.parametrize("seed", range(70))
def test_predictions(seed, dtype):
    _, network, _, X, given = random_case(seed, dtype)
    inputs, _, expected = twin.forward(in_float64(network), X)
    outputs = predict(network, given, "outputs")
    close = {"rtol": TOLERANCE[dtype] / 10, "atol": TOLERANCE[dtype] / 10}
    assert outputs.dtype == dtype
    assert_allclose(outputs, expected, **close)
    np.testing.assert_array_equal(predict(network, given[-1:], "outputs"), outputs[-1:])
    for layer, activations in enumerate(inputs[1:]):
        assert_allclose(predict(network, given, "hidden", hidden_layer=layer), activations, **close)
    if network.link == "softmax":
        assert predict(network, given, "labels").tolist() == outputs.argmax(1).tolist()


@pytest.mark.parametrize("dtype", TOLERANCE)
@pytest.mark.parametrize(
    "widths",
    [(27, 72, 24, 4), (3, 5, 1), (20, 100, 67, 19), (9, 2), (300, 290, 3), (40, 64, 32, 16)],
    ids=str,
)
@pytest.mark.parametrize("activation", ["relu", "leaky_relu", "tanh"])
def test_a_row_gets_the_same_bits_among_any_number_of_rows(widths, activation, dtype):
    random = np.random.default_rng(0)
    network = random_network(random, list(widths), activation, "identity", dtype)
    X = random.normal(size=(3301, widths[0])).astype(dtype)
    X *= random.random(X.shape) < random.random((len(X), 1)) ** 2  # from no zeros to nothing else
    outputs, close = predict(network, X, "outputs"), TOLERANCE[dtype] / 10
    assert_allclose(outputs, twin.forward(in_float64(network), X)[2], rtol=close, atol=close)
    for rows in *(slice(i, i + 1) for i in range(20)), slice(7, 10), slice(50), slice(9, 290):
        np.testing.assert_array_equal(predict(network, X[rows], "outputs"), outputs[rows])


@pytest.mark.parametrize("dtype", TOLERANCE)
@pytest.mark.parametrize(
    ("seed", "sparse_updates"), [*((i, False) for i in range(70)), *((i, True) for i in range(24))]
)
def test_training(seed, sparse_updates, dtype):
    random, network, loss, X, given = random_case(seed, dtype)
    if sparse_updates:
        X *= random.random(X.shape) < 2 / len(X)
        given = sparse.csr_array(X)
    y, matrix = random_targets(random, len(X), network.link, len(network.intercepts[-1]), dtype)
    weights = (0.5 + random.random(len(X))).astype(dtype)
    solver = random.choice(["adam", "sgd"]).item()
    settings = Settings(
        solver=solver,
        loss=loss,
        loss_parameter=0.3,
        batch=max(1, len(X) // int(random.choice([1, 2, 5]))),
        epochs=2,
        rate=1e-3,
        alpha=0.01,
        weight_decay=random.choice([0, 0.5]),
        momentum=0.8,
        nesterov=bool(random.integers(2)),
        beta_1=0.8,
        beta_2=0.95,
        epsilon=0.05,  # a tiny one would blow up the rounding of gradients near zero
        schedule=random.choice(["constant", "cosine"]).item(),
        cosine_epochs=2,
        sparse_updates=sparse_updates,
    )
    start, expected = in_float64(network), in_float64(network)
    curve = twin.train(expected, loss, X, matrix, weights.astype(float), solver, settings)
    trained = train(network, Samples(given, y, weights), settings)
    assert_allclose(trained["epochs"][:, :2].sum(1), curve, rtol=TOLERANCE[dtype])
    np.testing.assert_array_equal(flatten(network), flatten(start))
    arrays = (n.coefs + n.intercepts for n in (start, expected))
    for before, wanted, after in zip(
        *arrays, trained["coefs"] + trained["intercepts"], strict=True
    ):
        # Judged against the distance moved, so that standing still cannot pass.
        rounding = 20 * np.finfo(dtype).eps * abs(before).max()
        assert (
            abs(after - wanted).max()
            <= 10 * TOLERANCE[dtype] * abs(wanted - before).max() + rounding
        )


@pytest.mark.parametrize("dropout", [0, 0.3])
@pytest.mark.parametrize("activation", ACTIVATIONS)
@pytest.mark.parametrize(("link", "loss", "outputs"), HEADS)
def test_gradient_against_finite_differences(link, loss, outputs, activation, dropout):
    random = np.random.default_rng(1)
    widths = [4, 9, 5, outputs]
    network = random_network(random, widths, activation, link)
    y, _ = random_targets(random, 13, link, outputs)
    samples = Samples(random.normal(size=(13, 4)), y, 0.5 + random.random(13))
    settings = Settings(
        loss=loss, loss_parameter=0.3, batch=13, alpha=0.2, dropout=dropout, **PROBE
    )
    summed = 1 if loss in ("log_loss", "poisson") else outputs

    def evaluate(point):
        trained = train(unflatten(point, network), samples, settings)
        data, penalty, _, _ = trained["epochs"][0]
        return data * summed + penalty, -trained["moments"][0]

    point = flatten(network)
    for direction in random.normal(size=(4, len(point))):
        rise = evaluate(point + 1e-7 * direction)[0] - evaluate(point - 1e-7 * direction)[0]
        assert rise / 2e-7 == pytest.approx(evaluate(point)[1] @ direction, rel=1e-5, abs=1e-7)


@pytest.mark.parametrize("dtype", TOLERANCE)
@pytest.mark.parametrize("activation", ["logistic", "tanh", "silu"])
def test_elementary_functions_keep_their_relative_accuracy(activation, dtype):
    z = np.geomspace(1e-20, 80, 2000)
    z = np.r_[z, -z, 0].astype(dtype)[:, None]
    one, zero = np.ones((1, 1), dtype), np.zeros(1, dtype)
    network = Network([one, one], [zero, zero], activation, 0, "identity")
    close = {"rtol": 4 * np.finfo(dtype).eps}
    assert_allclose(
        predict(network, z, "outputs"), twin.forward(in_float64(network), z)[2], **close
    )
    exponential = Network([one], [zero], activation, 0, "exp")
    assert_allclose(predict(exponential, z, "outputs"), np.exp(z.astype(float)), **close)
    assert np.isfinite(predict(network, z * dtype(1e30), "outputs")).all()


def test_dropout_silences_its_share_and_keeps_the_mean():
    # Every hidden unit is 1, so the gradient of its outgoing weight is its mask times the error.
    width = 4000
    coefs = [np.zeros((1, width)), np.zeros((width, 1))]
    network = Network(coefs, [np.ones(width), np.ones(1)], "relu", 0, "identity")
    settings = Settings(loss="squared_error", batch=1, dropout=0.25, **PROBE)
    samples, stream, masks = Samples(np.zeros((1, 1)), np.zeros((1, 1))), stream_of(0), []
    for _ in range(2):
        trained = train(network, samples, settings, stream=stream)
        stream = trained["stream"]
        masks.append(-trained["moments"][0][width : 2 * width])
    assert set(masks[0]) == {0, 1 / 0.75}
    assert masks[0].mean() == pytest.approx(1, abs=0.03)
    assert abs(np.corrcoef(masks)[0, 1]) < 0.06
