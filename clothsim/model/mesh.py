"""A triangle mesh as checked, read-only arrays."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from clothsim.errors import ClothsimError

MAXIMUM_VERTICES = 2**23


class Mesh:
    """The rest shape of a cloth.

    Args:
        positions: (vertices, 3), m.
        triangles: (faces, 3) vertex indices.
        uvs: (vertices, 2) or, where the texture has seams, (faces, 3, 2). The warp runs along u.
    """

    def __init__(
        self, positions: ArrayLike, triangles: ArrayLike, uvs: ArrayLike | None = None
    ) -> None:
        self.positions: NDArray[np.float64] = np.array(positions, np.float64)
        indices = np.asarray(triangles)
        for name, array in (("positions", self.positions), ("triangles", indices)):
            if array.ndim != 2 or array.shape[1] != 3 or not len(array):
                raise ClothsimError(f"a mesh's {name} need the shape (N, 3), not {array.shape}")
        if not np.isfinite(self.positions).all():
            raise ClothsimError("the mesh has coordinates that are not finite; export it again")
        if indices.dtype.kind not in "iu" or indices.min() < 0 or indices.max() >= len(self):
            raise ClothsimError(f"a mesh's triangles need indices from 0 to {len(self) - 1}")
        self.triangles: NDArray[np.int32] = indices.astype(np.int32)
        self.uvs = None if uvs is None else self._corner_uvs(np.array(uvs, np.float32))
        self.positions.flags.writeable = self.triangles.flags.writeable = False

    def _corner_uvs(self, uvs: NDArray[np.float32]) -> NDArray[np.float32]:
        if uvs.shape == (len(self), 2):
            uvs = uvs[self.triangles]
        if uvs.shape != (len(self.triangles), 3, 2) or not np.isfinite(uvs).all():
            raise ClothsimError("a mesh's UVs need two finite numbers a vertex or a face corner")
        return uvs

    def __len__(self) -> int:
        return len(self.positions)

    def __eq__(self, other: object) -> bool:
        return self is other or (
            isinstance(other, Mesh)
            and np.array_equal(self.positions, other.positions)
            and np.array_equal(self.triangles, other.triangles)
            and np.array_equal(np.asarray(self.uvs), np.asarray(other.uvs))
        )

    def __hash__(self) -> int:
        return hash((len(self), len(self.triangles)))

    def __repr__(self) -> str:
        return f"Mesh({len(self)} vertices, {len(self.triangles)} triangles)"
