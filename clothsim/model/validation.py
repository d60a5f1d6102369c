"""Checks plain data against the scene schema, and words what is wrong with it."""

import difflib
import re
import typing
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from clothsim.errors import ClothsimError
from clothsim.model.patterns.panel import Panel
from clothsim.model.scene import FORMAT_VERSION, Scene
from clothsim.model.scene_files.references import with_meshes_loaded
from clothsim.model.schema import Section

_PLAIN_WORDS = {
    "tuple_type": "should be a list, such as [0, 1, 0]",
    "model_type": "should be a table of keys",
    "is_instance_of": 'should be the name of a mesh file, such as "shirt.obj"',
    "missing": "is missing",
}


def validate_scene(
    data: dict[str, Any], origin: str | None = None, folders: Sequence[Path] = (Path(),)
) -> Scene:
    """Build a scene, or raise an error that names `origin` (a file), the key and the cure.

    Meshes that are given by name are looked for in `folders`.
    """
    try:
        # A newer format may mean something else by `mesh`; the schema will refuse it.
        is_newer = isinstance(data.get("version"), int) and data["version"] > FORMAT_VERSION
        loaded = data if is_newer else with_meshes_loaded(data, folders)
        return Scene.model_validate(loaded, context={"folders": folders})
    except ClothsimError as error:
        raise ClothsimError(": ".join(filter(None, [origin, str(error)]))) from None
    except ValidationError as error:
        # A misspelt key usually explains the other complaints.
        first = min(error.errors(), key=lambda found: found["type"] != "extra_forbidden")
        key = _place_of(first["loc"], loaded)
        raise ClothsimError(": ".join(filter(None, [origin, key, _describe(first)]))) from None


def suggest(word: str, choices: Iterable[str]) -> str:
    """The nearest valid spelling, or else every choice."""
    choices = list(choices)
    nearest = difflib.get_close_matches(word.lower(), choices, 1)
    return f"did you mean {nearest[0]!r}?" if nearest else f"choose from {', '.join(choices)}"


def _place_of(location: Sequence[int | str], data: dict[str, Any]) -> str:
    """A dotted key; but a panel goes by its name, and its edges as everywhere else."""
    match location:
        case "cloth", int(cloth), "panels", int(panel), "outline", int(edge), *rest:
            with suppress(TypeError, LookupError):
                name = dict(dict(data["cloth"][cloth])["panels"][panel])["name"]
                place = f"cloth.{cloth}: panel {name!r:.40}, edge {edge}"
                return ": ".join(filter(None, [place, ".".join(map(str, rest))]))
    return ".".join(map(str, location))


def _describe(error: ErrorDetails) -> str:
    location = error["loc"]
    if error["type"] == "extra_forbidden":
        return f"unknown key; {suggest(str(location[-1]), _keys_at(location[:-1]))}"
    if error["type"] == "missing" and isinstance(location[-1], int):
        return "the list is too short"
    if error["type"] == "value_error":
        return str(error["ctx"]["error"])
    if error["type"] == "literal_error":
        choices = re.findall(r"'(.*?)'", error["ctx"]["expected"])
        return f"{error['input']!r:.40} is not known; {suggest(str(error['input']), choices)}"
    words = _PLAIN_WORDS.get(error["type"]) or error["msg"].removeprefix("Input ")
    if isinstance(error["input"], int | float | str):
        words += f", not {error['input']!r:.40}"
    return words


def _keys_at(location: Sequence[int | str]) -> list[str]:
    section: type[Section] = Scene
    for part in location:
        if part == "panels":
            section = Panel
        elif isinstance(part, str):
            annotation = section.model_fields[part].annotation
            section = next(
                kind
                for kind in (annotation, *typing.get_args(annotation))
                if isinstance(kind, type) and issubclass(kind, Section)
            )
    return list(section.model_fields)
