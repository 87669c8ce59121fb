"""What an estimator hands to a solver."""

from typing import NamedTuple

from eigenmlp.engine.interface import Array
from eigenmlp.engine.model import Network
from eigenmlp.engine.training import Samples

# Fitted attributes that Adam and SGD leave, and L-BFGS does not.
CURVE_ATTRIBUTES = (
    "loss_curve_",
    "best_loss_",
    "validation_scores_",
    "validation_loss_curve_",
    "best_validation_score_",
)


class Problem(NamedTuple):
    network: Network
    samples: Samples
    validation: Samples | None
    rows: tuple[Array, Array] | None  # given training and validation rows of `samples`
    widths: list[int]
    loss_scale: float  # a loss that a useless but sane model could have
    incremental: bool
