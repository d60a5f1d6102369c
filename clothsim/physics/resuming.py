"""Carrying a moment over to an edited scene, or to a restarted clock."""

from collections import defaultdict, deque
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from clothsim.model.assembly import assemble
from clothsim.model.cuts import checked_cuts, cut_assembly
from clothsim.model.motion import Moving
from clothsim.model.scene import FRAME_SECONDS, Pin, Scene
from clothsim.physics.drags import unreshaped
from clothsim.physics.figures import figures_carried_over
from clothsim.physics.script import ball_starts
from clothsim.physics.state import Snapshot, Vectors, cuts_in, earlier_frames, stored


def carried_over(moment: Snapshot, old: Scene, new: Scene) -> Snapshot:
    """A moment of `old` for `new`, an edit of it with the same starting shape.

    What was dragged or thrown stays where it is, unless the edit has put it somewhere.
    """
    hidden = figures_carried_over(moment, old, new)
    for name, identify, fresh in (
        ("pin_drags", _pin_keys, np.zeros((2, len(_pin_keys(new)), 3))),
        ("collider_drags", _collider_keys, np.zeros((2, len(new.collider), 3))),
        ("collider_reshapes", _placement_keys, unreshaped(len(new.collider))),
        ("balls", _ball_keys, ball_starts(new)),
    ):
        before = identify(old)
        shape = (*fresh.shape[:-2], len(before), fresh.shape[-1])
        if (values := stored(moment, name, shape, np.float64)) is not None:
            for number, earlier in _matches(before, identify(new)).items():
                fresh[..., number, :] = values[..., earlier, :]
            hidden[name] = fresh
    if (anchors := _anchors(moment, old, new)) is not None:
        hidden["pin_anchors"] = anchors
    return replace(moment, hidden=hidden)


def with_clock_restarted(moment: Snapshot) -> Snapshot:
    """The same moment as frame 0. Sewing and gusts go on counting the earlier frames."""
    earlier = {"earlier_frames": np.array(earlier_frames(moment) + moment.frame)}
    return replace(moment, frame=0, hidden=(moment.hidden or {}) | earlier)


def jumps(old: Scene, old_frame: int, new: Scene, new_frame: int, cure: str = "") -> str | None:
    """A warning if scripted motion does not carry on from where it was.

    `cure` is how the user restarts the clock.
    """
    times = old_frame * FRAME_SECONDS, new_frame * FRAME_SECONDS
    if not (names := list(_jumping(old, new, *times)) if old_frame else []):
        return None
    subject = names[0] + (f" and {len(names) - 1} more" if len(names) > 1 else "")
    if new_frame:
        return (
            f"{subject} will jump, because the clock is already at "
            f"{times[1]:.4g} s; to play keyframes and spin from 0 s, use {cure}"
        )
    return f"{subject} will jump to the pose for 0 s; a keyframe at time 0 can keep the present one"


def _jumping(old: Scene, new: Scene, old_time: float, new_time: float) -> Iterator[str]:
    def scripts(scene: Scene) -> list[tuple[str, Moving]]:
        pins = [
            (f"cloth.{number}.pins.{place}", pin)
            for number, cloth in enumerate(scene.cloth)
            for place, pin in enumerate(cloth.pins)
        ]
        return [*pins, *((f"collider.{k}", each) for k, each in enumerate(scene.collider))]

    before = [script for _, script in scripts(old)]
    matches = _matches(*([*_pin_keys(scene), *_collider_keys(scene)] for scene in (old, new)))
    known = {_script_key(script) for script in before} if old_time == new_time else set()
    for number, (name, script) in enumerate(scripts(new)):
        # One that is edited in some other way, such as being moved, has no match but its script.
        if not script.moves or (number not in matches and _script_key(script) in known):
            continue
        earlier = before[matches[number]] if number in matches else Moving()
        poses = earlier.transform(old_time, (0, 0, 0)), script.transform(new_time, (0, 0, 0))
        if not np.allclose(*poses, atol=1e-4):
            yield name


def _anchors(moment: Snapshot, old: Scene, new: Scene) -> Vectors | None:
    """A vertex that a new pin takes over starts its scripted path from where it is."""
    kept = _matches(_pin_keys(old), _pin_keys(new))
    pins = [pin for cloth in new.cloth for pin in cloth.pins]
    if not any(pin.moves for pin in pins) or [*_pins_of(old)] == [*_pins_of(new)]:
        return None

    def scripted(scene: Scene, left_out: set[int]) -> tuple[NDArray[np.bool_], Vectors]:
        whole = assemble(scene)
        assembly = cut_assembly(whole, checked_cuts(whole, cuts_in(moment)))
        held = (vertices for part in assembly.parts for vertices in part.pins)
        chosen = np.zeros(len(assembly.positions), bool)
        for number, ((_, pin), vertices) in enumerate(zip(_pins_of(scene), held, strict=True)):
            chosen[vertices] |= pin.moves and number not in left_out
        return chosen, assembly.start

    (was_scripted, starts), (is_taken, _) = scripted(old, set()), scripted(new, set(kept))
    anchors = stored(moment, "pin_anchors", starts.shape, np.float32)
    taken = (is_taken & ~was_scripted)[:, None]
    return np.where(taken, moment.positions, starts if anchors is None else anchors)


def _matches(before: Sequence[Hashable], after: Sequence[Hashable]) -> dict[int, int]:
    """For each item of `after` that `before` has too, its place there. Equal ones keep order."""
    places: dict[Hashable, deque[int]] = defaultdict(deque)
    for place, key in enumerate(before):
        places[key].append(place)
    return {number: places[key].popleft() for number, key in enumerate(after) if places[key]}


def _pins_of(scene: Scene) -> Iterator[tuple[int, Pin]]:
    return ((number, pin) for number, cloth in enumerate(scene.cloth) for pin in cloth.pins)


def _pin_keys(scene: Scene) -> list[Hashable]:
    return [(cloth, pin.vertices, pin.box) for cloth, pin in _pins_of(scene)]


def _collider_keys(scene: Scene) -> list[Hashable]:
    return [(each.shape, each.position) for each in scene.collider]


def _placement_keys(scene: Scene) -> list[Hashable]:
    return [(each.shape, each.position, each.rotate, each.scale) for each in scene.collider]


def _ball_keys(scene: Scene) -> list[Hashable]:
    return [(each.position, each.velocity) for each in scene.collider if each.mass]


def _script_key(script: Moving) -> Hashable:
    return script.keyframes, script.ease, script.loop, script.spin
