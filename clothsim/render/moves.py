"""Camera moves, from a scene's keyframes."""

import numpy as np

from clothsim.model import studio
from clothsim.render.camera import Camera, Vector

_KEYS: dict[str, int | slice] = {
    "azimuth": 0,
    "elevation": 1,
    "distance": 2,
    "field_of_view": 3,
    "target": slice(4, 7),
}


def settings_of(camera: Camera) -> Vector:
    """(7,), which may be interpolated."""
    own = camera.azimuth, camera.elevation, camera.distance, camera.field_of_view
    return np.array([*own, *camera.target])


def camera_with(settings: Vector) -> Camera:
    azimuth, elevation, distance, field_of_view = settings[:4].tolist()
    return Camera(settings[4:], distance, azimuth, elevation, field_of_view)


def keyed_camera(keyed: studio.Camera, start: Camera, time: float) -> Camera:
    """At `time` seconds. `start` is the camera at 0 s, but for what a keyframe at 0 s sets."""
    times, rows = [0.0], [settings_of(start)]
    for keyframe in keyed.keyframes:
        if keyframe.time:
            times.append(keyframe.time)
            rows.append(rows[-1].copy())
        for key, columns in _KEYS.items():
            if (value := getattr(keyframe, key)) is not None:
                rows[-1][columns] = value
    if len(rows) == 1:
        return camera_with(rows[0])
    time = time % times[-1] if keyed.loop else min(time, times[-1])
    if not keyed.ease:
        return camera_with(np.array([np.interp(time, times, row) for row in np.transpose(rows)]))
    from scipy.interpolate import PchipInterpolator  # Slow to import, and few scenes need it.

    # A monotone cubic never overshoots a keyframe. A pause at each end makes it stop there.
    curve = PchipInterpolator([-1, *times, times[-1] + 1], [rows[0], *rows, rows[-1]])
    return camera_with(curve(time))
