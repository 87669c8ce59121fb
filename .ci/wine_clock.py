"""Makes Wine's clock tick as Windows's does. Dask waits for ten equal readings in a row."""

import time

_fine = time.time
time.time = lambda: int(_fine() * 64) / 64
