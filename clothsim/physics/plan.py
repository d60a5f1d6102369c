"""The order of a frame, written once for every backend."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from clothsim.physics.stages import air, constraints, integration, shell
from clothsim.physics.stages.dialect import Index
from clothsim.physics.stages.layout import Data

Stage = Callable[[Index, Data], None]


class Launch(NamedTuple):
    """A stage, run for the items 0 to `items - 1`."""

    stage: Stage
    items: int


@dataclass(frozen=True)
class Plan:
    """One frame. Backends cache what they compile or capture under it."""

    before: tuple[Launch, ...]
    substep: tuple[Launch, ...]
    substeps: int
    vertex_count: int

    def launches(self) -> Iterator[tuple[Launch, bool]]:
        """Each launch, and whether `current` and `following` are swapped for it."""
        for launch in self.before:
            yield launch, False
        for substep in range(self.substeps):
            for launch in self.substep:
                yield launch, substep % 2 == 1
        if self.substeps % 2:
            yield Launch(integration.copy_state, self.vertex_count), True

    @property
    def stages(self) -> list[Stage]:
        """The stages of this frame, and those that a hand or a slider can add to it."""
        optional = [integration.copy_state, constraints.follow_hand, constraints.pull_tethers]
        return [launch.stage for launch in self.before + self.substep] + optional


@dataclass(frozen=True)
class Contents:
    """What a scene has, as far as the choice of stages goes."""

    vertices: int
    triangles: int  # 0 where neither a shell nor air needs them
    moving_pins: int
    crowded: int
    has_springs: bool
    has_shell: bool
    has_air: bool
    uses_stencil: bool


def plan_frame(contents: Contents, substeps: int, grabbed: bool, tethered: bool) -> Plan:
    if contents.uses_stencil:
        advance = integration.advance_grid
    elif not contents.triangles:
        advance = integration.advance_springs
    else:
        advance = (
            integration.advance_mixed if contents.has_springs else integration.advance_triangles
        )
    before = [
        Launch(constraints.steer_pins, contents.moving_pins),
        Launch(air.sample_wind, contents.triangles if contents.has_air else 0),
    ]
    substep = [
        Launch(shell.shell_forces if contents.has_shell else air.air_forces, contents.triangles),
        Launch(integration.sum_crowded, contents.crowded),
        Launch(advance, contents.vertices),
        Launch(constraints.follow_hand, contents.vertices if grabbed else 0),
        Launch(constraints.pull_tethers, contents.vertices if tethered else 0),
    ]
    return Plan(_with_work(before), _with_work(substep), substeps, contents.vertices)


def _with_work(launches: list[Launch]) -> tuple[Launch, ...]:
    return tuple(launch for launch in launches if launch.items)
