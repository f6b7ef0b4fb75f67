"""Names for the array types that the numerical code passes around."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.intp]


def ratio(numerator: Floats, denominator: Floats) -> Floats:
    """Divide element by element, giving 0 where the denominator is not positive."""
    quotient = np.zeros(np.broadcast_shapes(numerator.shape, denominator.shape))
    np.divide(numerator, denominator, out=quotient, where=denominator > 0)
    return quotient


def read_only(array: Floats) -> Floats:
    array.flags.writeable = False
    return array
