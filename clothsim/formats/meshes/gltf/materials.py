"""The base colours and textures of a glTF file, and how each is laid on its primitive."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from clothsim.formats.meshes.gltf.document import DAMAGE, Document, Json, extension
from clothsim.formats.meshes.textures import as_texture

_OTHER_FORMATS = ("EXT_texture_webp", "EXT_texture_avif", "KHR_texture_basisu")


@dataclass(frozen=True)
class Material:
    texture: int  # an index into the pictures, or -1
    uv_set: str  # the name of an attribute
    transform: Json  # KHR_texture_transform
    colour: NDArray[np.float32]  # (3,) linear; -1 if the file gives none

    def placed(self, uvs: NDArray[np.float64]) -> NDArray[np.float64]:
        """The file's (..., 2) UVs under the transform, with v running up and not down."""
        if self.transform:
            angle = self.transform.get("rotation", 0)
            turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
            uvs = uvs * self.transform.get("scale", 1) @ turn + self.transform.get("offset", 0)
        return np.asarray(uvs * [1, -1] + [0, 1])


class Materials:
    """Reads each picture once, when a primitive first needs it."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._slots: dict[int | None, int] = {None: -1}
        self.pictures: list[bytes] = []
        self.notes: list[str] = []

    def of(self, primitive: Json) -> Material:
        colour, factor = self._base_colour(primitive)
        transform = extension(colour, "KHR_texture_transform")
        uv_set = f"TEXCOORD_{transform.get('texCoord', colour.get('texCoord', 0))}"
        if uv_set not in primitive["attributes"]:
            uv_set = "TEXCOORD_0"
        texture = self._document.item("textures", colour["index"]) if colour else {}
        source = texture.get("source", extension(texture, *_OTHER_FORMATS).get("source"))
        if source is not None and source not in self._slots:
            self._slots[source] = self._read(source)
        return Material(self._slots[source], uv_set, transform, factor)

    def _base_colour(self, primitive: Json) -> tuple[Json, NDArray[np.float32]]:
        """Its texture, and the colour by which that is multiplied."""
        has_one = "material" in primitive
        material = self._document.item("materials", primitive["material"]) if has_one else {}
        older = extension(material, "KHR_materials_pbrSpecularGlossiness")
        usual = material.get("pbrMetallicRoughness", {})
        factor = np.full(3, -1, np.float32)
        with suppress(*DAMAGE):  # A mesh is still of use without its colour.
            given = usual.get("baseColorFactor", older.get("diffuseFactor"))
            factor[:] = np.nan_to_num(np.array(given[:3], float)).clip(0, 1)
        return usual.get("baseColorTexture", older.get("diffuseTexture", {})), factor

    def _read(self, source: int) -> int:
        image = self._document.item("images", source)
        if "uri" in image:
            picture = as_texture(self._document.fetch(image["uri"]))
        else:
            picture = as_texture(bytes(self._document.view(image["bufferView"])))
        if picture is None:
            self.notes.append(f"could not read the texture {image.get('uri', source)!s:.80}")
            return -1
        self.pictures.append(picture)
        return len(self.pictures) - 1
