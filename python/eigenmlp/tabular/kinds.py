"""The kinds of network that an ensemble chooses among. No one of them suits every table."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from eigenmlp.engine.interface import Settings

_MIN_BATCH, _USUAL_BATCH, _MAX_BATCH = 16, 96, 256
_MIN_STEPS = 26  # Of an epoch.
_MANY_STEPS = 4000  # Of a run. Past this, the batch grows.
_DECAYING_STEPS = 100  # A shorter run gets only a part of the decay.


class Kind(NamedTuple):
    name: str
    hidden: Sequence[int]
    activation: str
    dropout: float
    epochs: float  # For a table of usual size.
    rate: float
    decay: float  # Over the whole run, weight decay alone would divide a weight by e to this.
    # The first layer's learning rates, over the other layers':
    dense: float
    ramps: float
    levels: float
    focus: float  # The power of a column's relevance that multiplies those three.
    knots: int  # Of the most relevant number.

    def settings(self, loss: str, quantile: float, n_rows: int, epochs: int) -> Settings:
        largest = np.clip(epochs * n_rows // _MANY_STEPS, _USUAL_BATCH, _MAX_BATCH)
        batch = int(np.clip(n_rows // _MIN_STEPS, _MIN_BATCH, largest))
        steps = max(epochs * n_rows / batch, _DECAYING_STEPS)
        return Settings(
            loss=loss,
            loss_parameter=quantile,
            batch=batch,
            epochs=epochs,
            rate=self.rate,
            weight_decay=self.decay / steps / (self.rate / 2),  # The cosine halves the mean rate.
            beta_1=0.9,
            beta_2=0.99,
            epsilon=1e-8,
            dropout=self.dropout,
        )


# fmt: off
#            name     hidden        units   drop  epochs rate   decay dense ramps levels focus knots
DEEP =  Kind("deep",  (96, 48),     "relu", 0.0,  12,    0.011, 2.4,  1.0,  0.55, 0.5,   0.4,  80)
SHARP = Kind("sharp", (160,),       "relu", 0.05, 12,    0.036, 3.2,  1.0,  0.55, 0.3,   0.35, 32)
CALM =  Kind("calm",  (128,),       "relu", 0.15, 9,     0.012, 2.5,  0.8,  0.25, 0.6,   0.5,  64)
BARE =  Kind("bare",  (64, 48, 48), "gelu", 0.05, 12,    0.012, 3.0,  1.8,  0.0,  0.6,   0.6,  0)
PLAIN = Kind("plain", (64,),        "gelu", 0.1,  6,     0.012, 3.0,  1.5,  0.3,  0.5,   0.8,  24)
EVEN =  Kind("even",  (32,),        "tanh", 0.0,  6,     0.020, 8.0,  0.3,  0.0,  0.3,   0.0,  0)
SCOUT = Kind("scout", (48,),        "relu", 0.0,  4,     0.010, 2.0,  1.5,  0.5,  0.7,   0.0,  16)
# It learns how large the errors are, for intervals.
DOUBT = Kind("doubt", (32,),        "gelu", 0.1,  5,     0.012, 3.0,  1.0,  0.5,  0.5,   0.5,  16)
# Larger ones, for the preset "best", and a smaller one, for "fast".
GREAT = Kind("great", (256, 96),    "relu", 0.1,  16,    0.012, 4.0,  1.0,  0.6,  0.4,   0.3,  48)
VAST =  Kind("vast",  (384,),       "gelu", 0.1,  14,    0.025, 3.5,  1.5,  1.0,  0.4,   0.3,  24)
SOFT =  Kind("soft",  (128, 64),    "gelu", 0.15, 14,    0.012, 4.0,  2.0,  0.0,  0.5,   0.7,  0)
BRIEF = Kind("brief", (96,),        "relu", 0.0,  8,     0.030, 2.4,  1.0,  0.55, 0.3,   0.4,  32)
# fmt: on
