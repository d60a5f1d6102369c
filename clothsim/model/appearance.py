"""How a cloth is drawn. Nothing here changes how it moves."""

import os
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, ValidationInfo, field_validator

from clothsim.model.scene_files.locating import locate
from clothsim.model.schema import AnySpelling, Colour, Coordinate, Section, Share

Pattern = Literal["plain", "check", "stripes", "tartan", "dots"]
Weave = Literal["plain", "twill", "satin", "knit", "grain", "smooth"]


class Appearance(Section):
    """A key that is left out follows the cloth's fabric preset."""

    pattern: Annotated[Pattern, AnySpelling] | None = None
    pattern_color: Colour | None = None  # by default a pale tint of the cloth's own
    repeats: float | None = Field(default=None, gt=0, le=1000)  # of the pattern
    image: str | None = None  # a picture file, printed on the front
    # Its middle, right of and above the cloth's, in widths and heights of the cloth.
    image_position: tuple[Coordinate, Coordinate] | None = None
    image_size: float | None = Field(default=None, ge=1e-3, le=1e3)  # 1 is the largest that fits
    image_rotate: Coordinate | None = None  # degrees, anticlockwise
    image_tiled: bool | None = None  # whether it repeats all over the cloth
    weave: Annotated[Weave, AnySpelling] | None = None
    sheen: Share | None = None  # the glow of loose fibres, seen at a grazing angle
    gloss: Share | None = None
    translucency: Share | None = None
    edging: bool | None = (
        None  # whether hems have thickness, seams stitches and tears loose threads
    )

    @property
    def repeats_image(self) -> bool:
        """Whether `repeats` counts copies of the picture, having no pattern to count."""
        return bool(self.image) and self.pattern is None and self.image_size is None

    @field_validator("image")
    @classmethod
    def _find_image(cls, name: str | None, info: ValidationInfo) -> str | None:
        """The absolute path, so that the scene means the same from any folder."""
        if name is None:
            return None
        folders = (info.context or {}).get("folders", [Path()])
        # A missing picture is no reason to refuse a scene or a snapshot; drawing reports it.
        return os.path.abspath(locate(name, folders))  # noqa: PTH100
