"""Scenes from names and files."""

import codecs
import tomllib
from pathlib import Path
from typing import Any

from clothsim.errors import ClothsimError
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
        data = tomllib.loads(_decode(path.read_bytes()))
    except OSError as error:
        raise ClothsimError(f"cannot read {path}: {error.strerror}") from None
    except tomllib.TOMLDecodeError as error:
        raise ClothsimError(f"{path} is not valid TOML: {error}") from None
    if isinstance(data.get("cloth"), dict):  # [cloth] for [[cloth]] can only mean one thing.
        data["cloth"] = [data["cloth"]]
    return validate_scene({"name": path.stem} | data, str(path))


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


def _decode(content: bytes) -> str:
    """Text as editors save it: UTF-8 with or without a mark, UTF-16, or a Windows code page."""
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        text = content.decode("utf-16", errors="replace")
    else:
        try:
            text = content.decode("utf-8-sig")
        except UnicodeDecodeError:
            text = content.decode("cp1252", errors="replace")
    return text.replace("\r\n", "\n").replace("\r", "\n")
