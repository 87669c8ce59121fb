"""The post's experiment: draw the data, then the weights, from one stream."""

from dataclasses import dataclass

from eigenmlp.original.arguments import as_count
from eigenmlp.original.data import CRand, make_dataset
from eigenmlp.original.nn import NN
from eigenmlp.original.problem import Problem


@dataclass(frozen=True)
class Experiment:
    """The constants of the original program. The defaults are the post's."""

    n_samples: int = 100
    n_features: int = 10
    hidden: int = 5
    epochs: int = 2000
    alph: float = 0.1
    seed: int = 1

    def __post_init__(self) -> None:
        for name in ("n_samples", "n_features", "hidden", "epochs"):
            as_count(name, getattr(self, name))

    def start(self, libc: str) -> tuple[NN, CRand]:
        """The untrained network, and the stream after its draws."""
        rng = CRand(libc, self.seed)
        X, y = make_dataset(self.n_samples, self.n_features, rng)
        return NN(X, y, self.alph, self.hidden, rng), rng

    def problem(self, libc: str) -> Problem:
        nn, _ = self.start(libc)
        return Problem(nn.input, nn.y_true, nn.W1_T, nn.W2_T, nn.alph)
