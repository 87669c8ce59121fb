"""Learning from text: for each fold, a linear network on the terms, called a reader."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from eigenmlp.engine.interface import Samples, Settings
from eigenmlp.engine.lookups import Lookups
from eigenmlp.engine.network import Network
from eigenmlp.engine.prediction import predict
from eigenmlp.tables.cells import Floats
from eigenmlp.tabular.lessons import Learned, Lesson
from eigenmlp.tabular.splits import Indices
from eigenmlp.tabular.tasks import Done, Job, Tasks
from eigenmlp.tabular.text_encoding import Singles
from eigenmlp.tabular.vocabulary import Bagged

_WORD_GAIN = 20.0  # A usual term's learning rate, over the intercepts'.
_LEAST_TELLING, _MAX_TELLING, _TELLING_POWER = 0.5, 100.0, 0.4
_RATES = (4e-4, 1.5e-3, 6e-3)
_BATCH = 32
_USUAL_ROWS, _USUAL_EPOCHS, _MIN_EPOCHS, _MAX_EPOCHS = 15_000, 4, 2, 30
_ROWS_PER_TEXT, _FEW_ROWS = 10, 50_000  # Where texts repeat, so many rows make an epoch.
_MIN_GAIN = 0.002  # Of the loss. Terms that tell less are not kept.


class Reading(NamedTuple):
    text: Bagged
    folds: Indices


def fit_texts(
    readings: list[Reading], lesson: Lesson, tasks: Tasks, rng: np.random.Generator
) -> list[Learned]:
    """The first fold chooses each learning rate, and so how closely the text is fitted."""
    folds: list[list[int]] = [np.unique(r.folds).tolist() if r.text.bags else [] for r in readings]
    usable = [i for i, own in enumerate(folds) if len(own) > 1]

    def train(wanted: list[tuple[int, int, float]]) -> list[Done]:
        return tasks.train([_job(readings[i], f, rate, lesson, rng) for i, f, rate in wanted])

    trials = iter(train([(i, folds[i][0], rate) for i in usable for rate in _RATES]))
    best = {
        i: min(zip(_RATES, trials, strict=False), key=lambda trial: trial[1].loss) for i in usable
    }
    rest = iter(train([(i, fold, best[i][0]) for i in usable for fold in folds[i][1:]]))
    readers = {i: [best[i][1], *(next(rest) for _ in folds[i][1:])] for i in usable}
    return [
        _learned(reading, dict(zip(folds[i], readers.get(i, []), strict=False)), lesson)
        for i, reading in enumerate(readings)
    ]


def _learned(reading: Reading, readers: dict[int, Done], lesson: Lesson) -> Learned:
    text, (y, weights) = reading.text, (lesson.y, lesson.weights)
    loss = useless = 0.0
    for fold, reader in readers.items():
        held = reading.folds == fold
        constant = lesson.target.constant(y[~held], weights[~held])
        judged = lesson.target.judged(
            np.broadcast_to(constant, (held.sum(), len(constant))), y[held]
        )
        useless += weights[held].sum() * lesson.target.mean_loss(judged, y[held], weights[held])
        loss += weights[held].sum() * reader.loss
    if text.bags is None or not loss < (1 - _MIN_GAIN) * useless:
        return Learned(text.without_terms(), text.lengths[None])

    tables = [reader.state.network.coefs[0] for reader in readers.values()]
    mean = np.asarray(sum(tables) / len(tables), np.float32)
    level = np.average(_scores_of(text.bags, mean)[text.positions], axis=0, weights=weights)
    scores = np.empty((len(y), len(level)), np.float32)
    for fold, table in zip(readers, tables, strict=True):
        # A reader's mean tells of its own folds, and so of the held one. It is taken out.
        own, held = _scores_of(text.bags, table)[text.positions], reading.folds == fold
        scores[held] = own[held] - np.average(own[~held], axis=0, weights=weights[~held]) + level
    return Learned(replace(text.encoding, weights=mean), np.vstack([text.lengths, scores.T]))


def _job(
    reading: Reading, fold: int, rate: float, lesson: Lesson, rng: np.random.Generator
) -> tuple[Job, Samples]:
    is_held, text = reading.folds == fold, reading.text
    training, held = (np.flatnonzero(side).astype(np.uint32) for side in (~is_held, is_held))
    n_rows = min(len(training), max(_FEW_ROWS, _ROWS_PER_TEXT * (int(text.positions.max()) + 1)))
    epochs = round(_USUAL_EPOCHS * np.sqrt(_USUAL_ROWS / n_rows))
    # So large an epsilon lets a rare term's step follow its error, as in plain descent.
    settings = Settings(
        loss=lesson.target.loss,
        loss_parameter=lesson.target.quantile,
        batch=_BATCH,
        epochs=min(max(epochs, _MIN_EPOCHS), _MAX_EPOCHS),
        rate=rate,
        beta_2=0.999,
        epsilon=1e-3,
    )
    intercepts = lesson.target.constant_sums(lesson.y[training], lesson.weights[training])
    weights = lesson.weights.astype(np.float32)
    start = partial(
        _start, (intercepts, lesson.target.layer[1]), lesson.signals, weights * ~is_held
    )
    job = Job(start, int(rng.integers(2**31)), settings, training, held, n_rows)
    return job, Samples(text.of_examples(), lesson.y, weights)


def _start(
    output: tuple[Singles, str], signals: Floats, weights: Singles, bags: Lookups, _: object
) -> tuple[Network, Lookups]:
    """A term learns faster the more clearly it goes with the target in the training rows.

    Otherwise the few words that decide would be drowned by the many that do not.
    """
    from scipy import sparse  # slow to import, and prediction does without

    assert bags.bags is not None
    starts, words, amounts, of_rows = bags.bags
    assert of_rows is not None
    shape = len(starts) - 1, bags.layout.words
    is_in = sparse.csr_array((np.ones_like(amounts), words, starts), shape).T
    signals = signals - np.average(signals, axis=0, weights=weights)
    terms = [*(weights * signal for signal in signals.T), weights**2]
    sums = is_in @ np.stack([np.bincount(of_rows, t, shape[0]) for t in terms], 1, dtype=np.float32)
    telling = np.square(sums[:, :-1]).mean(axis=1) / (sums[:, -1] + 1)  # About 1 by chance.
    gains = _WORD_GAIN * np.minimum(telling + _LEAST_TELLING, _MAX_TELLING) ** _TELLING_POWER
    table = np.zeros((shape[1], len(output[0])), np.float32)
    network = Network([table], [output[0]], "identity", 0, output[1])
    return network, bags._replace(gains=gains, means=np.zeros_like(gains))


def _scores_of(bags: Lookups, weights: Singles) -> Singles:
    linear = Network([weights], [np.zeros(len(weights.T), np.float32)], "identity", 0, "identity")
    return predict(linear, bags, "outputs", n_jobs=1)
