"""A draft is a copy of a scene's unsaved edits, kept on disk in case its window is killed.

Each has its own folder, `unsaved/SCENE.RANDOM` among the settings, with the scene and a lock. The
system frees a lock when its process ends, so a draft that can be locked has no window any more.
"""

import secrets
import shutil
import tomllib
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Self

import numpy as np

from clothsim.app.documents.preferences import settings_folder
from clothsim.app.naming import file_stem
from clothsim.formats.archive import Arrays, from_folder, in_folder, read_archive, write_archive
from clothsim.formats.caches import Cache
from clothsim.geometry.mesh import Mesh
from clothsim.model.scene import Scene
from clothsim.model.scene_files.references import replace_meshes
from clothsim.model.scene_files.saving import scene_text
from clothsim.model.scene_files.stored_cache import store_cache
from clothsim.model.scene_files.stored_mesh import mesh_arrays, mesh_from_arrays
from clothsim.model.validation import validate_scene

_FILE, _KIND, _VERSION = "scene.npz", "draft", 1


class Draft:
    """This process's hold on a draft. Taking one that a window holds raises `OSError`."""

    def __init__(self, folder: Path) -> None:
        from filelock import FileLock  # It is slow to import, and most starts find no draft.

        self.path = folder.resolve() / _FILE
        self.name = folder.stem
        """The scene's, as far as a file's name can spell it."""
        self._lock = FileLock(folder / "lock", thread_local=False)
        self._lock.acquire(blocking=False)

    @classmethod
    def create(cls, scene: Scene) -> Self:
        folder = settings_folder() / "unsaved" / f"{file_stem(scene.name)}.{secrets.token_hex(4)}"
        folder.mkdir(0o700, parents=True)  # On Windows, `mkdtemp` would retry a refusal for hours.
        return cls(folder)

    @classmethod
    def abandoned(cls) -> tuple[Self, float] | None:
        """Take the latest draft that has no window. With it comes the time when it was written."""
        found = []
        with suppress(OSError):
            for path in settings_folder().glob(f"unsaved/*/{_FILE}"):
                with suppress(OSError):  # Its window may just have removed it.
                    found.append((path.stat().st_mtime, path))
        for written, path in sorted(found, reverse=True):
            try:
                draft = cls(path.parent)
            except OSError:
                continue
            if path.exists():
                return draft, written
            draft.remove()
        return None

    def write(self, scene: Scene) -> None:
        """The meshes go in whole, since their files may change before the draft is read."""
        arrays: Arrays = {}
        names: dict[int, str] = {}

        def name_of(mesh: Mesh | Cache) -> str:
            if isinstance(mesh, Cache):  # Too large to copy at every edit.
                return str(mesh.path or store_cache(mesh, self.path))
            name = names.setdefault(id(mesh), f"mesh_{len(names)}")
            # With this, saving a restored scene names the user's own file again.
            home = np.array(str(mesh.source.path.parent) if mesh.source else "")
            arrays.update(in_folder(name, mesh_arrays(mesh) | {"folder": home}))
            return name

        text = scene_text(scene, self.path.parent, name_of, complete=True)
        arrays["scene"] = np.frombuffer(text.encode(errors="replace"), np.uint8)
        write_archive(self.path, _KIND, _VERSION, arrays)

    def read(self) -> Scene:
        with read_archive(self.path, _KIND, _VERSION) as arrays:

            @cache
            def mesh_named(name: str) -> Mesh:
                own = from_folder(name, arrays)
                return mesh_from_arrays(own, Path(str(own["folder"])))

            data = tomllib.loads(arrays["scene"].tobytes().decode())
            return validate_scene(replace_meshes(data, mesh_named), folders=[self.path.parent])

    def release(self) -> None:
        """Leave it for another window to find."""
        self._lock.release()

    def remove(self) -> None:
        # The scene goes while it is still ours. Windows spares the lock until it is released.
        shutil.rmtree(self.path.parent, ignore_errors=True)
        self.release()
        shutil.rmtree(self.path.parent, ignore_errors=True)
