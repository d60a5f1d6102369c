"""The prims of a USD export: meshes, their materials and a camera."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from pxr import Gf, Sdf, UsdGeom, UsdShade, Vt

from clothsim.formats.animations.stage import CLIP_PLANES, Floats, View
from clothsim.formats.animations.surface import Material, Surface, Vectors, split_by_uv

_APERTURE = 0.24  # the height of 35 mm film, in USD's tenths of a metre
_TYPES = Sdf.ValueTypeNames


class Track:
    """An attribute that gets time samples only once its value changes."""

    def __init__(self, attribute: Any) -> None:
        self._attribute, self._value = attribute, None

    def set(self, value: Any, index: int) -> None:
        if self._value is None:
            self._attribute.Set(value)
        elif value == self._value:
            return
        else:
            self._attribute.Set(self._value, index - 1)
            self._attribute.Set(value, index)
        self._value = value


class MeshPrim:
    def __init__(self, stage: Any, surface: Surface, files: Mapping[bytes, str]) -> None:
        """`files` names each texture, relative to the stage."""
        self._mesh = mesh = UsdGeom.Mesh.Define(stage, f"/clothsim/{surface.name}")
        # The default, Catmull-Clark, would shrink the cloth from where it was simulated.
        mesh.CreateSubdivisionSchemeAttr(UsdGeom.Tokens.none)
        mesh.CreateDoubleSidedAttr(True)
        mesh.CreateDisplayColorAttr([tuple(surface.linear_color)])
        self._counts = Track(mesh.CreateFaceVertexCountsAttr())
        self._corners = Track(mesh.CreateFaceVertexIndicesAttr())
        self._place: Track | None = None
        self._subsets: list[Track] = []
        if surface.uvs is not None:
            primvar = UsdGeom.PrimvarsAPI(mesh).CreatePrimvar(
                "st", _TYPES.TexCoord2fArray, UsdGeom.Tokens.faceVarying
            )
            self._uvs = Track(primvar.GetAttr())
            self._uv_corners = Track(primvar.CreateIndicesAttr())
        if surface.normals is not None:
            mesh.CreateNormalsAttr(Vt.Vec3fArray.FromNumpy(surface.normals.reshape(-1, 3)))
            mesh.SetNormalsInterpolation(UsdGeom.Tokens.faceVarying)
        if surface.finish:
            self._bind(stage, surface, files)
        self.set_faces(surface, 0)

    def set_faces(self, surface: Surface, index: int) -> None:
        """From this state on."""
        self._counts.set(Vt.IntArray.FromNumpy(np.full(len(surface.triangles), 3, "i4")), index)
        self._corners.set(Vt.IntArray.FromNumpy(surface.triangles.ravel()), index)
        if surface.uvs is not None:
            _, uvs, corners = split_by_uv(surface.triangles, surface.uvs)
            self._uvs.set(Vt.Vec2fArray.FromNumpy(uvs), index)
            self._uv_corners.set(Vt.IntArray.FromNumpy(corners.ravel()), index)
        for subset, material in zip(self._subsets, surface.materials(), strict=False):
            subset.set(Vt.IntArray.FromNumpy(material.faces), index)

    def set_points(self, positions: Vectors, index: int | None) -> None:
        """With no `index`, for all time."""
        points = Vt.Vec3fArray.FromNumpy(positions)
        extent = UsdGeom.PointBased.ComputeExtent(points)
        if not index:  # For readers that ask for no time.
            self._mesh.GetPointsAttr().Set(points)
        if index is None:
            self._mesh.GetExtentAttr().Set(extent)
        else:
            self._mesh.GetPointsAttr().Set(points, index)
            self._mesh.GetExtentAttr().Set(extent, index)

    def set_place(self, place: Floats, index: int) -> None:
        self._place = self._place or Track(self._mesh.AddTransformOp().GetAttr())
        self._place.set(_matrix(place), index)

    def _bind(self, stage: Any, surface: Surface, files: Mapping[bytes, str]) -> None:
        binding, materials = (
            UsdShade.MaterialBindingAPI.Apply(self._mesh.GetPrim()),
            surface.materials(),
        )
        UsdGeom.Scope.Define(stage, "/clothsim/materials")
        for number, material in enumerate(materials):
            prim = _material(stage, material, files)
            if not number:
                binding.Bind(prim)
            if len(materials) > 1:
                subset = binding.CreateMaterialBindSubset(material.name, Vt.IntArray())
                UsdShade.MaterialBindingAPI.Apply(subset.GetPrim()).Bind(prim)
                self._subsets.append(Track(subset.GetIndicesAttr()))


class CameraPrim:
    def __init__(self, stage: Any, aspect: float) -> None:
        camera = UsdGeom.Camera.Define(stage, "/clothsim/camera")
        camera.CreateVerticalApertureAttr(_APERTURE)
        camera.CreateHorizontalApertureAttr(_APERTURE * aspect)
        camera.CreateClippingRangeAttr(CLIP_PLANES)
        self._place = Track(camera.AddTransformOp().GetAttr())
        self._focal_length = Track(camera.CreateFocalLengthAttr())

    def set_view(self, view: View, index: int) -> None:
        self._place.set(_matrix(view.pose), index)
        self._focal_length.set(_APERTURE / 2 / math.tan(view.field_of_view / 2), index)


def _matrix(place: Floats) -> Any:
    """USD multiplies rows."""
    return Gf.Matrix4d(np.vstack([place, (0, 0, 0, 1)]).T.tolist())


def _material(stage: Any, material: Material, files: Mapping[bytes, str]) -> Any:
    prim = UsdShade.Material.Define(stage, f"/clothsim/materials/{material.name}")

    def shader(name: str, kind: str, **inputs: tuple[Any, Any]) -> Any:
        node = UsdShade.Shader.Define(stage, prim.GetPath().AppendChild(name))
        node.CreateIdAttr(kind)
        for key, (value_type, value) in inputs.items():
            socket = node.CreateInput(key, value_type)
            (socket.ConnectToSource if isinstance(value, UsdShade.Output) else socket.Set)(value)
        return node

    colour = tuple(material.color)
    if material.texture:
        reader = shader("uvs", "UsdPrimvarReader_float2", varname=(_TYPES.String, "st"))
        colour = shader(
            "picture",
            "UsdUVTexture",
            file=(_TYPES.Asset, f"./{files[material.texture]}"),
            st=(_TYPES.Float2, reader.CreateOutput("result", _TYPES.Float2)),
            scale=(_TYPES.Float4, (*colour, 1.0)),
            sourceColorSpace=(_TYPES.Token, "sRGB"),
            wrapS=(_TYPES.Token, "repeat"),
            wrapT=(_TYPES.Token, "repeat"),
        ).CreateOutput("rgb", _TYPES.Float3)
    surface = shader(
        "surface",
        "UsdPreviewSurface",
        diffuseColor=(_TYPES.Color3f, colour),
        roughness=(_TYPES.Float, material.finish.roughness),
    )
    prim.CreateSurfaceOutput().ConnectToSource(surface.CreateOutput("surface", _TYPES.Token))
    return prim
