"""The points of all the meshes of a USD stage, in its order and where its transforms put them."""

import importlib.util
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from clothsim.errors import ClothsimError
from clothsim.extras import install_command
from clothsim.formats.caches.cache import Cache, changed_count, room_for
from clothsim.formats.meshes.polygons import cut_short

if importlib.util.find_spec("pxr") is None:
    raise ClothsimError(f"reading USD needs usd-core; use a .pc2, or run {install_command('usd')}")

from pxr import Tf, Usd, UsdGeom


def read(path: Path) -> Cache:
    path.stat()  # The system says better than USD what is wrong with a name.
    try:
        return _cache_of(Usd.Stage.Open(str(path)), path)
    except (Tf.ErrorException, UnicodeError):
        raise cut_short("USD cannot open it") from None


def _cache_of(stage: Any, path: Path) -> Cache:
    prims = stage.Traverse(Usd.TraverseInstanceProxies())
    meshes = [UsdGeom.Mesh(prim) for prim in prims if prim.IsA(UsdGeom.Mesh)]
    times = sorted({time for mesh in meshes for time in _times(mesh)})
    if not times:
        raise ClothsimError(
            "none of its meshes has points that move; if it has a skeleton, export it as glTF, or "
            "bake the animation into the points"
        )
    positions = room_for(len(times), sum(len(_points(mesh, times[0])) for mesh in meshes))
    for sample, time in zip(positions, times, strict=True):
        points = np.vstack([_points(mesh, time) for mesh in meshes])
        if len(points) != len(sample):
            raise changed_count(f"frame {time:g}", len(points), len(sample))
        sample[:] = points
    up = UsdGeom.GetStageUpAxis(stage).lower() if stage.HasAuthoredMetadata("upAxis") else ""
    layers = (Path(layer.realPath) for layer in stage.GetUsedLayers() if layer.realPath)
    frames = np.array(times) - times[0]
    return Cache(frames, positions, stage.GetTimeCodesPerSecond(), up, path, (path, *layers))


def _times(mesh: Any) -> list[float]:
    """The time codes at which its points, or a transform above them, have a sample."""
    times, prim = list(mesh.GetPointsAttr().GetTimeSamples()), mesh.GetPrim()
    while prim:
        if prim.IsA(UsdGeom.Xformable):
            times += UsdGeom.Xformable(prim).GetTimeSamples()
        prim = prim.GetParent()
    return times


def _points(mesh: Any, time: float) -> NDArray[np.float64]:
    points = np.array(mesh.GetPointsAttr().Get(time) or (), np.float64).reshape(-1, 3)
    matrix = np.array(mesh.ComputeLocalToWorldTransform(time))  # It acts on rows.
    return np.asarray(points @ matrix[:3, :3] + matrix[3, :3])
