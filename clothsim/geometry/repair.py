"""Turning a mesh file into a mesh that can be simulated, and saying what that took."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from clothsim.errors import ClothsimError
from clothsim.formats.meshes import read_polygons
from clothsim.formats.meshes.polygons import Polygons, check_count
from clothsim.formats.meshes.rig import Rig
from clothsim.geometry.mesh import LARGEST_COORDINATE, MAXIMUM_VERTICES, Mesh, MeshSource
from clothsim.geometry.rigging.skinning import skinned
from clothsim.geometry.topology import components
from clothsim.geometry.triangulation import triangulate
from clothsim.geometry.welding import Integers, Points, pair_keys, sides, weld
from clothsim.geometry.winding import faces_to_turn

# Heights of a triangle, as shares of its longest side.
_DEGENERATE = 1e-6
_SLIVER = 0.02


def load_mesh(path: str | Path) -> Mesh:
    """Read and repair an OBJ, PLY, STL, glTF or GLB file. A clean mesh keeps its order."""
    path = Path(path)
    polygons = read_polygons(path, MAXIMUM_VERTICES)
    try:
        return repair(polygons, path)
    except ClothsimError as error:
        raise ClothsimError(f"{path}: {error}") from None


def repair(polygons: Polygons, path: Path) -> Mesh:
    report = []

    def note(count: int | np.integer, words: str) -> None:
        if count:
            one, _, many = words.partition("|")
            report.append((one if count == 1 else many or f"{one}s").format(f"{count:,}"))

    positions, rig = _at_rest(polygons), polygons.rig
    corners, faces = triangulate(positions, polygons.corners, polygons.sizes)
    note(np.count_nonzero(polygons.sizes > 3), "triangulated {} polygon")
    written = polygons.corners[corners]
    written_uvs = None if polygons.uvs is None else polygons.uvs[corners]
    heights = _heights(positions, written)
    if not (heights > _DEGENERATE).any():
        raise ClothsimError("none of its faces has any area")

    loose = _loose_edges(polygons.lines, written, len(positions))
    objects = (
        np.zeros_like(faces) if polygons.face_objects is None else polygons.face_objects[faces]
    )
    welded = weld(positions, written, objects, loose, _stirred(rig) if rig and rig.clips else None)
    copies = np.sum(welded != np.arange(len(welded)))
    note(copies, "welded {} split vertex|welded {} split vertices")
    triangles = welded[written]
    if copies:
        heights = _heights(positions, triangles)
    kept = np.flatnonzero(heights > _DEGENERATE)
    if not len(kept):
        raise ClothsimError("none of its faces has any area")
    note(len(triangles) - len(kept) + np.sum(polygons.sizes < 3), "dropped {} degenerate face")
    distinct = _distinct(triangles[kept])
    note(len(kept) - len(distinct), "dropped {} doubled face")
    kept = kept[distinct]
    triangles = triangles[kept]
    uvs = None if written_uvs is None else written_uvs[kept]

    flipped, branching = faces_to_turn(positions, triangles)
    note(flipped.sum(), "turned over {} face")
    triangles[flipped] = triangles[flipped, ::-1]
    if uvs is not None:
        uvs[flipped] = uvs[flipped, ::-1]

    used = np.bincount(triangles.ravel(), minlength=len(positions)) > 0
    note(np.sum(~used) - copies, "dropped {} unused vertex|dropped {} unused vertices")
    check_count(int(used.sum()), MAXIMUM_VERTICES)
    numbers = (np.cumsum(used) - 1)[welded]
    if len(strays := np.flatnonzero(~used[welded])):
        # Exporters leave them in heaps, and a search from the axis of a tube visits every vertex.
        places, place = np.unique(positions[strays], axis=0, return_inverse=True)
        numbers[strays] = KDTree(positions[used]).query(places)[1][place.ravel()]
    seams = numbers[_loose_edges(welded[loose], triangles, len(positions))]
    note(branching, "kept {} non-manifold edge")
    note(np.count_nonzero(heights[kept] < _SLIVER), "kept {} sliver")
    note(len(seams), "found {} sewing edge")
    chosen = polygons.face_textures
    source = MeshSource(
        path.absolute(),
        numbers.astype(np.int32),
        written.astype(np.int32),
        written_uvs,
        (*report, *polygons.notes),
    )
    return Mesh(
        positions[used],
        numbers[triangles],
        uvs,
        seams,
        textures=polygons.textures if uvs is not None else (),
        face_textures=None if chosen is None else chosen[faces[kept]],
        face_colors=None if polygons.face_colors is None else polygons.face_colors[faces[kept]],
        source=source,
        rig=rig.of_vertices(used) if rig and rig.clips else None,
    )


def _at_rest(polygons: Polygons) -> Points:
    """The positions as a viewer shows them before any clip plays."""
    if polygons.rig is None:
        return polygons.positions
    with np.errstate(all="ignore"):
        posed = skinned(polygons.rig, polygons.rig.rest)
    if not (np.abs(posed) < LARGEST_COORDINATE).all():
        raise ClothsimError("its skin takes vertices out of range; export it again")
    # Most files rest in the pose in which they were bound, and skinning would only add rounding.
    is_same = np.abs(posed - polygons.positions).max() < 1e-5 * np.ptp(posed, axis=0).max()
    return polygons.positions if is_same else posed


def _stirred(rig: Rig) -> Points:
    """The positions with every joint turned and every morph target in use, each differently."""
    channels, random = rig.rest.copy(), np.random.default_rng(0)
    for rows in (rig.rotations, slice(3 * len(rig.parents), None)):
        channels[rows] += random.uniform(0.2, 0.45, channels[rows].shape)
    return skinned(rig, channels)


def _heights(positions: Points, triangles: Integers) -> NDArray[np.float64]:
    """Each triangle's height over its longest side."""
    heights = np.empty(len(triangles))
    for start in range(0, len(triangles), 2**15):  # Pieces that stay in the cache.
        a, b, c = positions[triangles[start : start + 2**15].T]
        vectors = np.stack([b - a, c - b, a - c, np.cross(b - a, c - a)])
        squares = np.einsum("ijk,ijk->ij", vectors, vectors)
        heights[start : start + 2**15] = np.sqrt(squares[3]) / squares[:3].max(axis=0).clip(1e-300)
    return heights


