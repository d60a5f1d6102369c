"""The cloth: its buffers, and the three ways in which it is drawn."""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pyglet import gl
from scipy.sparse import coo_array

from clothsim.errors import ClothsimError
from clothsim.render.resources import Resources, bind_texture, integer, upload
from clothsim.render.stage import Stage

_POSITIONS_UNIT, _FANS_UNIT, _CORNERS_UNIT, _CLOTHS_UNIT = 2, 3, 4, 5


class ClothMesh:
    """A stage's mesh on the GPU. Only positions are sent each frame; the shader makes normals."""

    def __init__(self, resources: Resources, stage: Stage) -> None:
        if max(stage.triangles.size, stage.positions.size) > integer(gl.GL_MAX_TEXTURE_BUFFER_SIZE):
            raise ClothsimError(
                f"the graphics driver cannot draw {len(stage.positions):,} vertices; "
                "use a lower resolution"
            )
        self._index_count = stage.triangles.size
        self._positions = resources.buffer(stage.positions.astype(np.float32))
        fans, corners = _fans(stage)
        self._textures = {
            _POSITIONS_UNIT: resources.buffer_texture(self._positions, gl.GL_R32F),
            _FANS_UNIT: resources.buffer_texture(resources.buffer(fans), gl.GL_RGBA32I),
            _CORNERS_UNIT: resources.buffer_texture(resources.buffer(corners), gl.GL_RG32I),
            _CLOTHS_UNIT: resources.buffer_texture(resources.buffer(_looks(stage)), gl.GL_RGBA32F),
        }
        uvs = resources.buffer(stage.uvs.astype(np.float32))
        triangles = resources.buffer(stage.triangles.astype(np.uint32))
        self._vertices = resources.vertex_array((self._positions, 3), (uvs, 2))
        gl.glBindBuffer(gl.GL_ELEMENT_ARRAY_BUFFER, triangles)
        gl.glBindVertexArray(0)

    def move(self, positions: NDArray[np.float32]) -> None:
        upload(self._positions, positions, gl.GL_STREAM_DRAW)

    def draw(self) -> None:
        for unit, texture in self._textures.items():
            bind_texture(unit, texture, gl.GL_TEXTURE_BUFFER)
        gl.glBindVertexArray(self._vertices)
        gl.glDrawElements(gl.GL_TRIANGLES, self._index_count, gl.GL_UNSIGNED_INT, None)


class ClothPass:
    """Draws a mesh as lit fabric, with its edges over it if asked."""

    def __init__(self, resources: Resources) -> None:
        self._fabric = resources.program("cloth.vert", "cloth.frag")
        self._lines = resources.program("flat.vert", "flat.frag")

    def draw(self, mesh: ClothMesh, view: dict[str, ArrayLike], wire_opacity: float) -> None:
        self._fabric.use(
            **view,
            positions=_POSITIONS_UNIT,
            fans=_FANS_UNIT,
            corners=_CORNERS_UNIT,
            looks=_CLOTHS_UNIT,
        )
        if not wire_opacity:
            mesh.draw()
            return
        gl.glEnable(gl.GL_POLYGON_OFFSET_FILL)
        gl.glPolygonOffset(1.0, 2.0)
        mesh.draw()
        gl.glDisable(gl.GL_POLYGON_OFFSET_FILL)
        self._lines.use(transform=view["world_to_clip"], color=[wire_opacity] * 4)
        gl.glEnable(gl.GL_BLEND)
        gl.glPolygonMode(gl.GL_FRONT_AND_BACK, gl.GL_LINE)
        mesh.draw()
        gl.glPolygonMode(gl.GL_FRONT_AND_BACK, gl.GL_FILL)
        gl.glDisable(gl.GL_BLEND)


def _fans(stage: Stage) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """The triangles around each vertex.

    Returns (vertices, 4) rows of first corner, end corner, cloth and padding, and the (corners, 2)
    other two vertices of each corner's triangle, in winding order.
    """
    owners = stage.triangles.ravel()
    # Converting to compressed rows is a counting sort, several times faster than argsort.
    grouped = coo_array(
        (np.ones(len(owners), np.int8), (owners, np.arange(len(owners), dtype=np.int32))),
        shape=(len(stage.positions), len(owners)),
    ).tocsr()
    others = stage.triangles[:, [1, 2, 2, 0, 0, 1]].reshape(-1, 2)
    fans = np.zeros((len(stage.positions), 4), np.int32)
    fans[:, 0], fans[:, 1], fans[:, 2] = grouped.indptr[:-1], grouped.indptr[1:], stage.vertex_cloth
    return fans, others[grouped.indices].astype(np.int32, copy=False)


def _looks(stage: Stage) -> NDArray[np.float32]:
    """(cloths, 3, 4): linear front and back colour, and the centre and size of the UVs."""
    looks = np.zeros((len(stage.colors), 3, 4), np.float32)
    looks[:, :2, :3] = stage.colors**2.2
    for cloth, look in enumerate(looks):
        uvs = stage.uvs[stage.vertex_cloth == cloth]
        if len(uvs):
            low, high = uvs.min(axis=0), uvs.max(axis=0)
            look[2, :3] = *(low + high) / 2, max((high - low).max(), 1e-9)
    return looks
