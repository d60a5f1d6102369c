"""Anything that a user can open: a built-in name, a scene file, a mesh or a snapshot."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from clothsim.errors import ClothsimError
from clothsim.formats.meshes import MESH_SUFFIXES
from clothsim.formats.output import refuse_input
from clothsim.model.assembly import assemble
from clothsim.model.editing import with_resolution
from clothsim.model.ignored import ignored_report
from clothsim.model.patterns.garmentcode import PATTERN_SUFFIX
from clothsim.model.scene import Scene
from clothsim.model.scene_files.loading import (
    SNAPSHOT_SUFFIX,
    amended,
    load_with_report,
    repair_report,
    unit_report,
)
from clothsim.physics.resuming import carried_over, jumps, with_clock_restarted
from clothsim.simulation import Snapshot
from clothsim.storage.snapshots import load_snapshot

OPENABLE_SUFFIXES = (".toml", SNAPSHOT_SUFFIX, *MESH_SUFFIXES, PATTERN_SUFFIX)


@dataclass(frozen=True)
class Opened:
    scene: Scene
    snapshot: Snapshot | None  # the state to resume from
    report: tuple[str, ...]  # what was ignored, repaired or decided, a line each, for the user
    file: Path | None = None  # the scene file or snapshot that it came from
    is_bare: bool = False  # a mesh or a pattern, around which the scene was made


def open_source(
    source: str | Path,
    values: Mapping[str, Any] | None = None,
    colliders: Sequence[str | Path] = (),
    resolution: int | None = None,
    restart_clock: bool = False,
) -> Opened:
    """Open `source`, add mesh files as `colliders`, set dotted keys, then set the resolution.

    With `restart_clock` a snapshot resumes as frame 0, as anything else does anyway.
    """
    bodies = [Path(os.path.expanduser(name)) for name in colliders]  # noqa: PTH111 - never raises
    saved = snapshot = None
    if Path(source).suffix.lower() == SNAPSHOT_SUFFIX:
        saved, snapshot = load_snapshot(source)
        scene = amended(saved, Path(source), values or {}, bodies)
        report = ignored_report(scene, values or (), before=saved)
        report += repair_report(scene) + unit_report(scene, bodies)
    else:
        scene, report = load_with_report(source, values or {}, bodies)
    if resolution is not None:
        scene = with_resolution(scene, resolution)
    if saved is not None and snapshot is not None:
        frame = snapshot.frame
        if scene is not saved:
            if not assemble(saved).starts_like(assemble(scene)):
                raise ClothsimError(
                    f"{source} cannot resume with the cloth's shape, place or resolution changed; "
                    "leave those as they were saved"
                )
            snapshot = carried_over(snapshot, saved, scene)
        if restart_clock:
            snapshot = with_clock_restarted(snapshot)
        if warning := jumps(saved, frame, scene, snapshot.frame, "--restart-clock"):
            report.append(warning)
    file = Path(os.path.expanduser(source)).absolute()  # noqa: PTH111
    holds_scene = file.suffix.lower() in (".toml", SNAPSHOT_SUFFIX)
    is_bare = file.suffix.lower() in OPENABLE_SUFFIXES and not holds_scene
    return Opened(scene, snapshot, tuple(report), file if holds_scene else None, is_bare)


def spare_scene_file(path: Path, file: Path | None) -> None:
    """A scene or a snapshot may be saved over itself, but not lost to a file of another kind."""
    if file and file.suffix.lower() != path.suffix.lower():
        refuse_input(path, [file])
