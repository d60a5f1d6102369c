"""Where a picture lies on a cloth."""

import numpy as np
from numpy.typing import NDArray

from clothsim.model.motion import euler_rotation
from clothsim.render.scenery.parts import Look, Surface


def print_map(look: Look, surface: Surface, aspect: float) -> NDArray[np.float64]:
    """The (3, 3) map from a surface's (u, v, 1) to a picture's, whose own run from 0 to 1.

    `aspect` is the picture's width over its height.
    """
    if not look.image:  # It is the mesh's own texture.
        return np.eye(3)
    area = surface.print_area
    # The area's sides and the picture's, both in heights of the area.
    sides = np.array([area.aspect or 1.0, 1.0])
    if area.aspect is None and look.image_size is None:
        picture = sides  # It was painted for these UVs.
    else:
        picture = np.array([aspect, 1.0]) * min(sides[0] / aspect, 1.0) * (look.image_size or 1.0)
    linear = euler_rotation((0, 0, -look.image_rotate))[:2, :2] / picture[:, None]
    linear = linear * sides / area.size
    centre = np.add(area.centre, np.multiply(look.image_position, area.size))
    return np.vstack([np.column_stack([linear, 0.5 - linear @ centre]), (0, 0, 1)])


def is_tiled(look: Look, surface: Surface) -> bool:
    """Whether the picture goes on past its own borders, as a texture does."""
    is_texture = surface.print_area.aspect is None and look.image_size is None
    return look.image_tiled or is_texture or not look.image
