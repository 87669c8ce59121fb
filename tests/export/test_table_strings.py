"""Names, labels, categories and prose in an exported tabular model."""

import json
import subprocess
import unicodedata

import numpy as np
import pandas as pd
import pytest

import eigenmlp as em
from c_compiler import SANITIZED
from table_runtimes import CTable, OnnxTable, assert_same_answers

pytestmark = pytest.mark.filterwarnings("ignore::eigenmlp.DataWarning")

SMALL = {"n_estimators": 2, "hidden_layer_sizes": (8,), "max_iter": 9, "random_state": 0}
AWKWARD = [
    *('say "hi"', "it's", "back\\", "*/ int x; /*", "// x", "what??/", "two\nlines", "%s%n"),
    *("$row ${members}", "int", "class", "NULL_", "errno", "size_t", "offsetof", "model_row"),
    *("MODEL_N_OUTPUTS", "Größe", "東京", "😀", "a b", "a_b", "1st", "x" * 5000, "label"),
    *("label_", "probabilities", "variable", "constant0", "stringsplit0", "rows"),
]


def fit_on(cells, **options):
    """Each cell gets an answer of its own."""
    X = pd.DataFrame({"cell": cells})
    codes, values = pd.factorize(X["cell"].astype(str))
    y = np.random.default_rng(0).permutation(len(values))[codes] + 0.5
    return em.TabularRegressor(**SMALL, **options).fit(X, y), X


@pytest.fixture(scope="module")
def awkward():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(400, len(AWKWARD))), columns=AWKWARD)
    X[AWKWARD[0]] = y = np.resize(np.array(AWKWARD, object), len(X))
    return em.TabularClassifier(**SMALL, categorical_features=[0]).fit(X, y), X


@pytest.fixture(scope="module")
def prose():
    rng = np.random.default_rng(0)
    words = ["Grüße", "ΟΔΟΣ", "東京駅", "한국어", "naïve", "ﬁne", "İstanbul", "late!", "😀", "x2"]
    picks = rng.integers(len(words), size=(400, 6))
    X = pd.DataFrame({"note": [" ".join(words[i] for i in row) for row in picks]})
    model = em.TabularRegressor(**SMALL).fit(X, picks.mean(axis=1))
    assert model.columns_[0].kind == "text"
    return model, X


def test_awkward_text_stays_text_in_c(awkward, compiler, tmp_path):
    model, X = awkward
    runtime = CTable(model, tmp_path, compiler, ["-O0"])
    assert runtime.names == AWKWARD
    assert runtime.texts("label", len(AWKWARD)) == model.classes_.tolist()
    assert_same_answers(runtime, model, X)


def test_awkward_text_stays_text_in_onnx(awkward):
    model, X = awkward
    runtime = OnnxTable(model)
    metadata = runtime.session.get_modelmeta().custom_metadata_map
    assert [given.name for given in runtime.session.get_inputs()] == AWKWARD
    assert [out.name for out in runtime.session.get_outputs()] == ["label__", "probabilities_"]
    assert json.loads(metadata["feature_names"]) == AWKWARD
    assert json.loads(metadata["classes"]) == model.classes_.tolist()
    assert runtime.predict(X).tolist() == model.predict(X).tolist()
    assert_same_answers(runtime, model, X)


@pytest.mark.parametrize(
    ("trained", "later"),
    [
        (["Oslo", "Bern", None], ["OSLO", "  oslo ", "Bern.", "Oslo Bern", "NULL", "n/a", "  "]),
        (
            ["New York", "a b c d e", "x\ty"],
            [" new   YORK ", "A b  c d e ", "x y", "New", "a " * 9],
        ),
        (["Malmö", "Île de Ré", "Οδος"], ["MALMÖ", "île de ré", "ÎLE DE RÉ", "οδος", "ΟΔΟΣ"]),
        (["Malmö", "Straße", "東京"], ["Malmo\u0308", "MALMO\u0308", "STRASSE", "straße", "東"]),
        ([7, 8, 9], ["7", "07", "7.0", "8.5", "70"]),
        ([1234, 80331, 501], ["01234", "00501", "1234.0"]),
        (["038", "38", "250", "250.0"], ["38.0", " 038"]),
        (["a", "A", "b", "B"], ["c", " A", "a "]),
        (["NA", "EU", "APAC"], ["na", "Na", "eu", None]),
        (["yes", "no", "maybe"], ["TRUE", "false", "y"]),
    ],
    ids=lambda cells: ascii(cells[0]),
)
def test_other_spellings_of_a_category(exported_table, trained, later):
    model, _ = fit_on(trained * 40, categorical_features=["cell"])
    X = pd.DataFrame({"cell": [*trained, *later, "unseen"]})
    assert_same_answers(exported_table(model), model, X)


