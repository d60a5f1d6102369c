"""The one timer that every provider goes through."""

import ctypes
import itertools
import time

from clothsim.bench.gemm.case import Problem
from clothsim.bench.gemm.driver import call, hold_stream
from clothsim.bench.gemm.providers import Product
from clothsim.bench.timing import Timing, summarise

_FEWEST_SAMPLES, _SAMPLES = 3, 20
_ENOUGH_SECONDS = 2.0  # A slow provider stops short of its count.
_WARM_UP_SECONDS = 0.03  # An idle GPU takes a while to raise its clock.
_LONGEST_HOLD_SECONDS = 0.03


def iterations(problem: Problem, device: str) -> int:
    """In proportion to 1/N³, within bounds, so that every size takes about as long."""
    at_1024, fewest, most = (320, 10, 2560) if device == "cuda" else (3, 3, 200)
    return min(max(round(at_1024 * 2 * 1024**3 / problem.operations), fewest), most)


def time_product(product: Product, count: int) -> Timing:
    """The time of one product, from about `count` of them in up to 20 equal batches."""
    clock = _by_wall_clock if product.stream is None else _by_events
    warm = time.perf_counter() + _WARM_UP_SECONDS
    (each,) = clock(product, 1, 1)
    if count * each > _ENOUGH_SECONDS:
        count = max(_FEWEST_SAMPLES, int(_ENOUGH_SECONDS / each))
    samples = min(count, _SAMPLES)
    batch = count // samples
    while time.perf_counter() < warm:
        clock(product, 1, batch)
    return summarise([seconds / batch for seconds in clock(product, samples, batch)])


def _by_wall_clock(product: Product, samples: int, batch: int) -> list[float]:
    marks = [time.perf_counter()]
    for _ in range(samples):
        for _ in range(batch):
            product.start()
        product.wait()
        marks.append(time.perf_counter())
    return [after - before for before, after in itertools.pairwise(marks)]


def _by_events(product: Product, samples: int, batch: int) -> list[float]:
    """A small product takes less time than its launch from Python.

    So the stream is held while a batch is queued, and the events see only the device's time.
    """
    stream = ctypes.c_void_p(product.stream)
    before, after = ctypes.c_void_p(), ctypes.c_void_p()
    for event in (before, after):
        call("cuEventCreate", ctypes.byref(event), 0)
    began = time.perf_counter()
    for _ in range(batch):
        product.start()
    queueing = time.perf_counter() - began

    seconds, milliseconds = [], ctypes.c_float()
    for _ in range(samples):
        hold_stream(stream, min(1.5 * queueing + 1e-4, _LONGEST_HOLD_SECONDS))
        product.start()  # Untimed, so that the timed ones find the device busy.
        call("cuEventRecord", before, stream)
        for _ in range(batch):
            product.start()
        call("cuEventRecord", after, stream)
        call("cuEventSynchronize", after)
        call("cuEventElapsedTime", ctypes.byref(milliseconds), before, after)
        seconds.append(milliseconds.value / 1000)
    for event in (before, after):
        call("cuEventDestroy_v2", event)
    return seconds
