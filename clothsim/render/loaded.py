"""A stage on the GPU, where it is now, and its bounds."""

import numpy as np
from numpy.typing import NDArray

from clothsim.errors import ClothsimError
from clothsim.render.camera import Vector
from clothsim.render.cloth import ClothMesh
from clothsim.render.images import read_image
from clothsim.render.program import Program
from clothsim.render.props import PropSet
from clothsim.render.resources import Resources
from clothsim.render.stage import Stage, outline_indices

_SHADOW_RANGE = 2.5  # of the cloth's size: a huge prop must not take all of the map's pixels


class LoadedStage:
    """With `exact`, bounds come from every vertex instead of a sample."""

    def __init__(self, resources: Resources, exact: bool) -> None:
        self._exact = exact
        self._for_mesh, self._for_props, self._for_images = (
            resources.enter_context(Resources()) for _ in range(3)
        )
        self._stage: Stage | None = None
        self._image_sources: set[str | bytes] = set()
        self.images: dict[str | bytes, int] = {}

    @property
    def stage(self) -> Stage:
        if self._stage is None:
            raise ValueError("there is nothing to draw before set_stage")
        return self._stage

    def load(self, stage: Stage) -> list[str]:
        """Upload what differs from the last stage. Returns why any picture cannot be shown."""
        earlier, self._stage = self._stage, None
        if earlier is None or earlier.surfaces is not stage.surfaces:
            self._for_mesh.close()
            self.mesh = ClothMesh(self._for_mesh, stage)
        self._for_props.close()
        self.props = PropSet(self._for_props, stage.props)
        self._outline = slice(None) if self._exact else outline_indices(stage.positions)
        self.size = max(float(np.ptp(stage.positions[self._outline], axis=0).max()), 1e-6)
        self.middle = (stage.reach.min(axis=0) + stage.reach.max(axis=0)) / 2
        self.floor = stage.floor_height
        self._stage = stage
        self.move(stage.positions, stage.poses)
        return self._load_images(stage)

    def move(self, positions: NDArray[np.float32], poses: Vector | None) -> None:
        stage = self.stage
        if positions.shape != stage.positions.shape:
            raise ValueError("the positions do not belong to the stage that was set")
        self.mesh.move(np.asarray(positions, dtype=np.float32))
        self.props.poses = stage.poses if poses is None else poses
        self.pins = positions[stage.pinned]
        cloth = positions[self._outline].astype(np.float64)
        if not np.isfinite(cloth).all():
            cloth = stage.positions[self._outline].astype(np.float64)
        low, high = cloth.min(axis=0), cloth.max(axis=0)
        self.points = np.concatenate([cloth, *self.props.outlines()])
        """(points, 3) that bound everything solid."""
        margin = _SHADOW_RANGE * self.size
        casters = np.concatenate([cloth, *self.props.outlines(casters_only=True)])
        self.casters = casters.clip(low - margin, high + margin)
        if not stage.solid_floor:
            # The floor is only scenery: it gives way to a cloth that stretches or falls to it,
            # and comes back only once the cloth is well clear, so that it does not bob.
            self.floor = min(
                max(self.floor, low[1] - 0.6 * self.size),
                low[1] - 0.01 * self.size,
                stage.floor_height,
            )

    def cast_shadows(self, program: Program, world_to_light: Vector) -> None:
        program.use(transform=world_to_light)
        self.mesh.whole.draw()
        self.props.cast_shadows(program, world_to_light)

    def _load_images(self, stage: Stage) -> list[str]:
        wanted = (stage.looks[one.cloth].image or one.texture for one in stage.surfaces)
        sources = {source for source in wanted if source}
        if sources == self._image_sources:
            return []
        self._for_images.close()
        self._image_sources, self.images, problems = sources, {}, []
        for source in sources:
            try:
                self.images[source] = self._for_images.picture(read_image(source), srgb=True)
            except ClothsimError as error:
                problems.append(str(error))
        return problems
