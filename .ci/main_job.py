"""The main job on an installed eigenmlp: the post's network, then the engine on real data."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from sklearn.datasets import load_digits

import eigenmlp as em

assert Path(em.__file__).is_relative_to(sys.prefix), em.__file__

rng = em.CRand("msvc", seed=1)
X, y = em.make_dataset(n_samples=100, n_features=10, rng=rng)
nn = em.NN(X, y, alph=0.1, hidden=5, rng=rng)
nn.train(2000)
assert em.accuracy_report(y, nn.ForWard()).accuracy == 0.95

X, y = load_digits(return_X_y=True)
X = X / 16
model = em.MLPClassifier((32,), learning_rate_init=0.03, tol=0.1, random_state=0)
model.fit(X[::2], y[::2])
with TemporaryDirectory() as folder:
    em.save(model, Path(folder, "digits.safetensors"))
    accuracy = em.load(Path(folder, "digits.safetensors")).score(X[1::2], y[1::2])
assert accuracy > 0.9, accuracy

(module,) = (name for name in sys.modules if name.startswith("eigenmlp._engine_"))
print("trained with", module.removeprefix("eigenmlp."))