def test_rare_categories_are_not_unseen(exported_table):
    cells = ["Oslo", "Bern"] * 100 + [f"Köping {i}" for i in range(60)]
    model, X = fit_on(cells, categorical_features=["cell"])
    X = pd.concat([X, pd.DataFrame({"cell": ["KÖPING 7", "Köping 99"]})])
    assert abs(np.diff(model.predict(X[-2:]))) > 0.01
    assert_same_answers(exported_table(model), model, X)


def test_prose_in_c(prose, tmp_path):
    model, X = prose
    notes = X["note"][:30].tolist()
    notes += [note.upper() for note in notes] + [unicodedata.normalize("NFD", n) for n in notes]
    notes += [None, " N/A ", "\u3000late!\u00a0", "\ufdfa" * 300, "naïve " * 4000 + "東京駅"]
    rng = np.random.default_rng(0)
    for top in (0x80, 0x400, 0x3400, 0xD800):
        notes += ["late! " + "".join(map(chr, row)) for row in rng.integers(1, top, (30, 20))]
    assert_same_answers(CTable(model, tmp_path), model, pd.DataFrame({"note": notes}))


def test_prose_whose_codes_are_hidden_in_c(tmp_path):
    rng = np.random.default_rng(0)
    words, picks = ["broken", "late", "thanks", "größer"], rng.integers(4, size=(300, 2))
    X = pd.DataFrame({"note": [f"{words[a]} é{i}x7 {words[b]}" for i, (a, b) in enumerate(picks)]})
    model = em.TabularRegressor(**SMALL).fit(X, picks.sum(axis=1))
    assert model.columns_[0].format.hides_codes
    assert_same_answers(CTable(model, tmp_path, flags=["-O0"]), model, X)


def test_two_models_read_any_bytes_within_bounds(prose, compile_c):
    towns, _ = fit_on(["Oslo", "Malmö", "New York", None] * 30)
    main = r"""
    #include <stdio.h>
    static int answers(const char *text) {
      const model_v2_row note = {text};
      const towns_row town = {text};
      double a, b;
      return !model_v2_predict(&note, 1, &a) && !towns_predict(&town, 1, &b) && a == a && b == b;
    }
    int main(void) {
      const char *pieces[] = {"\xC3", "\xE2\x82", "\xF0\x9F\x98", "\x80", "\xFF", "\xED\xA0\x80",
                              "\xF4\x90\x80\x80", "\xC0\x80", " ", "\xEF\xB7\xBA", "\xCC\x81", "a"};
      int count = answers(NULL) + answers("");
      for (size_t i = 0; i < 12 * 12 + 12; ++i) {
        const size_t repeats = i < 144 ? 1 : 10500;
        char pair[9];
        const char *second = pieces[i < 144 ? i / 12 : i % 12];
        const size_t n = (size_t)sprintf(pair, "%s%s", pieces[i % 12], second);
        char *text = (char *)calloc(repeats * n + 1, 1);
        for (size_t k = 0; k < repeats; ++k) memcpy(text + k * n, pair, n);
        count += answers(text);
        free(text);
      }
      printf("%d", count);
      return 0;
    }
    """
    source = em.to_c(prose[0], "model_v2") + em.to_c(towns, "towns") + main + "\n"
    flags = "-O1", *SANITIZED, "-lm"
    run = subprocess.run([compile_c(source, *flags)], capture_output=True, text=True)
    assert (run.returncode, run.stdout) == (0, "158"), run.stderr
