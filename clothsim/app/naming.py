"""Names for workers, and for files that the user did not name."""

import itertools
import os
import re
from pathlib import Path
from typing import Protocol

from clothsim.backends.registry import BACKENDS

_DEVICE_LABELS = {"cpu": "CPU", "cuda": "CUDA"}


class Target(Protocol):
    backend: str
    device: str


def device_label(device: str) -> str:
    return _DEVICE_LABELS.get(device, device.capitalize())


def describe(target: Target) -> str:
    """Such as "Warp on CUDA"."""
    if target.backend not in BACKENDS or target.device == "auto":
        return "the simulation"
    return target_label(target.backend, target.device)


def target_label(backend: str, device: str) -> str:
    return f"{BACKENDS[backend].label} on {device_label(device)}"


def printable(text: object) -> str:
    """A file name may hold bytes that are not UTF-8, which ImGui refuses."""
    return str(text).encode(errors="replace").decode()


def file_stem(scene_name: str) -> str:
    """A scene file may call itself anything, "../x" included."""
    return re.sub(r"[^\w-]+", "-", scene_name)[:48].strip("-") or "scene"


def unused_path(scene_name: str, suffix: str) -> Path:
    """`SCENE-001.EXT` in the working folder, or the next such name that nothing has."""
    stem = file_stem(scene_name)
    names = (f"{stem}-{number:03}{suffix}" for number in itertools.count(1))
    return Path(next(name for name in names if not os.path.lexists(name)))
