"""How far the user has taken pins and colliders from their scripted paths."""

from dataclasses import dataclass

import numpy as np

from clothsim.model.scene import FRAME_SECONDS
from clothsim.physics.tables.stability import Floats

DRAG_SPEED = 3.0  # m/s at most, of a dragged pin or collider


@dataclass
class Drags:
    """Each is (2, count, 3), m: the offsets now, and their targets. None until one is dragged."""

    pins: Floats | None = None
    colliders: Floats | None = None

    def advance(self) -> None:
        """Move everything one frame's way towards its target."""
        for drags in (self.pins, self.colliders):
            if drags is not None:
                drags[0] = _approach(*drags)


def _approach(offsets: Floats, targets: Floats) -> Floats:
    gaps = targets - offsets
    shares = DRAG_SPEED * FRAME_SECONDS / (np.linalg.norm(gaps, axis=1, keepdims=True) + 1e-30)
    return np.where(shares < 1, offsets + gaps * np.minimum(shares, 1), targets)
