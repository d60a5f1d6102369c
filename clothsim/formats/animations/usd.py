"""USD, through usd-core: a mesh for each cloth, with its points sampled at every frame."""

import importlib.util
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from clothsim.errors import ClothsimError
from clothsim.extras import install_command
from clothsim.formats.animations.surface import Surface, Vectors
from clothsim.formats.animations.writer import AnimationWriter
from clothsim.formats.output import check_growth, claim_partial, publish, safe_output

if importlib.util.find_spec("pxr") is None:
    raise ClothsimError(f"USD export needs usd-core; write a .glb, or run {install_command('usd')}")

from pxr import Tf, Usd, UsdGeom

from clothsim.formats.animations.usd_prims import CameraPrim, MeshPrim

# Saving a binary layer appends the new samples and lets go of them. It also rewrites the index.
_BYTES_BETWEEN_SAVES = 2**24
_INDEX_BYTES_A_MESH, _INDEX_BYTES_A_SAMPLE = 4096, 128  # at most


class Writer(AnimationWriter):
    """The frames grow in a binary layer at `live_path`; text is made from that at the end."""

    carries_cuts = True

    @classmethod
    def check(cls, path: str | Path, states: int, vertices: int) -> Path:
        copies = 5 if Path(path).suffix.lower() == ".usda" else 1  # Text is 4 times as large.
        return super().check(path, states * copies, vertices)

    def change_surfaces(self, surfaces: Sequence[Surface]) -> None:
        super().change_surfaces(surfaces)
        for surface, mesh in zip(surfaces, self._meshes, strict=False):
            mesh.set_faces(surface, self.frames + 1)
        self._unsaved_bytes += 2 * sum(map(_topology_bytes, surfaces))

    def _begin(self) -> None:
        surfaces = [*self._surfaces, *(body.surface for body in self._setting.bodies)]
        files = self._add_pictures(surfaces)
        self.live_path = claim_partial(self.path.resolve(), ".usdc")
        try:
            with _as_system_errors():
                self._usd = Usd.Stage.CreateNew(str(self.live_path))
        except OSError:
            self.live_path.unlink()
            raise
        UsdGeom.SetStageUpAxis(self._usd, UsdGeom.Tokens.y)
        UsdGeom.SetStageMetersPerUnit(self._usd, 1.0)
        self._usd.SetTimeCodesPerSecond(self._setting.fps)
        self._usd.SetFramesPerSecond(self._setting.fps)
        self._usd.SetStartTimeCode(0)
        self._usd.SetDefaultPrim(UsdGeom.Xform.Define(self._usd, "/clothsim").GetPrim())
        self._meshes = [MeshPrim(self._usd, surface, files) for surface in surfaces]
        self._camera = CameraPrim(self._usd, self._setting.aspect) if self._stage.view else None
        self._unsaved_bytes = sum(map(_topology_bytes, surfaces))

    def _append(self, positions: Vectors, index: int) -> None:
        # A save that fails ruins the frames saved before, so take only a frame that will fit.
        index_bytes = len(self._meshes) * (_INDEX_BYTES_A_MESH + index * _INDEX_BYTES_A_SAMPLE)
        bodies, start = self._setting.bodies, self._setting.start
        self._unsaved_bytes += positions.nbytes
        self._unsaved_bytes += sum(
            12 * len(each.positions) for each in bodies if not (index and each.is_rigid)
        )
        check_growth(self.live_path, self._unsaved_bytes + index_bytes)
        for surface, mesh in zip(self._surfaces, self._meshes, strict=False):
            mesh.set_points(positions[surface.vertices], index)
        for body, mesh in zip(bodies, self._meshes[len(self._surfaces) :], strict=True):
            if not body.is_rigid:
                mesh.set_points(body.vertices(self._stage), index)
                continue
            if not index:
                mesh.set_points(body.start_vertices(start), None)
            mesh.set_place(body.place(self._stage, start), index)
        if self._camera and self._stage.view:
            self._camera.set_view(self._stage.view, index)
        self._usd.SetEndTimeCode(index)
        if self._unsaved_bytes >= _BYTES_BETWEEN_SAVES:
            self._save()

    def _finish(self) -> None:
        self._save()
        if self.path.suffix.lower() != ".usda":
            self._release()
            publish(self.live_path, self.path.resolve())
            return
        with safe_output(self.path) as partial, _as_system_errors():
            if not self._usd.GetRootLayer().Export(str(partial)):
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
                if not self._usd.GetRootLayer().Save():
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
        del self._meshes, self._camera, self._usd


@contextmanager
def _as_system_errors() -> Iterator[None]:
    try:
        yield
    except Tf.ErrorException as error:
        raise OSError(error.args[0].commentary) from error
    except UnicodeEncodeError as error:
        raise OSError("USD needs a folder whose name is UTF-8; choose another") from error


def _topology_bytes(surface: Surface) -> int:
    """At most: the faces' sizes, corners, UV indices and materials, and the UVs and normals."""
    extras = (each.nbytes for each in (surface.uvs, surface.normals) if each is not None)
    return 32 * len(surface.triangles) + sum(extras)
