"""The order in which seams close, and the weightless moments in which they do.

Each layer is dressed in turn, while those outside it wait. First its panels are closed into tubes
round the body, at the height where their maker put them. Only then are the tubes joined to each
other, since a skirt that pulled on an open bodice would drag it off the shoulders.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from clothsim.model.assembly import Assembly
from clothsim.model.scene import Scene, World
from clothsim.physics.sewing.placing import Placing
from clothsim.physics.sewing.threads import Threads

_CALMING_DRAG = 8.0  # 1/s while sewing, so that the panels do not overshoot
_EASING_SECONDS = 0.25  # over which weight returns
_WRAPPING_GRIP = 0.3  # of the friction, so that a tight panel stretches evenly
_OVERDUE = (0.4, 1.0)  # s after the sewing, in which a seam may free itself of cloth that it caught
_SETTLING_SECONDS = 0.75  # for which a layer hangs before the next is put on


class Moment(NamedTuple):
    threads: Threads
    elapsed: float | None  # s since they began to pull; None once they have had their turn
    waiting: NDArray[np.bool_]  # (vertices,): those that stay where they are, and touch no cloth
    weight: float  # the share of gravity and wind
    grip: float = 1.0  # the share of friction
    is_overdue: bool = False  # whether stitches that are still open pass through cloth


class _Layer(NamedTuple):
    rounds: list[Threads]
    waiting: NDArray[np.bool_]

    def seconds(self, world: World) -> float:
        own = sum(threads.seconds for threads in self.rounds)
        return own if world.sewing_time is None else world.sewing_time


class Sewing:
    def __init__(self, scene: Scene, assembly: Assembly) -> None:
        positions, stitches = assembly.positions.astype(np.float64), assembly.seams
        layers = np.array([cloth.layer for cloth in scene.cloth])[assembly.vertex_cloth]
        turns = layers[stitches].max(axis=1)
        placing = Placing(assembly)
        wraps = lie_flat = np.zeros(len(stitches), bool)
        if any(collider.shape != "plane" for collider in scene.collider):
            wraps, lie_flat = placing.tube_stitches(stitches)
        self._layers: list[_Layer] = []
        for layer in np.unique(layers):
            done, own = turns < layer, turns == layer
            tubes = own & (wraps | lie_flat) if (own & wraps).any() else own
            rounds = []
            for batch in [each for each in (tubes, own & ~tubes) if each.any()] or [own]:
                done = done | batch
                rounds.append(Threads(positions, stitches[done], stitches[batch]))
                if len(wrapping := stitches[batch & wraps]):
                    rounds[-1].lead(positions, wrapping, placing.outwards(wrapping))
            self._layers.append(_Layer(rounds, layers > layer))
        self.threads = self._layers[-1].rounds[-1]
        """All of them."""

    def seconds(self, world: World) -> float:
        """Until the last seam has closed and weight is back."""
        spans = [layer.seconds(world) for layer in self._layers]
        settling = _SETTLING_SECONDS * sum(span > 0 for span in spans[:-1])
        return sum(spans) + settling + min(_EASING_SECONDS, spans[-1])

    def at(self, world: World, time: float) -> Moment:
        for layer in self._layers:
            seconds = layer.seconds(world)
            if time < seconds:
                # A `sewing_time` is shared among the rounds.
                time *= sum(threads.seconds for threads in layer.rounds) / seconds
                for threads in layer.rounds:
                    if time < threads.seconds:
                        break
                    time -= threads.seconds
                grip = _WRAPPING_GRIP if threads.is_led else 1.0
                return Moment(threads, time, layer.waiting, 0.0, grip)
            time -= seconds
            if layer is self._layers[-1] or time < _SETTLING_SECONDS * (seconds > 0):
                break
            time -= _SETTLING_SECONDS * (seconds > 0)
        easing = min(_EASING_SECONDS, seconds)
        weight = min(time / easing, 1) if easing else 1.0
        # A stitch that passed through a lower layer would stay tangled in it.
        is_overdue = layer is self._layers[0] and seconds > 0 and _OVERDUE[0] <= time < _OVERDUE[1]
        return Moment(layer.rounds[-1], None, layer.waiting, weight, is_overdue=is_overdue)


def calmed(world: World, weight: float) -> World:
    """Without weight until the seams have closed, or a garment would fall past its body."""
    return world.model_copy(
        update={
            "gravity": tuple(weight * part for part in world.gravity),
            "wind": tuple(weight * part for part in world.wind),
            "drag": world.drag + (1 - weight) * _CALMING_DRAG,
        }
    )
