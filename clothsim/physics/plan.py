"""The order of a frame, written once for every backend."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from clothsim.physics.stages import air, constraints, integration, pressure, seams, shell
from clothsim.physics.stages.contact import (
    balls,
    candidates,
    guard,
    impulses,
    rows,
    schedule,
    solids,
    tree,
)
from clothsim.physics.stages.language import Stage

UNGATED = -1
_CHECKS_A_FRAME = 24  # at most, on whether contacts must be searched for again


class Launch(NamedTuple):
    """A stage, run for `items` items from `first`; for fewer if the counter `gate` is lower."""

    stage: Stage
    items: int
    first: int = 0
    gate: int = UNGATED


Launches = tuple[Launch, ...]


def check_interval(substeps: int) -> int:
    """The substeps from one check to the next."""
    return math.ceil(substeps / _CHECKS_A_FRAME)


@dataclass(frozen=True)
class Plan:
    """One frame. Backends cache what they compile or capture under it."""

    substeps: int
    node_count: int
    before: Launches
    cloth: Launches  # A substep is these,
    search: Launches = ()  # then these if a check is due,
    contact: Launches = ()  # then these.
    after: Launches = ()
    spare: tuple[Stage, ...] = field(default=(), compare=False)  # what playing can add

    def launches(self) -> Iterator[tuple[Launch, bool]]:
        """Each launch, and whether `current` and `following` are swapped for it."""
        yield from ((launch, False) for launch in self.before)
        for substep in range(self.substeps):
            search = () if substep % check_interval(self.substeps) else self.search
            yield from ((launch, substep % 2 == 1) for launch in self.cloth + search + self.contact)
        if self.substeps % 2:
            yield Launch(integration.copy_state, self.node_count), True
        yield from ((launch, False) for launch in self.after)

    @property
    def kinds(self) -> list[Launch]:
        """A launch of each stage that this frame has or may come to have, for compiling."""
        launches = self.before + self.cloth + self.search + self.contact + self.after
        return [*launches, *(Launch(stage, 1) for stage in (integration.copy_state, *self.spare))]

    def part_of(self, launch: Launch) -> str:
        """The heading under which a profile counts a launch."""
        if launch in self.search:
            return "search"
        if launch in self.contact + self.after:
            return "contact"
        forces = (shell.shell_forces, air.air_forces, pressure.inflate)
        return "forces" if launch.stage in forces else "integration"


@dataclass(frozen=True)
class ContactContents:
    collider_nodes: int
    balls: int  # the first of those
    cloth_primitives: int  # 0 where there is nothing but solids to meet
    level_sizes: tuple[int, ...]  # of the tree, from the primitives up
    near_capacity: int
    pair_capacity: int


@dataclass(frozen=True)
class Contents:
    """What a scene has, as far as the choice of stages goes."""

    vertices: int  # with the spare ones
    triangles: int  # 0 where neither a shell nor air needs them
    moving_pins: int
    crowded: int
    seam_groups: int
    has_springs: bool
    has_shell: bool
    has_air: bool
    has_pressure: bool
    uses_stencil: bool


def plan_frame(
    contents: Contents,
    contact: ContactContents | None,
    substeps: int,
    *,
    grabbed: bool,
    tethered: bool,
    colliders_move: bool,
    dragged_pins: range = range(0),
) -> Plan:
    vertices = contents.vertices
    collider_nodes = contact.collider_nodes if contact else 0
    ball_count = contact.balls if contact else 0
    mobile = vertices + ball_count
    moving_nodes = collider_nodes - ball_count if colliders_move else 0
    nodes = vertices + collider_nodes
    before = _with_work(
        Launch(schedule.open_frame, nodes if contact else 0),
        Launch(schedule.save_pairs, contact.pair_capacity if contact else 0, gate=rows.PAIR_COUNT),
        Launch(constraints.steer_pins, contents.moving_pins + moving_nodes),
        Launch(constraints.steer_pins, len(dragged_pins), first=dragged_pins.start),
        Launch(air.sample_wind, contents.triangles if contents.has_air else 0),
    )
    cloth = _with_work(
        Launch(shell.shell_forces if contents.has_shell else air.air_forces, contents.triangles),
        Launch(pressure.inflate, contents.triangles if contents.has_pressure else 0),
        Launch(integration.sum_crowded, contents.crowded),
        Launch(_advance(contents), vertices),
        Launch(constraints.follow_hand, vertices if grabbed else 0),
        Launch(constraints.pull_tethers, vertices if tethered else 0),
        Launch(seams.pull_seams, contents.seam_groups),
        Launch(balls.advance_balls, ball_count, first=vertices),
        Launch(guard.move_colliders, moving_nodes, first=mobile),
    )
    spare: tuple[Stage, ...] = (constraints.follow_hand, constraints.pull_tethers)
    if contact is None:
        return Plan(substeps, nodes, before, cloth, spare=spare)

    def for_pairs(stage: Stage) -> Launch:
        return Launch(stage, contact.pair_capacity, gate=rows.PAIR_COUNT)

    resolve = _with_work(
        for_pairs(impulses.measure_pairs),
        for_pairs(impulses.solve_pairs),
        Launch(solids.meet_solids, mobile),
        for_pairs(guard.guard_pairs),
        Launch(guard.finish_substep, mobile),
    )
    after = _with_work(
        for_pairs(impulses.count_contacts),
        Launch(solids.count_touching, vertices),
        Launch(balls.report_balls, ball_count),
    )
    if collider_nodes:
        spare += (constraints.steer_pins, guard.move_colliders)
    return Plan(substeps, nodes, before, cloth, _search(contact, nodes), resolve, after, spare)


def _advance(contents: Contents) -> Stage:
    if contents.uses_stencil:
        return integration.advance_grid
    if not contents.triangles:
        return integration.advance_springs
    return integration.advance_mixed if contents.has_springs else integration.advance_triangles


def _search(contact: ContactContents, nodes: int) -> Launches:
    if not contact.cloth_primitives:
        return ()
    sizes, gate = contact.level_sizes, rows.SEARCH_GATE
    return (
        Launch(schedule.watch_nodes, nodes),
        Launch(schedule.open_search, 1),
        Launch(schedule.mark_nodes, nodes, gate=gate),
        Launch(schedule.count_kept, contact.pair_capacity, gate=rows.OLD_COUNT),
        Launch(schedule.place_buckets, nodes, gate=gate),
        Launch(schedule.file_kept, contact.pair_capacity, gate=rows.OLD_COUNT),
        Launch(tree.bound_primitives, sizes[0], gate=gate),
        *(
            Launch(tree.bound_branches, sizes[level], sum(sizes[:level]), gate)
            for level in range(1, len(sizes))
        ),
        Launch(tree.find_near, contact.cloth_primitives + contact.balls, gate=gate),
        Launch(candidates.find_pairs, contact.near_capacity, gate=rows.NEAR_COUNT),
        Launch(candidates.describe_pairs, contact.pair_capacity, gate=rows.PAIR_COUNT),
    )


def _with_work(*launches: Launch) -> Launches:
    return tuple(launch for launch in launches if launch.items)
