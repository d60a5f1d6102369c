"""The cloth: its buffers, and the ways in which it is drawn."""

from typing import get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pyglet import gl
from scipy.sparse import coo_array

from clothsim.errors import ClothsimError
from clothsim.model.appearance import Pattern, Weave
from clothsim.render.program import Program
from clothsim.render.quality import Quality
from clothsim.render.resources import Resources, bind_texture, integer, upload
from clothsim.render.stage import Colour, Look, Stage

_UNITS = {"positions": 2, "fans": 3, "corners": 4, "values": 5, "image": 8, "fibres": 9}


def linear(colour: Colour) -> NDArray[np.float64]:
    return np.power(colour, 2.2)


class ClothMesh:
    """A stage's mesh on the GPU. Only positions are sent each frame; the shader makes normals."""

    def __init__(self, resources: Resources, stage: Stage) -> None:
        if max(stage.triangles.size, stage.positions.size) > integer(gl.GL_MAX_TEXTURE_BUFFER_SIZE):
            raise ClothsimError(
                f"the graphics driver cannot draw {len(stage.positions):,} vertices; "
                "use a lower resolution"
            )
        self._positions = resources.buffer(stage.positions.astype(np.float32))
        self._values = resources.buffer(np.zeros(len(stage.positions), np.float32))
        fans, corners = _fans(stage)
        self.tables = {
            "positions": resources.buffer_texture(self._positions, gl.GL_R32F),
            "values": resources.buffer_texture(self._values, gl.GL_R32F),
            "fans": resources.buffer_texture(resources.buffer(fans), gl.GL_RG32I),
            "corners": resources.buffer_texture(resources.buffer(corners), gl.GL_RG32I),
        }
        self.whole = resources.indexed(stage.triangles, (self._positions, 3))
        self.surfaces = {
            surface: resources.indexed(
                surface.triangles,
                # Float32 counts exactly to twice the largest number of vertices.
                (resources.buffer(surface.vertices.astype(np.float32)), 1),
                (resources.buffer(np.hstack([surface.weave, surface.uvs], dtype=np.float32)), 4),
            )
            for surface in stage.surfaces
        }

    def move(self, positions: NDArray[np.float32]) -> None:
        upload(self._positions, positions, gl.GL_STREAM_DRAW)

    def paint(self, values: NDArray[np.float32]) -> None:
        upload(self._values, values, gl.GL_STREAM_DRAW)


class ClothPass:
    """Draws a mesh as lit fabric or as a colour map, and its edges."""

    def __init__(self, resources: Resources, quality: Quality) -> None:
        self._resources, self._quality = resources, quality
        self._programs: dict[tuple[int, ...], Program] = {}
        self._lines = resources.program("flat.vert", "flat.frag")
        noise = np.random.default_rng(0).integers(256, size=(128, 128, 4), dtype=np.uint8)
        self._fibres = resources.picture(noise)

    def draw(
        self,
        mesh: ClothMesh,
        looks: tuple[Look, ...],
        images: dict[str | bytes, int],
        view: dict[str, ArrayLike],
        ramp: ArrayLike | None,
    ) -> None:
        """With a `ramp` of four sRGB colours, the mesh's values take the place of its looks."""
        for name, table in mesh.tables.items():
            bind_texture(_UNITS[name], table, gl.GL_TEXTURE_BUFFER)
        bind_texture(_UNITS["fibres"], self._fibres)
        for surface, triangles in mesh.surfaces.items():
            look = looks[surface.cloth]
            image = images.get(look.image or surface.texture or "", 0)
            bind_texture(_UNITS["image"], image)
            if ramp is not None:
                self._program(Look(look.front, look.back), False, True).use(
                    **view, **_UNITS, ramp=np.transpose(ramp)
                )
            else:
                self._program(look, bool(image), False).use(**view, **_UNITS, **_uniforms(look))
            triangles.draw()

    def draw_edges(self, mesh: ClothMesh, view: dict[str, ArrayLike], opacity: float) -> None:
        self._lines.use(transform=view["world_to_clip"], color=[opacity] * 4)
        gl.glEnable(gl.GL_BLEND)
        gl.glPolygonMode(gl.GL_FRONT_AND_BACK, gl.GL_LINE)
        mesh.whole.draw()
        gl.glPolygonMode(gl.GL_FRONT_AND_BACK, gl.GL_FILL)
        gl.glDisable(gl.GL_BLEND)

    def _program(self, look: Look, printed: bool, mapped: bool) -> Program:
        defines = {
            "PATTERN": get_args(Pattern).index(look.pattern),
            "WEAVE": get_args(Weave).index(look.weave),
            "GLOSSY": look.gloss > 0,
            "PRINTED": printed,
            "MAPPED": mapped,
            "FIBRES": self._quality.fibres,
            "SHADOW_TAPS": self._quality.shadow_taps,
        }
        key = tuple(defines.values())
        if key not in self._programs:
            fragment = "map.frag" if mapped else "cloth.frag"
            self._programs[key] = self._resources.program("cloth.vert", fragment, **defines)
        return self._programs[key]


def _uniforms(look: Look) -> dict[str, ArrayLike]:
    return {
        "front_color": linear(look.front),
        "back_color": linear(look.back),
        "pattern_color": (*linear(look.pattern_color or look.front), bool(look.pattern_color)),
        "repeats": (look.repeats, look.repeats if look.image else 1.0),
        "finish": (look.sheen, look.gloss, look.translucency),
    }


def _fans(stage: Stage) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """The triangles around each vertex.

    Returns (vertices, 2) rows of first corner and end corner, and the (corners, 2) other two
    vertices of each corner's triangle, in winding order.
    """
    owners = stage.triangles.ravel()
    # Converting to compressed rows is a counting sort, several times faster than argsort.
    grouped = coo_array(
        (np.ones(len(owners), np.int8), (owners, np.arange(len(owners), dtype=np.int32))),
        shape=(len(stage.positions), len(owners)),
    ).tocsr()
    others = stage.triangles[:, [1, 2, 2, 0, 0, 1]].reshape(-1, 2)
    fans = np.column_stack([grouped.indptr[:-1], grouped.indptr[1:]]).astype(np.int32)
    return fans, others[grouped.indices].astype(np.int32, copy=False)
