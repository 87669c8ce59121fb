"""What an estimator hands to a solver."""

from typing import TYPE_CHECKING, NamedTuple

from eigenmlp.engine.interface import Array
from eigenmlp.engine.model import Network
from eigenmlp.engine.training import Samples

if TYPE_CHECKING:
    pass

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
    loss_scale: float
    incremental: bool
