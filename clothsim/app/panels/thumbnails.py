"""The gallery's pictures and captions. `scripts/make-media` draws the pictures."""

import functools
import tomllib

from clothsim.model.scene_files.loading import builtin_scenes
from clothsim.render.gpu.images import read_image
from clothsim.render.gpu.resources import Resources
from clothsim.resources import ASSETS


class Thumbnails:
    """Textures, sent to the GPU when they are first shown."""

    def __init__(self) -> None:
        self._resources = Resources()
        self._textures: dict[str, int | None] = {}

    def texture(self, name: str) -> int | None:
        if name not in self._textures:
            path = ASSETS / "thumbnails" / f"{name}.jpg"
            found = name in builtin_scenes() and path.is_file()
            self._textures[name] = self._resources.picture(read_image(path)) if found else None
        return self._textures[name]

    def close(self) -> None:
        self._resources.close()


@functools.cache
def description(name: str) -> str:
    """Without loading the scene, which may have meshes to build."""
    if name not in builtin_scenes():
        return "The scene that this window was opened with"
    text = (ASSETS / "scenes" / f"{name}.toml").read_text(encoding="utf-8")
    return str(tomllib.loads(text).get("description", ""))
