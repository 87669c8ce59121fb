"""Right runs pass however they round, and wrong ones fail. benchmarks/ has the long sweep."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest

import eigenmlp as em
from eigenmlp import engine
from eigenmlp.original.crossvalidation import TOLERANCE, check_output
from eigenmlp.original.engine_check import check_engine
from eigenmlp.original.experiment import Experiment
from eigenmlp.original.printout import parse_run
from eigenmlp.original.printout_check import check_printout
from original.lookalikes import FAULTS, descend, draw_experiment, printout

CHAOTIC = Experiment(n_samples=20, hidden=8, epochs=600, alph=0.6, seed=11)
EXPERIMENTS = {
    **{f"seed {seed}": draw_experiment(seed, max_epochs=500) for seed in range(10)},
    "chaotic": ("msvc", CHAOTIC),
    "loss reaches zero": ("msvc", Experiment(n_samples=2, epochs=1500)),
    "every unit on its kink": ("glibc", Experiment(n_samples=30, n_features=1, epochs=1000)),
    "diverges": ("glibc", Experiment(30, 30, hidden=3, epochs=100, alph=1, seed=1615)),
    "no learning": ("msvc", Experiment(epochs=30, alph=0)),
}
each_experiment = pytest.mark.parametrize(
    ("libc", "experiment"), EXPERIMENTS.values(), ids=EXPERIMENTS
)
each_fault = pytest.mark.parametrize("fault", FAULTS)
each_alph = pytest.mark.parametrize("alph", [0.01, 0.1, 0.3])


@each_experiment
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_program_that_rounds_differently_passes(libc, experiment, dtype):
    assert check_output(printout(libc, experiment, dtype=dtype), "", experiment).problems == []


@each_experiment
def test_the_engine_passes(libc, experiment, isa):
    assert check_engine(experiment.problem(libc), experiment.epochs, TOLERANCE).problems == []


def test_the_engine_passes_where_an_unbroken_run_leaves_the_tolerance(isa):
    assert check_engine(Experiment().problem("glibc"), 3000, TOLERANCE).complete


@each_fault
@each_alph
def test_a_wrong_program_fails(fault, alph):
    experiment = Experiment(epochs=250, alph=alph)
    assert check_output(printout("glibc", experiment, fault), "", experiment).first_bad_epoch


@each_fault
@each_alph
def test_a_wrong_engine_fails(fault, alph, monkeypatch):
    monkeypatch.setattr(engine, "descend", partial(descend, fault=fault))
    assert not check_engine(Experiment(alph=alph).problem("glibc"), 250, TOLERANCE).ok


def test_an_engine_that_goes_wrong_only_in_a_long_run_fails(monkeypatch):
    def tiring(*data, rate, slope, epochs):
        return descend(*data, rate=rate * (0.99 if epochs > 100 else 1), slope=slope, epochs=epochs)

    monkeypatch.setattr(engine, "descend", tiring)
    assert not check_engine(Experiment().problem("msvc"), 200, TOLERANCE).ok


def test_the_report_admits_what_it_cannot_judge(tmp_path):
    (tmp_path / "run.txt").write_bytes(printout("msvc", CHAOTIC))
    result = em.crossvalidate(output=tmp_path / "run.txt", **vars(CHAOTIC))
    program = result.comparisons[0]
    assert program.max_loss_difference > 0.01
    assert program.exact_epochs <= program.close_epochs <= program.judged_epochs < 600
    assert f"rounding could explain any value: {600 - program.judged_epochs} losses" in str(result)
    assert "PASS: everything that could be judged agrees" in str(result)


@pytest.mark.parametrize(
    ("epoch", "factor", "message"),
    [(600, 1.5, "the last loss is"), (590, np.nan, "epoch 591"), (590, -1, "epoch 590")],
)
def test_a_run_that_cannot_be_judged_must_still_agree_with_itself(epoch, factor, message):
    run = parse_run(printout("msvc", CHAOTIC), "")
    run.losses[epoch - 1] *= factor
    (problem,) = check_printout(run, CHAOTIC.problem("msvc"), TOLERANCE).problems
    assert message in problem


def test_a_run_that_diverges_is_judged_up_to_there(tmp_path):
    (tmp_path / "run.txt").write_bytes(printout("msvc", Experiment(epochs=50, alph=3)))
    result = em.crossvalidate(output=tmp_path / "run.txt", epochs=50, alph=3)
    assert result.ok
    assert all(c.judged_epochs < 10 for c in result.comparisons)
    assert str(result).count("not judged, as training diverges") == 2


def test_one_changed_loss_fails_in_a_run_that_rounds_differently():
    experiment = Experiment(epochs=1000)
    run = parse_run(printout("glibc", experiment), "")
    run.losses[-10] *= 1.01
    assert check_printout(run, experiment.problem("glibc"), TOLERANCE).first_bad_epoch == 991


@pytest.mark.parametrize("verdict", [True, False])
def test_a_prediction_printed_as_one_half_may_have_either_verdict(verdict):
    one = np.ones((1, 1), np.float32)
    problem = replace(
        Experiment(alph=0).problem("msvc"), input=one, y_true=one, W1_T=one, W2_T=one / 2
    )
    lines = f"0.25\nPredicted Value True Value\n0.5 for 1 is {verdict}\naccuracy: {verdict:d}"
    assert check_printout(parse_run(lines.encode(), ""), problem, TOLERANCE).ok


def test_a_sample_that_sums_to_zero_may_have_either_label(monkeypatch):
    experiment = Experiment(epochs=20, seed=47)
    nn, _ = experiment.start("msvc")
    labels = nn.y_true.copy()
    sample = np.abs(nn.input.sum(axis=0)).argmin()
    labels[0, sample] = 1 - labels[0, sample]
    relabelled = em.NN(nn.input, labels)
    relabelled.W1_T, relabelled.W2_T = nn.W1_T, nn.W2_T
    with monkeypatch.context() as patch:
        patch.setattr(Experiment, "start", lambda *_: (relabelled, None))
        printed = printout("msvc", experiment)
    assert check_output(printed, "", experiment).ok
