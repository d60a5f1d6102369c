"""An animation of a simulation, for other programs."""

import math
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np

from clothsim.errors import ClothsimError
from clothsim.filming.camerawork import Operator
from clothsim.filming.dressing import Wardrobe, bodies_of
from clothsim.filming.loops import check_loop, take_of
from clothsim.filming.options import Contents, Timing
from clothsim.filming.production import Production
from clothsim.filming.shots import Shot, shots_of
from clothsim.formats.animations import AnimationWriter, writer_for
from clothsim.formats.animations.stage import Setting, Stage, View
from clothsim.formats.animations.surface import Surface
from clothsim.model.assembly import Assembly
from clothsim.model.scene import Scene
from clothsim.render.scenery.building import build_scenery
from clothsim.simulation import Simulation
from clothsim.storage.exporting import check_animation, open_animation, surfaces_of


def check_export(
    path: str | Path,
    scene: Scene,
    timing: Timing,
    contents: Contents,
    scene_file: Path | None = None,
) -> Path:
    """Refuse what could not be exported, before any work."""
    check_loop(scene, timing)
    if contents.still and timing.loop:
        raise ClothsimError("one frame cannot loop; leave out --loop or --still")
    kind = writer_for(path, contents.still)
    if lacking := sorted(contents.extras - kind.extras - {"all"}):
        raise ClothsimError(
            f"{Path(path).suffix} cannot hold the {lacking[0]}; export to .glb or .usd, or use "
            "--include all for what it can hold"
        )
    return check_animation(path, scene, timing.frame_count, scene_file, still=contents.still)


@contextmanager
def exporting(
    simulation: Simulation, path: Path, timing: Timing, contents: Contents
) -> Iterator[Production]:
    """Leave the simulation alone meanwhile."""
    extras = (
        writer_for(path, contents.still).extras if "all" in contents.extras else contents.extras
    )
    with ExitStack() as stack:
        if "looks" in extras:
            from clothsim.render.gpu.offscreen import offscreen_context

            stack.enter_context(offscreen_context())
        yield _Export(simulation, path, timing, contents._replace(extras=extras))


class _Export(Production):
    def __init__(
        self, simulation: Simulation, path: Path, timing: Timing, contents: Contents
    ) -> None:
        self._scene = scene = simulation.scene
        self._path, self._contents, scenery = path, contents, None
        self._wardrobe = Wardrobe(scene) if "looks" in contents.extras else None
        if self._wardrobe:  # A picture that cannot be read is refused before the long work.
            self._surfaces(simulation.assembly)
        if timing.loop or "camera" in contents.extras:
            scenery = build_scenery(scene, simulation.assembly)[0]
        if scenery and "camera" in contents.extras:
            self.operator = Operator(scene, scenery, contents.aspect, turntable=False)
        if contents.still:  # It is the last state of the animation that it stands for.
            timing, self.is_still = timing.last_frame(), True
        shots = shots_of(simulation, scenery)
        self.take = take_of(shots, timing, scene, simulation.sewing_seconds)

    def open(self) -> AnimationWriter:
        self._last = shot = self.take.at(0)
        scene, contents = self._scene, self._contents
        has_bodies = "colliders" in contents.extras
        bodies = bodies_of(scene, shot.assembly, set(shot.shapes)) if has_bodies else ()
        setting = Setting(self._stage(0, shot), bodies, fps=self.take.fps, aspect=contents.aspect)
        self._writer = open_animation(
            self._path,
            scene,
            shot.assembly,
            shot.positions,
            self.take.frames,
            setting,
            self._surfaces(shot.assembly) if self._wardrobe else None,
            still=contents.still,
        )
        return self._writer

    def write(self) -> None:
        number = self._writer.frames + 1
        self.take.release(number)
        earlier, shot = self._last, self.take.at(number)
        if shot.assembly is not earlier.assembly:
            self._writer.change_surfaces(self._surfaces(shot.assembly))
        milliseconds = 1000 * (shot.work - earlier.work)
        self._writer.write(shot.positions, milliseconds, self._stage(number, shot))
        self._last = shot

    def _surfaces(self, assembly: Assembly) -> list[Surface]:
        plain = surfaces_of(self._scene, assembly)
        return self._wardrobe.dressed(plain, assembly) if self._wardrobe else plain

    def _stage(self, number: int, shot: Shot) -> Stage:
        if self.operator is None:
            return Stage(shot.poses, shot.shapes)
        if number < self.take.frames:  # A recording has no picture of the last state.
            self.operator.follow(number, shot)
        camera = self.operator.camera(number, shot)
        pose = np.column_stack([camera.axes.T, camera.eye])
        return Stage(shot.poses, shot.shapes, View(pose, math.radians(camera.field_of_view)))
