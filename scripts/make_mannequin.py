"""Writes assets/meshes/mannequin.glb: a skinned shop mannequin and its clips."""

from pathlib import Path
from typing import Any

import numpy as np
import pygltflib as gltf
from mannequin.clips import make_clips
from mannequin.posing import KEYS_A_SECOND, Clip
from mannequin.skeleton import BONES
from mannequin.skin import Skin, make_skin
from numpy.typing import NDArray

PATH = Path(__file__).parents[1] / "assets" / "meshes" / "mannequin.glb"
IVORY = [0.66, 0.56, 0.45, 1.0]  # linear
COMPONENTS = {"u1": gltf.UNSIGNED_BYTE, "u2": gltf.UNSIGNED_SHORT, "f4": gltf.FLOAT}
KINDS = {1: gltf.SCALAR, 3: gltf.VEC3, 4: gltf.VEC4, 16: gltf.MAT4}


class File:
    """Nodes are numbered as `BONES` are, and the skin's comes after them."""

    def __init__(self) -> None:
        self._document, self._buffer = gltf.GLTF2(scene=0), bytearray()
        self._document.asset.generator = "clothsim's scripts/make_mannequin.py"
        for name, bone in BONES.items():
            offset = bone.joint - (BONES[bone.parent].joint if bone.parent else 0)
            children = [index for index, each in enumerate(BONES.values()) if each.parent == name]
            node = gltf.Node(name=name, translation=offset.round(6).tolist(), children=children)
            self._document.nodes.append(node)

    def _accessor(self, values: NDArray[Any], kind: str = "f4", *, bounded: bool = False) -> int:
        values, document = values.astype(f"<{kind}").reshape(len(values), -1), self._document
        view = gltf.BufferView(buffer=0, byteOffset=len(self._buffer), byteLength=values.nbytes)
        self._buffer += values.tobytes() + bytes(-values.nbytes % 4)
        accessor = gltf.Accessor(
            bufferView=len(document.bufferViews),
            componentType=COMPONENTS[kind],
            count=len(values),
            type=KINDS[values.shape[1]],
        )
        if bounded:
            accessor.min, accessor.max = values.min(axis=0).tolist(), values.max(axis=0).tolist()
        document.bufferViews.append(view)
        document.accessors.append(accessor)
        return len(document.accessors) - 1

    def add_skin(self, skin: Skin) -> None:
        document, joints = self._document, np.argsort(-skin.weights, axis=1)[:, :5]
        weights = np.take_along_axis(skin.weights, joints, axis=1)
        weights = weights[:, :4] - weights[:, 4:]  # A bone then fades out as it drops to fifth.
        attributes = gltf.Attributes(
            POSITION=self._accessor(skin.positions, bounded=True),
            NORMAL=self._accessor(skin.normals),
            JOINTS_0=self._accessor(joints[:, :4], "u1"),
            WEIGHTS_0=self._accessor(weights / weights.sum(axis=1, keepdims=True)),
        )
        indices = self._accessor(skin.triangles.ravel(), "u2")
        primitive = gltf.Primitive(attributes=attributes, indices=indices, material=0)
        paint = gltf.PbrMetallicRoughness(
            baseColorFactor=IVORY, metallicFactor=0, roughnessFactor=0.5
        )
        unbinding = np.tile(np.eye(4), (len(BONES), 1, 1))  # glTF stores matrices by columns.
        unbinding[:, 3, :3] = [-bone.joint for bone in BONES.values()]
        bound = gltf.Skin(
            inverseBindMatrices=self._accessor(unbinding), joints=[*range(len(BONES))]
        )
        document.skins.append(bound)
        document.materials.append(gltf.Material(name="ivory", pbrMetallicRoughness=paint))
        document.meshes.append(gltf.Mesh(name="mannequin", primitives=[primitive]))
        document.nodes.append(gltf.Node(name="mannequin", mesh=0, skin=0))
        document.scenes.append(gltf.Scene(nodes=[0, len(BONES)]))

    def add_clip(self, name: str, clip: Clip) -> None:
        times = self._accessor(np.arange(len(clip.root)) / KEYS_A_SECOND, bounded=True)
        tracks = [(0, "translation", clip.root)]
        for node, bone in enumerate(BONES):
            keys = clip.rotations[bone].as_quat()
            # q and -q are one rotation, but some players blend them the long way round.
            keys[1:] *= np.sign((keys[1:] * keys[:-1]).sum(axis=1, keepdims=True)).cumprod(axis=0)
            tracks.append((node, "rotation", keys))
        animation = gltf.Animation(name=name)
        for number, (node, path, keys) in enumerate(tracks):
            target = gltf.AnimationChannelTarget(node=node, path=path)
            animation.channels.append(gltf.AnimationChannel(sampler=number, target=target))
            animation.samplers.append(
                gltf.AnimationSampler(input=times, output=self._accessor(keys))
            )
        self._document.animations.append(animation)

    def save(self, path: Path) -> None:
        self._document.buffers = [gltf.Buffer(byteLength=len(self._buffer))]
        self._document.set_binary_blob(bytes(self._buffer))
        path.write_bytes(b"".join(self._document.save_to_bytes()))


def main() -> None:
    file = File()
    file.add_skin(make_skin())
    for name, clip in make_clips().items():
        file.add_clip(name, clip)
    file.save(PATH)


if __name__ == "__main__":
    main()
