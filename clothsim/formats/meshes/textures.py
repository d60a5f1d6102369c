"""Finding and checking the pictures that meshes name."""

import io
import re
import warnings
from collections.abc import Iterator
from pathlib import Path, PureWindowsPath

from PIL import Image

from clothsim.formats.inputs import read_input
from clothsim.formats.meshes.polygons import LARGEST_BYTES
from clothsim.formats.text import decode_text

# The options of a `map_Kd` line: a flag, then numbers or one of a few words.
_OPTIONS = re.compile(r"(?:-\w+(?:\s+(?:[-+.\d]+|on|off|[rgbmlz])(?=\s))*\s+)*")


def read_beside(folder: Path, name: str) -> bytes | None:
    """A file that a mesh names, though it came from Windows or from another machine's folders."""
    try:
        for path in _candidates(folder, PureWindowsPath(name.strip().strip('"'))):
            if path.is_file() and path.stat().st_size <= LARGEST_BYTES:
                return read_input(path)
    except (OSError, ValueError):
        pass
    return None


def _candidates(folder: Path, written: PureWindowsPath) -> Iterator[Path]:
    if not written.drive:  # A drive or a share is never followed: that could reach the network.
        yield folder / written.as_posix()
    wanted = written.name.lower()
    for place in (folder, folder / "textures"):
        if place.is_dir():
            yield from (path for path in place.iterdir() if path.name.lower() == wanted)


def as_texture(content: bytes | None) -> bytes | None:
    """The picture as a PNG or JPEG file, or None if it is not a readable picture."""
    if content is None:
        return None
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(io.BytesIO(content)) as picture:
            picture.load()
            return content if picture.format in ("PNG", "JPEG") else encode_png(picture)
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        return None


def encode_png(picture: Image.Image) -> bytes:
    file = io.BytesIO()
    picture.convert("RGB").save(file, "PNG", compress_level=1)
    return file.getvalue()


def material_pictures(folder: Path, libraries: list[str]) -> dict[str, str]:
    """The name of each material's colour picture, from those `.mtl` files that exist."""
    pictures = {}
    for line in libraries:
        # One name with spaces in it, or several names.
        for library in dict.fromkeys([line, *line.split()]):
            material = ""
            for record in decode_text(read_beside(folder, library) or b"").split("\n"):
                keyword, value = [*record.strip().split(None, 1), "", ""][:2]
                if keyword.lower() == "newmtl":
                    material = " ".join(value.split())
                elif keyword.lower() == "map_kd":
                    name = _OPTIONS.sub("", value, count=1).strip('"')
                    is_absolute = PureWindowsPath(name).anchor
                    beside = PureWindowsPath(library).parent / name
                    pictures[material] = name if is_absolute else beside.as_posix()
    return pictures
