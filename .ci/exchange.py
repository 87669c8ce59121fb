"""Models that one system saves and another loads: exchange.py save|check FOLDER"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

import eigenmlp as em

action, folder = sys.argv[1], Path(sys.argv[2])
rng = np.random.default_rng(0)
numbers = rng.normal(size=(300, 4))
table = pd.DataFrame(numbers, columns=list("abcd")).assign(
    city=rng.choice(["Köln", "東京", "Lyon"], 300),
    day=pd.date_range("2024-01-01", periods=300, freq="29h", tz="Europe/Paris"),
    note=[f"order {i} was {'très bon' if a > 0 else 'late'}" for i, a in enumerate(numbers[:, 1])],
)
y = numbers[:, 0] + np.sign(numbers[:, 1]) + (table["city"] == "東京")

for name, model, X in [
    ("network", em.MLPRegressor(solver="lbfgs", tol=0.01, random_state=0), numbers),
    ("table", em.TabularRegressor(preset="fast", random_state=0), table),
]:
    if action == "save":
        folder.mkdir(exist_ok=True)
        em.save(model.fit(X, y), folder / f"{name}.safetensors")
        np.save(folder / f"{name}.npy", model.predict(X))
    else:
        loaded = em.load(folder / f"{name}.safetensors")
        np.testing.assert_allclose(loaded.predict(X), np.load(folder / f"{name}.npy"), atol=1e-4)
        assert loaded.score(X, y) > 0.7
        print(f"the {name} model predicts here as it did there")
