"""Arrays from whatever a program passes for one."""

from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray


def numbers(value: object) -> NDArray[Any]:
    """An array of real numbers, in their own type where they have one.

    Anything else, such as ragged lists or words, gives one NaN in the shape (1,). No caller's
    check of shape and range lets that pass, so one message serves for every kind of mistake.
    """
    with suppress(TypeError, ValueError, OverflowError):
        array = np.asarray(value)
        if array.dtype.kind != "c":
            return array if array.dtype.kind in "iuf" else array.astype(np.float64)
    return np.full(1, np.nan)
