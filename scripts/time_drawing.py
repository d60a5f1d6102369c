"""Times a 1080p picture of a draped cloth at each level of quality, without a window."""

import argparse
import time

import numpy as np
from numpy.typing import NDArray

from clothsim import load_scene
from clothsim.model.assembly import assemble
from clothsim.model.editing import with_resolution
from clothsim.render.gpu.offscreen import offscreen_context
from clothsim.render.quality import QUALITIES
from clothsim.render.scenery.building import build_scenery

RADIUS = 0.253  # m: the `drape` scene's ball and a little


def draped(flat: NDArray[np.float32]) -> NDArray[np.float32]:
    """(vertices, 3) folds by formula, so that nothing is simulated."""
    reach, angle = np.hypot(flat[:, 0], flat[:, 2]), np.arctan2(flat[:, 2], flat[:, 0])
    turn, hang = np.minimum(reach / RADIUS, np.pi / 2), np.maximum(reach - RADIUS * np.pi / 2, 0)
    folds = (
        0.45 * np.maximum(reach - 0.25, 0) ** 2 * (1 + np.sin(9 * angle + 2 * np.sin(2 * angle)))
    )
    radius = RADIUS * np.sin(turn) + folds + np.maximum(hang - 0.24, 0)
    height = np.maximum(0.25 + RADIUS * np.cos(turn) - hang, 0.003)
    return np.stack([radius * np.cos(angle), height, radius * np.sin(angle)], 1, dtype=np.float32)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--resolution", type=int, default=512)
    parser.add_argument("--pictures", type=int, default=200)
    arguments = parser.parse_args()
    scene = with_resolution(load_scene("drape"), arguments.resolution)
    scenery, camera = build_scenery(scene, assemble(scene), 16 / 9)
    positions = draped(scenery.positions)
    camera.elevation = 15
    camera.frame(positions, 16 / 9, 0.8)
    with offscreen_context():
        from pyglet import gl

        from clothsim.render.renderer import Renderer, describe_context

        print(*describe_context())
        for quality in QUALITIES:
            with Renderer(1920, 1080, quality) as renderer:
                renderer.set_scenery(scenery)
                marks = []
                # New positions and a moving camera, so that no picture can reuse the last.
                for _ in range(arguments.pictures):
                    camera.orbit(0.01, 0)
                    started = time.perf_counter()
                    renderer.set_positions(positions)
                    gl.glFinish()
                    uploaded = time.perf_counter()
                    renderer.draw(camera)
                    gl.glFinish()
                    marks.append((started, uploaded, time.perf_counter()))
            upload, draw = 1000 * np.median(np.diff(marks), axis=0)
            print(f"{quality}: {draw:.2f} ms to draw, after {upload:.2f} ms to send the positions")


if __name__ == "__main__":
    main()
