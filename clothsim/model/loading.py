"""Scenes from names and files."""

import tomllib
from pathlib import Path
from typing import Any

from clothsim.errors import ClothsimError
from clothsim.formats.text import decode_text
from clothsim.model.scene import Scene
from clothsim.model.validation import suggest, validate_scene
from clothsim.resources import ASSETS

_LARGEST_SCENE_BYTES = 64 * 2**20


def builtin_scenes() -> list[str]:
    """The names that `load_scene` takes in place of a file."""
    return sorted(path.stem for path in (ASSETS / "scenes").glob("*.toml"))


def load_scene(source: str | Path = "default") -> Scene:
    """Load a built-in scene by name, or a `.toml` scene file."""
    path = _locate(source)
    try:
        if path.stat().st_size > _LARGEST_SCENE_BYTES:
            raise ClothsimError(f"{path} is too large to be a scene file")
        data = tomllib.loads(decode_text(path.read_bytes()))
    except OSError as error:
        raise ClothsimError(f"cannot read {path}: {error.strerror}") from None
    except tomllib.TOMLDecodeError as error:
        raise ClothsimError(f"{path} is not valid TOML: {error}") from None
    for key in ("cloth", "collider"):
        if isinstance(data.get(key), dict):  # [cloth] for [[cloth]] can only mean one thing.
            data[key] = [data[key]]
    return validate_scene({"name": path.stem} | data, str(path), [path.parent])


def parse_assignment(text: str) -> tuple[str, Any]:
    """Split `KEY=VALUE`. The value is TOML, except that a bare word needs no quotes."""
    key, equals, value = (part.strip() for part in text.partition("="))
    if not (key and equals and value):
        raise ClothsimError(f"{text!r} is not KEY=VALUE; write for example world.drag=0.5")
    for spelling in (value, f"[{value}]"):
        try:
            return key, tomllib.loads(f"value = {spelling}")["value"]
        except tomllib.TOMLDecodeError:
            if "," not in value:
                break
    return key, value


def _locate(source: str | Path) -> Path:
    if isinstance(source, str) and source in builtin_scenes():
        return ASSETS / "scenes" / f"{source}.toml"
    path = Path(source).expanduser()
    if path.suffix.lower() == ".toml":
        return path
    if path.suffix or len(path.parts) > 1:
        raise ClothsimError(f"{path} is not a scene; give a .toml file or a built-in scene's name")
    raise ClothsimError(
        f"no scene is called {str(source)!r}; {suggest(path.name, builtin_scenes())}"
    )
