import subprocess
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy.special import expit

import eigenmlp as em
from c_compiler import SANITIZED

BUILDS = [["-O0"], ["-O2"], ["-O3", "-march=native"], ["-O2", "-DMODEL_NO_VECTORS"]]


@pytest.mark.parametrize("compiler", [None, "clang"], indirect=True)
@pytest.mark.parametrize("flags", BUILDS, ids=" ".join)
def test_every_build(in_c, fitted, assert_agrees, compiler, flags):
    for task, dtype, activation in (("multiclass", "f4", "tanh"), ("multilabel", "f8", "gelu")):
        model, X = fitted(task, dtype, activation=activation)
        assert_agrees(in_c(model, flags, compiler), model, X)


@pytest.mark.parametrize("weights", [None, "int8"])
def test_c99_and_cpp11_agree(in_c, fitted, compiler, weights):
    model, X = fitted("many_classes", np.float32, activation="gelu")
    results = in_c(model, ["-Os"], compiler, weights=weights).predict_proba(X)
    np.testing.assert_allclose(results, model.predict_proba(X), atol=0.03 if weights else 2e-5)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_weights_are_written_exactly(in_c, fitted, dtype):
    model, _ = fitted("regression", dtype, 500, hidden_layer_sizes=())
    info, rng = np.finfo(dtype), np.random.default_rng(0)
    values = np.ldexp(rng.uniform(-1, 1, 500), rng.integers(info.minexp, info.maxexp, 500))
    values[:5] = info.max, info.smallest_subnormal, 0, 1, 123456792
    model.coefs_[0][:, 0], model.intercepts_[0][:] = values, 0
    np.testing.assert_array_equal(
        in_c(model).predict(np.eye(500, dtype=dtype)), values.astype(dtype)
    )


@pytest.mark.parametrize("weights", [None, "int8"])
@pytest.mark.parametrize("vectors", [[], ["-DMODEL_NO_VECTORS"]], ids=["vectors", "scalar"])
def test_odd_widths_read_nothing_beyond_their_arrays(compile_c, fitted, weights, vectors):
    model, _ = fitted("multiclass", np.float32, hidden_layer_sizes=(1, 81, 16, 15))
    main = """
        int main(void) {
          static const model_real x[5 * MODEL_N_FEATURES];
          int places[5];
          return (int)model_predict(x, 5, places);
        }
    """
    subprocess.run(
        [compile_c(em.to_c(model, weights=weights) + main, *SANITIZED, *vectors)], check=True
    )


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    ("function", "truth"), [("exp", np.exp), ("tanh", np.tanh), ("logistic", expit)]
)
def test_its_own_functions_are_accurate(in_c, dtype, function, truth):
    activation, loss = ("identity", "poisson") if function == "exp" else (function, "huber")
    model = em.MLPRegressor(loss, (1,), activation).partial_fit(np.ones((2, 1), dtype), [1, 1])
    model.coefs_ = [np.ones((1, 1), dtype)] * 2
    model.intercepts_ = [np.zeros(1, dtype)] * 2
    sizes = np.geomspace(1e-20, 85 if dtype is np.float32 else 705, 20_000)
    z = np.concatenate([sizes, -sizes]).astype(dtype)
    values = in_c(model).predict(z[:, None])
    np.testing.assert_allclose(values, truth(z.astype(float)), rtol=4 * np.finfo(dtype).eps)


@pytest.mark.parametrize("activation", ["relu", "tanh", "logistic"])
def test_unusable_rows_are_counted_and_marked(in_c, fitted, activation):
    model, X = fitted("multiclass", np.float32, activation=activation)
    model.coefs_[0][5] = 100
    expected = model.predict_proba(X)
    bad = [1, 6, 20, 42]
    X[bad, [0, 18, 5, 17]] = np.nan, np.inf, 3e38, -np.inf
    expected[bad] = np.nan
    compiled = in_c(model)
    np.testing.assert_allclose(compiled.predict_proba(X), expected, atol=1e-5)
    assert compiled.failures == len(bad)
    places = compiled.call(compiled.library.model_predict, X, np.intc)
    assert np.flatnonzero(places == -1).tolist() == bad


def test_a_poisson_overflow_is_counted(in_c, fitted):
    model, X = fitted("poisson")
    model.intercepts_[-1][:] = 1000
    compiled = in_c(model)
    assert np.isnan(compiled.predict(X)).all()
    assert compiled.failures == len(X)


def test_threads_and_batches_do_not_change_a_row(in_c, fitted):
    model, X = fitted("multiclass", np.float32)
    compiled = in_c(model)
    alone = np.vstack([compiled.predict_proba(row[None]) for row in X])
    orders = np.random.default_rng(0).integers(len(X), size=(8, 20_000))
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda order: compiled.predict_proba(X[order]), orders))
    np.testing.assert_array_equal(results, alone[orders])


def test_a_wide_layer_keeps_the_stack_small(in_c, fitted, assert_agrees):
    model, X = fitted("regression", hidden_layer_sizes=(1, 1500))
    assert_agrees(in_c(model, ["-O1", "-Wframe-larger-than=30000"]), model, X)
    with pytest.raises(ValueError, match="32,768 units"):
        em.to_c(fitted("regression", hidden_layer_sizes=(1, 2**15 + 1))[0])


def test_two_models_in_one_program_with_no_library(compile_c, fitted, tmp_path):
    first, X = fitted("binary", np.float32, activation="tanh")
    second, _ = fitted("poisson", activation="gelu")
    (tmp_path / "first.c").write_text(em.to_c(first, "first"))
    (tmp_path / "second.c").write_text(em.to_c(second, name="model_2"))
    rows = ", ".join(map(float.hex, X[:5].ravel().tolist()))
    main = f"""
        #include <stdio.h>
        #define FIRST_DECLARATIONS_ONLY
        #include "first.c"
        #include "second.c"
        int main(void) {{
          const first_real x[5 * FIRST_N_FEATURES] = {{{rows}}};
          const model_2_real wide_x[5 * MODEL_2_N_FEATURES] = {{{rows}}};
          int places[5];
          double counts[5];
          if (first_predict(x, 5, places) || model_2_predict(wide_x, 5, counts)) return 1;
          for (int i = 0; i < 5; ++i) printf("%s %.17g\\n", first_labels[places[i]], counts[i]);
          return 0;
        }}
    """
    program = compile_c(main, tmp_path / "first.c", *SANITIZED)
    done = subprocess.run([program], capture_output=True, text=True, check=True)
    words = done.stdout.split()
    assert done.stderr == ""
    assert words[::2] == first.predict(X[:5]).tolist()
    np.testing.assert_allclose(np.array(words[1::2], float), second.predict(X[:5]))
    compile_c(main, tmp_path / "first.c")  # links without -lm


@pytest.mark.parametrize("name", ["", "2x", "_x", "a b", "a\n", "é", "x; int y", None])
def test_the_name_is_an_identifier(fitted, name):
    with pytest.raises(ValueError, match="C identifier"):
        em.to_c(fitted("binary")[0], name)


def test_gcc_for_windows_compiles_it_with_avx(fitted, compile_c):
    source = em.to_c(fitted("multiclass")[0])
    built = compile_c(source, "-S", "-O0", "-mavx2", compiler="x86_64-w64-mingw32-gcc")
    assert "%ymm" not in built.read_text()  # It would put them on a stack aligned for half that.
