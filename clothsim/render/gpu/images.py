"""Pictures that are printed on cloth and colliders."""

import io
import warnings
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from clothsim.errors import ClothsimError

_LONGEST_SIDE = 4096


class Picture(NamedTuple):
    """One that is on the GPU."""

    texture: int
    aspect: float  # its width over its height


def read_image(source: str | Path | bytes) -> NDArray[np.uint8]:
    """A picture file or its contents as upright (height, width, 4) sRGB, top row first."""
    name = "a texture of the mesh" if isinstance(source, bytes) else str(source)
    try:
        with (
            warnings.catch_warnings(action="ignore"),
            Image.open(io.BytesIO(source) if isinstance(source, bytes) else source) as file,
        ):
            image = ImageOps.exif_transpose(file)
            if image.mode.startswith("I;16"):  # Converting would clip it to white.
                image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
            image = image.convert("RGBA")
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        cause = getattr(error, "strerror", None) or "it is damaged, too large or not a picture"
        raise ClothsimError(f"cannot show {name}: {cause}; give a PNG or JPEG file") from None
    image.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
    return np.asarray(image)
