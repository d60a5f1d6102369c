"""Small sewing patterns that several tests share."""

import json

import numpy as np

from clothsim.geometry.topology import components


def garmentcode_skirt(**properties):
    """Two trapezoids in centimetres. The back is not turned round, so it faces inwards."""

    def panel(z):
        return {
            "vertices": [[-30, 0], [30, 0], [20, 50], [-20, 50]],
            "edges": [{"endpoints": [k, (k + 1) % 4]} for k in range(4)],
            "rotation": [0, 0, 0],
            "translation": [0, 40, z],
        }

    sides = [[{"panel": name, "edge": k} for name in ("front", "back")] for k in (1, 3)]
    return {
        "pattern": {"panels": {"front": panel(15), "back": panel(-15)}, "stitches": sides},
        "properties": {"units_in_meter": 100} | properties,
    }


def written(data, folder):
    path = folder / "skirt.json"
    path.write_text(json.dumps(data))
    return path


def normals_of(positions, triangles):
    """(faces, 3), as long as each face's area."""
    a, b, c = positions[triangles.T]
    return np.cross(b - a, c - a) / 2


def openings(count, triangles, seams):
    """Of the sewn garment, whose faces must agree and which must have no handle."""
    groups = components(count, seams)
    faces = groups[triangles]
    sides = np.stack([faces, np.roll(faces, 1, axis=1)], axis=-1).reshape(-1, 2)
    assert len(np.unique(sides, axis=0)) == len(sides)
    edges, uses = np.unique(np.sort(sides), axis=0, return_counts=True)
    hems = edges[uses == 1]
    found = len(np.unique(components(count, hems)[hems]))
    assert len(np.unique(groups)) - len(edges) + len(faces) == 2 - found
    return found
