"""USD, through usd-core: a mesh for each cloth, with its points sampled at every frame."""

import importlib.util
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from clothsim.errors import ClothsimError
from clothsim.extras import install_command
from clothsim.formats.animations.surface import FRAME_RATE, Surface, Vectors, split_by_uv
from clothsim.formats.animations.writer import AnimationWriter
from clothsim.formats.output import check_growth, claim_partial, publish, safe_output

if importlib.util.find_spec("pxr") is None:
    raise ClothsimError(f"USD export needs usd-core; write a .glb, or run {install_command('usd')}")

from pxr import Sdf, Tf, Usd, UsdGeom, Vt

# Saving a binary layer appends the new samples and lets go of them. It also rewrites the index.
_BYTES_BETWEEN_SAVES = 2**24
_INDEX_BYTES_A_MESH, _INDEX_BYTES_A_SAMPLE = 4096, 128  # at most


class Writer(AnimationWriter):
    """The frames grow in a binary layer at `live_path`; text is made from that at the end."""

    @classmethod
    def check(cls, path: str | Path, states: int, vertices: int) -> Path:
        copies = 5 if Path(path).suffix.lower() == ".usda" else 1  # Text is 4 times as large.
        return super().check(path, states * copies, vertices)

    def _begin(self) -> None:
        self.live_path = claim_partial(self.path.resolve(), ".usdc")
        try:
            with _as_system_errors():
                self._stage = Usd.Stage.CreateNew(str(self.live_path))
        except OSError:
            self.live_path.unlink()
            raise
        UsdGeom.SetStageUpAxis(self._stage, UsdGeom.Tokens.y)
        UsdGeom.SetStageMetersPerUnit(self._stage, 1.0)
        self._stage.SetTimeCodesPerSecond(FRAME_RATE)
        self._stage.SetFramesPerSecond(FRAME_RATE)
        self._stage.SetStartTimeCode(0)
        self._stage.SetDefaultPrim(UsdGeom.Xform.Define(self._stage, "/clothsim").GetPrim())
        self._meshes = [_define_mesh(self._stage, surface) for surface in self._surfaces]
        self._unsaved_bytes = sum(map(_topology_bytes, self._surfaces))

    def _append(self, positions: Vectors, index: int) -> None:
        # A save that fails ruins the frames saved before, so take only a frame that will fit.
        index_bytes = len(self._meshes) * (_INDEX_BYTES_A_MESH + index * _INDEX_BYTES_A_SAMPLE)
        check_growth(self.live_path, self._unsaved_bytes + positions.nbytes + index_bytes)
        for surface, mesh in zip(self._surfaces, self._meshes, strict=True):
            points = Vt.Vec3fArray.FromNumpy(positions[surface.vertices])
            if not index:  # For readers that ask for no time.
                mesh.GetPointsAttr().Set(points)
            mesh.GetPointsAttr().Set(points, index)
            mesh.GetExtentAttr().Set(UsdGeom.PointBased.ComputeExtent(points), index)
        self._stage.SetEndTimeCode(index)
        self._unsaved_bytes += positions.nbytes
        if self._unsaved_bytes >= _BYTES_BETWEEN_SAVES:
            self._save()

    def _finish(self) -> None:
        self._save()
        if self.path.suffix.lower() != ".usda":
            self._release()
            publish(self.live_path, self.path.resolve())
            return
        with safe_output(self.path) as partial, _as_system_errors():
            if not self._stage.GetRootLayer().Export(str(partial)):
                raise OSError("USD could not write it")
        self._release()
        self.live_path.unlink()

    def _abandon(self) -> None:
        if self.keeps_frames and self.frames:
            self._save()
            self._release()
        elif self.keeps_frames:
            self._discard()

    def _save(self) -> None:
        try:
            with _as_system_errors():
                if not self._stage.GetRootLayer().Save():
                    raise OSError("USD could not save it")
        except OSError as error:
            self._discard()  # It cannot be read, and saving it again would crash USD.
            raise OSError(f"{error}; the frames so far are lost") from error
        self._unsaved_bytes = 0

    def _discard(self) -> None:
        self.keeps_frames = False
        self._release()
        self.live_path.unlink()

    def _release(self) -> None:
        """USD keeps the file open, and its name taken, while anything refers to the stage."""
        del self._meshes, self._stage


@contextmanager
def _as_system_errors() -> Iterator[None]:
    try:
        yield
    except Tf.ErrorException as error:
        raise OSError(error.args[0].commentary) from error
    except UnicodeEncodeError as error:
        raise OSError("USD needs a folder whose name is UTF-8; choose another") from error


def _topology_bytes(surface: Surface) -> int:
    """At most: the faces' sizes, corners and UV indices, and the UVs."""
    return 28 * len(surface.triangles) + (0 if surface.uvs is None else surface.uvs.nbytes)


def _define_mesh(stage: Any, surface: Surface) -> Any:
    mesh = UsdGeom.Mesh.Define(stage, f"/clothsim/{surface.name}")
    mesh.CreateFaceVertexCountsAttr(Vt.IntArray.FromNumpy(np.full(len(surface.triangles), 3, "i4")))
    mesh.CreateFaceVertexIndicesAttr(Vt.IntArray.FromNumpy(surface.triangles.ravel()))
    # The default, Catmull-Clark, would shrink the cloth from where it was simulated.
    mesh.CreateSubdivisionSchemeAttr(UsdGeom.Tokens.none)
    mesh.CreateDoubleSidedAttr(True)
    mesh.CreateDisplayColorAttr([tuple(surface.linear_color)])
    if surface.uvs is not None:
        _, uvs, corners = split_by_uv(surface.triangles, surface.uvs)
        primvar = UsdGeom.PrimvarsAPI(mesh).CreatePrimvar(
            "st", Sdf.ValueTypeNames.TexCoord2fArray, UsdGeom.Tokens.faceVarying
        )
        primvar.Set(Vt.Vec2fArray.FromNumpy(uvs))
        primvar.SetIndices(Vt.IntArray.FromNumpy(corners.ravel()))
    return mesh
