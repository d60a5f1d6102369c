"""The animations of a glTF file."""

from collections.abc import Mapping

import numpy as np

from clothsim.errors import ClothsimError
from clothsim.formats.meshes.gltf.document import Document, Json
from clothsim.formats.meshes.polygons import cut_short
from clothsim.formats.meshes.rig import CUBICSPLINE, LINEAR, STEP, Clip

MOST_KEYS = 2**24  # of all the tracks of all the clips
_MODES = {"STEP": STEP, "LINEAR": LINEAR, "CUBICSPLINE": CUBICSPLINE}

Rows = Mapping[tuple[int, str], range]  # of the channels, for a node and a path such as "scale"


def read_clips(document: Document, rows: Rows) -> tuple[Clip, ...]:
    """All of them, so that each keeps its number, without the tracks that move no vertex."""
    animations = document.tables.get("animations", [])
    samplers = [_samplers(animation, rows) for animation in animations]
    keys = sum(
        len(rows[target]) * document.item("accessors", sampler["input"])["count"]
        for of_clip in samplers
        for target, sampler in of_clip.items()
    )
    if keys > MOST_KEYS:
        raise ClothsimError(
            f"its clips have {keys:,} keys, more than the limit of {MOST_KEYS:,}; export fewer"
        )
    return tuple(
        _clip(document, str(animation.get("name") or ""), of_clip, rows)
        for animation, of_clip in zip(animations, samplers, strict=True)
    )


def _samplers(animation: Json, rows: Rows) -> dict[tuple[int, str], Json]:
    return {
        target: animation["samplers"][channel["sampler"]]
        for channel in animation["channels"]
        if (target := (channel["target"].get("node"), channel["target"]["path"])) in rows
    }


def _clip(document: Document, name: str, samplers: dict[tuple[int, str], Json], rows: Rows) -> Clip:
    tracks: list[int] = []
    modes, times, keys = [], [np.empty(0)], [np.empty((0, 3, 4), np.float32)]
    for target, sampler in samplers.items():
        mode, own_rows = _MODES[sampler.get("interpolation", "LINEAR")], rows[target]
        own_times = document.accessor(sampler["input"]).ravel()
        parts = 3 if mode == CUBICSPLINE else 1  # a tangent on each side of the value
        count = document.item("accessors", sampler["output"])["count"]
        if not count or count != len(own_times) * parts * len(own_rows):
            raise cut_short(f"the clip {name!r:.40} has keys without values")
        output = document.accessor(sampler["output"], keep=False)
        output = output.reshape(len(own_times), parts, len(own_rows), -1).transpose(2, 0, 1, 3)
        padded = np.zeros((len(own_rows), len(own_times), 3, 4), np.float32)
        padded[:, :, slice(3) if parts > 1 else slice(1, 2), : output.shape[3]] = output
        if not (np.isfinite(padded).all() and (np.diff(own_times) >= 0).all()):
            raise cut_short(f"the clip {name!r:.40} has keys that are out of order or not finite")
        tracks += own_rows
        modes += [mode] * len(own_rows)
        times += [own_times] * len(own_rows)
        keys += list(padded)
    all_times, all_keys = np.concatenate(times, dtype=np.float32), np.concatenate(keys)
    if not np.isfinite(all_times).all():
        raise cut_short(f"the clip {name!r:.40} has times that are not finite")
    return Clip(
        name,
        np.array(tracks, np.int32),
        np.array(modes, np.int32),
        np.cumsum(list(map(len, times)), dtype=np.int32),
        all_times,
        all_keys[:, 1].copy(),
        all_keys[: None if CUBICSPLINE in modes else 0, ::2].copy(),
    )
