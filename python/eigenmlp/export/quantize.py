"""A layer's weights rounded to one byte each."""

from typing import NamedTuple

import numpy as np

from eigenmlp.engine.interface import Array

# An input's step is a float of one byte, from 2^-63 to 1.75: wider would cost a narrow layer much.
MANTISSA_BITS, LOWEST_EXPONENT = 2, -63
_EXPONENTS, _MANTISSAS = np.divmod(np.arange(256), 2**MANTISSA_BITS)
INPUT_STEPS = np.ldexp(1 + _MANTISSAS / 2**MANTISSA_BITS, _EXPONENTS + LOWEST_EXPONENT)
_LARGEST = 127


class Rounded(NamedTuple):
    """coef[k, j] is about weights[k, j] * INPUT_STEPS[input_codes[k]] * unit_steps[j]."""

    weights: Array  # int8, (fan_in, fan_out)
    input_codes: Array  # uint8, (fan_in,)
    unit_steps: Array  # in the layer's dtype, (fan_out,)


def to_int8(coef: Array, inputs_first: bool) -> Rounded:
    """With `inputs_first`, a weight moves by at most 0.5% of its input's largest weight. That
    suits features, which may be in any units. Otherwise it moves by at most 0.4% of its unit's
    largest, which suits targets. The steps along the other axis then refine the rounding.
    """
    sizes = np.abs(coef, dtype=np.float64)
    largest = sizes.max(axis=None if inputs_first else 0)
    shares = sizes / np.where(largest > 0, largest, 1)
    codes = np.searchsorted(INPUT_STEPS, shares.max(axis=1))  # rounds up
    levelled = coef / INPUT_STEPS[codes, None]
    # No subnormal step: it would be coarse, and some processors take it for zero.
    unit_steps = np.maximum(np.abs(levelled).max(axis=0) / _LARGEST, np.finfo(coef.dtype).tiny)
    weights = np.rint(levelled / unit_steps).astype(np.int8)
    return Rounded(weights, codes.astype(np.uint8), unit_steps.astype(coef.dtype))
