"""The Paddle backend, on the CPU."""

import warnings
from functools import partial
from typing import Any

from numpy.typing import NDArray

from clothsim.backends.arrays.tensor_engine import TensorEngine
from clothsim.backends.arrays.vocabulary import Library
from clothsim.backends.hardware import processor_name
from clothsim.backends.protocol import Availability, Engine

with warnings.catch_warnings():
    warnings.filterwarnings("ignore", "No ccache found")  # It matters only to C++ extensions.
    import paddle

# Paddle's handlers answer an ordinary SIGTERM with a C++ stack trace.
paddle.disable_signal_handler()


def probe(device: str) -> Availability:
    return Availability("paddle", device, True, description=processor_name())


def create_engine(device: str, tables: dict[str, NDArray[Any]], sizes: dict[str, int]) -> Engine:
    # The remembered views of a table must see what is stored in it.
    paddle.set_flags({"FLAGS_use_stride_kernel": True})
    library = Library(
        paddle,
        upload=partial(paddle.to_tensor, place=device),
        download=lambda tensor: tensor.numpy(),
        # Its `index_select` and `sum` take several times as long as these.
        take_columns=lambda rows, index: paddle.gather(rows, index, 1),
        total=lambda values, axis: paddle.add_n(values.unbind(axis)),
    )
    return TensorEngine(library, tables, sizes)
