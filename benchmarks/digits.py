"""Both MLPClassifiers at their defaults on scikit-learn's digits, with a quarter held out."""

from sklearn import neural_network
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

import eigenmlp as em
from eigenmlp.engine import isa
from timing import duration, race


def main() -> None:
    X, X_test, y, y_test = train_test_split(*load_digits(return_X_y=True), random_state=0)
    outcome = race(
        {
            "eigenmlp": lambda: em.MLPClassifier(random_state=0).fit(X, y),
            "scikit-learn": lambda: neural_network.MLPClassifier(random_state=0).fit(X, y),
        },
        rounds=5,
    )
    for name, model in outcome.results.items():
        accuracy, time = model.score(X_test, y_test), duration(outcome.median(name))
        print(f"{name:>12}: {accuracy:.2%} after {model.n_iter_} epochs, in {time}")
    print(f"{outcome.speedup():.1f}x as fast, on {isa()}")


if __name__ == "__main__":
    main()
