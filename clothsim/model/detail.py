"""The cloths as they are drawn and exported: each mesh carried on its stand-in."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from clothsim.model.assembly import Assembly, Part, assemble
from clothsim.model.scene import Cloth, Scene

if TYPE_CHECKING:
    pass

Singles = NDArray[np.float32]


def detail_of(scene: Scene, assembly: Assembly) -> "Detail | None":
    """None where what is simulated is all there is to show."""
    return Detail(scene, assembly) if any(map(_carries, scene.cloth, assembly.parts)) else None


def _carries(cloth: Cloth, part: Part) -> bool:
    """A cut stand-in is shown itself, because the original's faces would span the cut."""
    return bool(cloth.stand_in) and part.vertices.stop - part.vertices.start == cloth.vertex_count


class Detail:
    """`scene` and `assembly` have the originals in place of the stand-ins that carry them."""

    def __init__(self, scene: Scene, assembly: Assembly) -> None:
        from clothsim.geometry.stand_in.carrying import Carrier  # It imports SciPy, which is slow.

        self._sources = [part.vertices for part in assembly.parts]
        self._carriers: dict[int, Carrier] = {}
        cloths, pieces = list(scene.cloth), []
        is_pinned = np.bincount(assembly.pinned, minlength=len(assembly.positions)) > 0
        for number, (cloth, part) in enumerate(zip(scene.cloth, assembly.parts, strict=True)):
            if not (cloth.stand_in and _carries(cloth, part)):
                pieces.append((assembly, part))
                continue
            cloths[number] = cloth.model_copy(update={"spacing": None, "pins": (), "start": None})
            own = assemble(scene.model_copy(update={"cloth": (cloths[number],), "seam": ()}))
            turned = assembly.turned[part.triangles][cloth.stand_in.faces[own.triangles[:, 0]]]
            pieces.append((replace(own, turned=turned), own.parts[0]))
            rest, pinned = assembly.positions[part.vertices], is_pinned[part.vertices]
            self._carriers[number] = Carrier(cloth.stand_in, rest, own.positions, own.seams, pinned)
        self.scene = scene.model_copy(update={"cloth": tuple(cloths), "seam": ()})
        self.assembly = _joined(pieces)

    def cloth_positions(self, number: int, positions: Singles) -> Singles:
        """The (vertices, 3) of one cloth as it is shown, from all the simulated ones."""
        own, carrier = positions[self._sources[number]], self._carriers.get(number)
        return carrier.positions(own) if carrier else own

    def positions(self, positions: Singles) -> Singles:
        """(shown vertices, 3) from (simulated vertices, 3)."""
        numbers = range(len(self._sources))
        return np.concatenate([self.cloth_positions(number, positions) for number in numbers])

    def values(self, values: Singles) -> Singles:
        """(shown vertices,) from (simulated vertices,)."""
        parts = [values[source] for source in self._sources]
        for number, carrier in self._carriers.items():
            parts[number] = carrier.values(parts[number])
        return np.concatenate(parts)


def _joined(pieces: list[tuple[Assembly, Part]]) -> Assembly:
    """One assembly from parts of several. It has the stitches whose ends are both among those."""
    parts, triangles, vertex, face = [], [], 0, 0
    wholes = {id(whole): whole for whole, _ in pieces}
    numbers = {key: np.full(len(whole.positions), -1, np.int32) for key, whole in wholes.items()}
    for whole, part in pieces:
        shift = np.int32(vertex - part.vertices.start)
        triangles.append(whole.triangles[part.triangles] + shift)
        vertices = slice(vertex, vertex := vertex + len(whole.positions[part.vertices]))
        faces = slice(face, face := face + len(triangles[-1]))
        numbers[id(whole)][part.vertices] = np.arange(vertices.start, vertices.stop)
        parts.append(Part(vertices, faces, tuple(pin + shift for pin in part.pins), part.layer))
    sizes = [part.vertices.stop - part.vertices.start for part in parts]
    pins = [np.empty(0, np.int32), *(pin for part in parts for pin in part.pins)]
    seams = np.concatenate([numbers[key][whole.seams] for key, whole in wholes.items()])
    is_kept = (seams >= 0).all(axis=1)
    return Assembly(
        positions=np.concatenate([whole.positions[part.vertices] for whole, part in pieces]),
        triangles=np.concatenate(triangles),
        turned=np.concatenate([whole.turned[part.triangles] for whole, part in pieces]),
        uvs=np.concatenate([whole.uvs[part.vertices] for whole, part in pieces]),
        pinned=np.unique(np.concatenate(pins)),
        vertex_cloth=np.repeat(np.arange(len(parts), dtype=np.int32), sizes),
        parts=tuple(parts),
        seams=seams[is_kept],
        hinged=np.concatenate([whole.hinged for whole in wholes.values()])[is_kept],
        origins=np.arange(vertex, dtype=np.int32),
    )
