"""What a snapshot holds besides the vertices: what is dragged, balls and cuts."""

from dataclasses import replace

import numpy as np

from clothsim.model.cuts import parents_of
from clothsim.model.scene import Scene
from clothsim.physics.drags import Drags
from clothsim.physics.stages import layout
from clothsim.physics.state import Arrays, Snapshot, State
from clothsim.physics.system import System
from clothsim.physics.tables.stability import Floats


def snapshot_of(system: System, state: State, frame: int, drags: Drags) -> Snapshot:
    extras: Arrays = {}
    if drags.colliders is not None:
        extras["collider_drags"] = drags.colliders.copy()
    elif system.script.moves_colliders:
        extras["collider_drags"] = np.zeros((2, system.script.collider_count, 3))
    if drags.pins is not None:
        extras["pin_drags"] = drags.pins.copy()
    if system.script.balls:
        extras["balls"] = state.nodes[:, system.ball_nodes].T.copy()
    if len(system.cuts):
        extras["cuts"] = system.cuts.copy()
    return state.snapshot(frame, len(system.assembly.positions), extras)


def drags_of(snapshot: Snapshot, system: System) -> Drags:
    """The snapshot's, if it has them for this many pins and colliders."""

    def stored(name: str, count: int) -> Floats | None:
        drags = (snapshot.hidden or {}).get(name, np.empty(0))
        fits = drags.shape == (2, count, 3) and np.isfinite(drags).all()
        return drags.astype(np.float64) if fits else None

    script = system.script
    return Drags(
        stored("pin_drags", script.pin_count), stored("collider_drags", script.collider_count)
    )


def state_of(system: System, snapshot: Snapshot, drags: Drags) -> State:
    """`system` has the snapshot's cuts."""
    vertices = len(system.assembly.positions)
    others = system.script.collider_positions(snapshot.frame, drags)
    balls, start = (snapshot.hidden or {}).get("balls", np.empty(0)), system.script.ball_starts
    if balls.shape != start.shape or not np.isfinite(balls).all():
        balls = start
    others[: len(balls)] = balls[:, layout.POSITION :][:, :3]
    spare = np.zeros((system.contents.vertices - vertices, 3))
    state = State.of(snapshot, vertices, np.vstack([spare, others]))
    # Only a script moves these; a vertex that has just been pinned must not keep its speed.
    velocities = state.nodes[layout.VELOCITY : layout.VELOCITY + 3]
    velocities[:, system.assembly.pinned] = velocities[:, vertices:] = 0
    state.nodes[:, system.ball_nodes] = balls.T
    return state


def carried_over(moment: Snapshot, old: Scene, new: Scene, system: System) -> Snapshot:
    """A moment of `old`, for the `system` of the edited scene `new`."""
    hidden = dict(moment.hidden or {})
    # A dragged collider stays where it is, unless the edit has put it somewhere.
    if (drags := hidden.get("collider_drags")) is not None:
        dragged = list(zip(old.collider, drags.swapaxes(0, 1), strict=True))
        hidden["collider_drags"] = kept = np.zeros((2, len(new.collider), 3))
        for number, each in enumerate(new.collider):
            for place, (earlier, drag) in enumerate(dragged):
                if (earlier.shape, earlier.position) == (each.shape, each.position):
                    kept[:, number] = drag
                    del dragged[place]
                    break
    # So does a ball, unless the edit has thrown it anew.
    before, after = (
        [(each.position, each.velocity) for each in scene.collider if each.mass]
        for scene in (old, new)
    )
    flying = list(zip(before, hidden.get("balls", ()), strict=True))
    hidden["balls"] = balls = system.script.ball_starts.copy()
    for ball, throw in enumerate(after):
        same = [place for place, (earlier, _) in enumerate(flying) if earlier == throw]
        if same:
            balls[ball] = flying.pop(same[0])[1]
    return replace(moment, hidden=hidden)


def split_state(state: State, earlier: System, later: System) -> State:
    """The same moment with more cuts. A copy moves as its vertex did, so momentum is kept."""
    parents = parents_of(later.assembly, earlier.assembly)
    spare = slice(len(parents), later.contents.vertices)
    others = np.arange(earlier.contents.vertices, state.nodes.shape[1])
    sources = np.concatenate([parents, np.zeros(spare.stop - spare.start, int), others])
    nodes, warm = state.nodes.take(sources, axis=1), state.warm.take(sources, axis=1)
    nodes[:, spare] = warm[:, spare] = 0
    numbers = np.full(state.nodes.shape[1], len(sources), np.int32)
    np.minimum.at(numbers, sources, np.arange(len(sources), dtype=np.int32))
    keys = np.vstack([numbers[state.keys[:4]], state.keys[4:]])
    return State(nodes, warm, keys, state.impulses)