def _distinct(triangles: Integers) -> Integers:
    """The first face on each set of three vertices. Two-sided exports have every face twice."""
    ordered = np.sort(triangles, axis=1)
    order = np.lexsort((ordered[:, 2], pair_keys(ordered[:, :2])))
    ordered = ordered[order]
    return np.sort(order[np.append(True, (ordered[1:] != ordered[:-1]).any(axis=1))])


def _loose_edges(lines: Integers, triangles: Integers, count: int) -> Integers:
    """The lines that join two vertices of faces and are no face's edge, each once."""
    if not len(lines):
        return lines
    on_face = (np.bincount(triangles.ravel(), minlength=count) > 0)[lines]
    # A subdivided thread runs through vertices that are on no face: join its ends.
    threads = components(count, lines[~on_face.any(axis=1)])
    half = on_face.sum(axis=1) == 1
    ends, thread = lines[half][on_face[half]], threads[lines[half][~on_face[half]]]
    order = np.argsort(thread, kind="stable")
    joined = np.column_stack([ends[order[:-1]], ends[order[1:]]])[np.diff(thread[order]) == 0]
    lines = np.concatenate([lines[on_face.all(axis=1)], joined])
    edges = sides(triangles)
    near = edges[np.isin(edges[:, 0], lines)]
    lines = lines[(lines[:, 0] != lines[:, 1]) & ~np.isin(pair_keys(lines), pair_keys(near))]
    return np.asarray(lines[np.sort(np.unique(pair_keys(lines), return_index=True)[1])])
